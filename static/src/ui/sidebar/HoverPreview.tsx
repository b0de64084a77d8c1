/** The end of a chat, shown beside its row while the mouse rests there. */

import { signal } from "@preact/signals";
import { openChatId } from "../../core/router";
import type { Conversation } from "../../core/types";
import { Preview } from "../search/Preview";
import { narrow } from "../state";

const REST_MS = 600;
const HEIGHT_PX = 300;

const hovered = signal<{ chat: Conversation; top: number } | null>(null);
let timer: ReturnType<typeof setTimeout> | undefined;

function hide(): void {
  clearTimeout(timer);
  hovered.value = null;
}

addEventListener("keydown", hide);

export const previewOnHover = (chat: Conversation) => ({
  onPointerEnter({ pointerType, currentTarget }: PointerEvent) {
    const row = currentTarget as HTMLElement;
    if (pointerType !== "mouse" || narrow.value || chat.id === openChatId.value) return;
    timer = setTimeout(() => {
      if (!row.isConnected || document.querySelector("[role=menu]")) return;
      const top = Math.min(row.getBoundingClientRect().top, innerHeight - HEIGHT_PX);
      hovered.value = { chat, top };
    }, REST_MS);
  },
  onPointerLeave: hide,
  onPointerDown: hide,
});

export function HoverPreview() {
  if (!hovered.value) return null;
  const { chat, top } = hovered.value;
  return (
    <div class="hover-preview" style={{ top: `${top}px` }} aria-hidden="true">
      <Preview chat={chat.id} title={chat.title} tags={chat.tags} />
    </div>
  );
}
