import type { ComponentChildren } from "preact";
import { chatUrl, navigate } from "../../core/router";
import { drawerOpen, focusComposer } from "../state";

export function openChat(id: string | null): void {
  navigate(id, { mode: null });
  drawerOpen.value = false;
  focusComposer();
}

interface Props {
  id: string | null;
  class: string;
  current?: boolean;
  children: ComponentChildren;
}

export function ChatLink({ id, current, ...rest }: Props) {
  const open = (event: MouseEvent) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    openChat(id);
  };
  return (
    <a href={chatUrl(id)} aria-current={current ? "page" : undefined} onClick={open} {...rest} />
  );
}
