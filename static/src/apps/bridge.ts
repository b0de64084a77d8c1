/** The official host bridge. It is heavy, so it is built apart and fetched with the first app. */

import "./no-eval";
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

type ToolResult = Parameters<AppBridge["sendToolResult"]>[0];
export type Theme = "light" | "dark";

/** What the page does for an app. `openLink` and `sendMessage` resolve to whether the user agreed. */
export interface Host {
  input: Record<string, unknown>;
  result: unknown;
  theme: Theme;
  maxHeight: number;
  callTool(name: string, args: object): Promise<unknown>;
  resize(height: number): void;
  openLink(url: string): Promise<boolean>;
  sendMessage(text: string): Promise<boolean>;
}

export interface Connection {
  setTheme(theme: Theme): void;
  close(): void;
}

/** Call it before the frame loads, since an app speaks first and only once. */
export async function connect(view: Window, host: Host): Promise<Connection> {
  const hostContext = {
    theme: host.theme,
    platform: "web" as const,
    displayMode: "inline" as const,
    availableDisplayModes: ["inline" as const],
    containerDimensions: { maxHeight: host.maxHeight },
    locale: navigator.language,
    timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
  };
  const bridge = new AppBridge(
    null,
    { name: "Chat Switchboard", version: "1" },
    { serverTools: {}, openLinks: {}, message: { text: {} } },
    { hostContext },
  );
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: host.input });
    await bridge.sendToolResult(host.result as ToolResult);
  };
  bridge.oncalltool = ({ name, arguments: args }) =>
    host.callTool(name, args ?? {}).then(
      (result) => result as ToolResult,
      ({ message }: Error) => ({ isError: true, content: [{ type: "text", text: message }] }),
    );
  bridge.onsizechange = ({ height }) => height !== undefined && host.resize(height);
  bridge.onopenlink = async ({ url }) => ({ isError: !(await host.openLink(url)) });
  bridge.onmessage = async ({ content }) => {
    const text = content.flatMap((block) => (block.type === "text" ? [block.text] : []));
    return { isError: !(await host.sendMessage(text.join("\n\n"))) };
  };
  await bridge.connect(new PostMessageTransport(view, view));
  return {
    setTheme: (theme) => bridge.setHostContext({ ...hostContext, theme }),
    close: () => void bridge.close(),
  };
}
