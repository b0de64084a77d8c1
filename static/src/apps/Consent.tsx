/** Asks the user before an app acts outside its frame. */

import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { t } from "../core/i18n";
import { useArming } from "../ui/chat/arming";
import { Exact } from "../ui/chat/Exact";

interface Wish {
  question: string;
  text: string;
  verb: string;
  /** Runs within the click, or a browser would block a new tab. */
  act(): unknown;
}

type Request = Wish & { answer(agreed: boolean): void };

/** While one question stands, the next is refused, so that its text cannot change under the user. */
export function useConsent() {
  const request = useSignal<Request | null>(null);
  const ask = (wish: Wish) =>
    new Promise<boolean>((resolve) => {
      if (request.value) return resolve(false);
      const answer = (agreed: boolean) => {
        request.value = null;
        if (agreed) wish.act();
        resolve(agreed);
      };
      request.value = { ...wish, answer };
    });
  return { request, ask };
}

/** In view however tall the app is, and not modal, or an app that kept asking would lock the page. */
export function Consent({ name, request }: { name: string; request: Request }) {
  const { buttons, armed, check } = useArming();
  const card = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => card.current?.showPopover(), []);
  return (
    <div class="approval" role="alert" popover="manual" ref={card}>
      <p>
        <Exact text={name} /> {request.question}
      </p>
      <pre class="exact">
        <Exact text={request.text} />
      </pre>
      <div class="buttons" ref={buttons}>
        <button
          type="button"
          class="button primary"
          disabled={!armed.value}
          onClick={() => check() && request.answer(true)}
        >
          {request.verb}
        </button>
        <button type="button" class="button" onClick={() => request.answer(false)}>
          {t("Cancel")}
        </button>
      </div>
    </div>
  );
}
