/** What an MCP server adds under a tool's row: its app, or the way to sign in to it. */

import { computed, signal, useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { selectedModel } from "../chat/models";
import { send } from "../chat/outbox";
import { boot } from "../core/boot";
import { t } from "../core/i18n";
import { lazyUrl } from "../core/lazy";
import { theme } from "../core/theme";
import type { ToolCallPart } from "../core/types";
import { invokeFromApp } from "../extensions/invocations";
import { extensionName } from "../extensions/loader";
import type { Connection, Host } from "./bridge";
import { Consent, useConsent } from "./Consent";

const HEIGHT = { first: 240, least: 40, most: 720 };

const darkQuery = matchMedia("(prefers-color-scheme: dark)");
const systemIsDark = signal(darkQuery.matches);
darkQuery.addEventListener("change", ({ matches }) => {
  systemIsDark.value = matches;
});
const shownTheme = computed(() => {
  if (theme.value !== "system") return theme.value;
  return systemIsDark.value ? "dark" : "light";
});

export function AppView({ call }: { call: ToolCallPart }) {
  const { extension, tool } = call;
  if (call.location !== "mcp" || !extension || !tool) return null;
  if (call.app) return <Frame key={call.id} call={call} extension={extension} tool={tool} />;
  const signIn = `/mcp-sign-in/${extension}`;
  if (!call.is_error || !call.result?.endsWith(signIn)) return null;
  return (
    <div class="notice">
      <p>{t("Sign in to {name}, and then ask again.", { name: extensionName(extension) })}</p>
      <a class="button primary" href={boot.base + signIn} target="_blank" rel="noopener">
        {t("Sign in")}
      </a>
    </div>
  );
}

function Frame({ call, extension, tool }: { call: ToolCallPart; extension: string; tool: string }) {
  const frame = useRef<HTMLIFrameElement>(null);
  const height = useSignal(HEIGHT.first);
  const failed = useSignal(false);
  const { request, ask } = useConsent();

  useEffect(() => {
    const host: Omit<Host, "theme"> = {
      input: call.arguments as Host["input"],
      result: call.app?.result,
      maxHeight: HEIGHT.most,
      callTool: (name, args) => invokeFromApp(extension, name, args),
      resize(wanted) {
        height.value = Math.min(Math.max(wanted, HEIGHT.least), HEIGHT.most);
      },
      openLink: async (url) =>
        /^https?:\/\//i.test(url) &&
        ask({
          question: t("wants to open this link:"),
          text: new URL(url).href,
          verb: t("Open"),
          act: () => open(url, "_blank", "noopener,noreferrer"),
        }),
      sendMessage: async (text) =>
        text.trim() !== "" &&
        ask({
          question: t("wants to send this message as you:"),
          text,
          verb: t("Send"),
          act: () => send(text, selectedModel.value?.id ?? ""),
        }),
    };
    const address = `${boot.base}/mcp-app?${new URLSearchParams({ extension, tool })}`;
    const stop = show(frame.current as HTMLIFrameElement, address, host).catch(() => {
      failed.value = true;
    });
    return () => void stop.then((close) => close?.());
  }, []);

  const name = extensionName(extension);
  if (failed.value)
    return (
      <p class="hint">{t("The app of {name} could not be loaded. Reload the page.", { name })}</p>
    );
  return (
    <section class="mcp-app" aria-label={t("App of {name}", { name })}>
      <iframe
        ref={frame}
        title={`${tool}, from ${name}`}
        sandbox="allow-scripts allow-forms"
        loading="lazy"
        height={height}
      />
      {request.value && <Consent name={name} request={request.value} />}
    </section>
  );
}

/** Resolves to the function that disconnects. */
async function show(frame: HTMLIFrameElement, address: string, host: Omit<Host, "theme">) {
  const { connect }: typeof import("./bridge") = await import(lazyUrl("apps.js"));
  if (!frame.contentWindow) return undefined;
  const connection: Connection = await connect(frame.contentWindow, {
    ...host,
    theme: shownTheme.value,
  });
  frame.src = address;
  const unsubscribe = shownTheme.subscribe(connection.setTheme);
  return () => {
    unsubscribe();
    connection.close();
  };
}
