import { ArrowDown } from "lucide";
import { useLayoutEffect } from "preact/hooks";
import { unfinished } from "../../chat/messages";
import { outbox, type Unsent } from "../../chat/outbox";
import { type Thread, thread } from "../../chat/thread";
import { IconButton, Spinner } from "../widgets/Icon";
import { LoadMore } from "../widgets/LoadMore";
import { Problem, RetryButton } from "../widgets/Problem";
import { useFollow } from "./follow";
import { MessageView, UnsentView } from "./MessageView";
import { Start } from "./Start";

export function Transcript() {
  const open = thread.value;
  const unsent = outbox.value.filter(({ chat }) => chat === (open?.id ?? null));
  const empty = !open || (open.state.value === "ready" && open.messages.value.length === 0);
  if (empty && unsent.length === 0) return <Start />;
  return <Messages key={open?.id} open={open} unsent={unsent} />;
}

function Messages({ open, unsent }: { open: Thread | null; unsent: Unsent[] }) {
  const messages = open?.messages.value ?? [];
  const cursor = open?.olderCursor.value;
  const { following, follow, scrollerProps } = useFollow(messages[0]?.id);
  const newestUnsent = unsent.at(-1)?.id;
  useLayoutEffect(() => {
    if (newestUnsent) follow();
  }, [newestUnsent]);

  const streaming = unfinished.value.filter(
    ({ conversation_id, status }) => conversation_id === open?.id && status === "streaming",
  );
  const queued = streaming.slice(1).map(({ id }) => id);
  return (
    <>
      <div class="scroller transcript" {...scrollerProps}>
        <section class="column" aria-label="Conversation">
          {open && cursor && (
            <LoadMore label="Show earlier" cursor={cursor} load={() => open.loadOlder()} />
          )}
          {messages.map((live) => (
            <MessageView
              key={live.id}
              live={live}
              last={live === messages.at(-1)}
              queued={queued.includes(live.id)}
            />
          ))}
          {open && <LoadState open={open} />}
          {unsent.map((entry) => (
            <UnsentView key={entry.id} entry={entry} />
          ))}
        </section>
      </div>
      {!following.value && (
        <IconButton icon={ArrowDown} label="Jump to the end" class="round jump" onClick={follow} />
      )}
    </>
  );
}

function LoadState({ open }: { open: Thread }) {
  const [state, error] = [open.state.value, open.error.value];
  if (state === "missing") return <Problem text="This chat does not exist, or has been deleted." />;
  if (state === "loading") {
    return (
      <div class="loading">
        <Spinner label="Loading" />
      </div>
    );
  }
  const what = state === "ready" ? "brought up to date" : "loaded";
  return (
    <Problem text={error && `This chat could not be ${what}. ${error}`}>
      <RetryButton onClick={() => open.refresh()} />
    </Problem>
  );
}
