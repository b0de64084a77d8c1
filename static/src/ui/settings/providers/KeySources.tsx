import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { eventsFrom } from "../../../core/api";
import { t } from "../../../core/i18n";
import { useAction } from "../../widgets/actions";
import { Problem } from "../../widgets/Notice";
import type { Preset } from "./types";

interface Props {
  preset: Preset;
  /** The provider that gets the key, or the fields of a new one. */
  target(): object;
  importKey(): Promise<unknown>;
  onDone(): unknown;
}

/** The ways to a key besides pasting it. Neither lets the key reach this page. */
export function KeySources({ preset, target, importKey, onDone }: Props) {
  const address = useSignal("");
  const waiting = useRef<AbortController>(null);
  const link = useRef<HTMLAnchorElement>(null);
  const cancel = () => waiting.current?.abort();
  useEffect(() => cancel, []);
  useEffect(() => link.current?.focus(), [address.value]);
  const signIn = useAction(async () => {
    waiting.current = new AbortController();
    const { signal } = waiting.current;
    try {
      for await (const news of eventsFrom<{ url?: string }>(
        "/admin/provider-sign-ins",
        target(),
        signal,
      ))
        if (news.url) address.value = news.url;
        else await onDone();
    } catch (failure) {
      if (!signal.aborted) throw failure;
    } finally {
      address.value = "";
    }
  });
  const take = useAction(() => importKey().then(onDone));
  if (!preset.signs_in && !preset.local_key_source) return null;
  return (
    <div class="stack">
      <div class="key-sources">
        {address.value && (
          <a
            ref={link}
            class="button primary"
            href={address.value}
            target="_blank"
            rel="noreferrer"
          >
            {t("Continue at {host}", { host: new URL(address.value).host })}
          </a>
        )}
        {preset.signs_in && (
          <button type="button" class="button" onClick={signIn.busy ? cancel : signIn.run}>
            {signIn.busy ? t("Cancel sign-in") : t("Sign in with the browser")}
          </button>
        )}
        {preset.local_key_source && !signIn.busy && (
          <button type="button" class="button" aria-disabled={take.busy} onClick={take.run}>
            {take.busy ? t("Testing…") : t("Import the server's key")}
          </button>
        )}
      </div>
      <p class="hint" role="status">
        {signIn.busy
          ? t(
              "Waiting two minutes for the key. This works only in a browser on the server's machine.",
            )
          : preset.local_key_source &&
            t("Importing looks in: {places}.", { places: preset.local_key_source })}
      </p>
      <Problem text={signIn.error ?? take.error} />
    </div>
  );
}
