/** A mode's main area: its work, and the chat beside it. A narrow screen shows one at a time. */

import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { dialog, Holder } from "./widgets";

interface Props {
  ctx: Switchboard.Context;
  pane: { value: "work" | "chat" };
  label: string;
  /** How many of the model's changes wait for review. */
  waiting(): number;
  children: ComponentChildren;
}

export function Split(props: Props) {
  const { ctx, pane, label, children } = props;
  const panel = useMemo(() => ctx.chat.panel(), []);
  const share = useSignal<number>(ctx.storage.local.get("chat share", 38));
  return (
    <>
      <Panes {...props} />
      <div class="desk-split" data-pane={pane.value} style={{ "--chat": `${share.value}%` }}>
        <section class="desk-work" aria-label={label}>
          {children}
        </section>
        <Divider share={share} onSettled={() => ctx.storage.local.set("chat share", share.value)} />
        <Holder node={panel} class="desk-chat" />
      </div>
      {dialog.value}
    </>
  );
}

function Panes({ pane, label, waiting }: Props) {
  const count = waiting();
  const labels = { work: count ? `${label} (${count} to review)` : label, chat: "Chat" };
  const choose = (chosen: "work" | "chat") => () => {
    pane.value = chosen;
  };
  return (
    <div class="desk-panes">
      {(["work", "chat"] as const).map((each) => (
        <button
          key={each}
          type="button"
          class="desk-pane"
          aria-pressed={pane.value === each}
          onClick={choose(each)}
        >
          {labels[each]}
        </button>
      ))}
    </div>
  );
}

function Divider({ share, onSettled }: { share: { value: number }; onSettled(): void }) {
  const resize = (percent: number) => {
    share.value = Math.round(Math.min(70, Math.max(20, percent)) * 10) / 10;
  };
  return (
    <hr
      class="desk-divider"
      tabIndex={0}
      aria-label="Width of the chat"
      aria-orientation="vertical"
      aria-valuenow={share.value}
      onKeyDown={({ key }) => resize(share.value + ({ ArrowLeft: 2, ArrowRight: -2 }[key] ?? 0))}
      onKeyUp={onSettled}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={({ currentTarget, pointerId, clientX }) => {
        const whole = currentTarget.parentElement?.getBoundingClientRect();
        if (whole && currentTarget.hasPointerCapture(pointerId))
          resize(((whole.right - clientX) / whole.width) * 100);
      }}
      onPointerUp={onSettled}
    />
  );
}
