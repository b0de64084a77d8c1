import { useSignalEffect } from "@preact/signals";
import { ArrowDown } from "lucide";
import { useLayoutEffect } from "preact/hooks";
import { editing } from "../../chat/branches";
import { type LiveMessage, unfinished } from "../../chat/messages";
import { outbox, type Unsent } from "../../chat/outbox";
import { type Thread, thread } from "../../chat/thread";
import { t } from "../../core/i18n";
import { IconButton, Spinner } from "../widgets/Icon";
import { LoadMore } from "../widgets/LoadMore";
import { Problem } from "../widgets/Notice";
import { Comparison } from "./Comparison";
import { useFollow } from "./follow";
import { MessageView, UnsentView } from "./MessageView";
import { Start } from "./Start";
import { focusSwitcher } from "./Versions";

export function Transcript() {
  const open = thread.value;
  const unsent = outbox.value.filter(({ chat }) => chat === (open?.id ?? null));
  const empty = !open || (open.state.value === "ready" && open.messages.value.length === 0);
  if (empty && unsent.length === 0) return <Start />;
  return <Messages key={open?.id} open={open} unsent={unsent} />;
}

function Messages({ open, unsent }: { open: Thread | null; unsent: Unsent[] }) {
  const [older, newer] = [open?.olderCursor.value, open?.newerCursor.value];
  const { following, follow, reveal, scrollerProps } = useFollow(
    open?.messages.value[0]?.id,
    !newer,
  );
  const jumpToEnd = async () => {
    if (newer) await open?.refresh();
    follow();
  };
  const newestUnsent = unsent.at(-1)?.id;
  useLayoutEffect(() => {
    if (newestUnsent) void jumpToEnd();
  }, [newestUnsent]);

  // An editor that grows must not be scrolled away.
  useSignalEffect(() => {
    if (editing.value) following.value = false;
  });

  const target = open?.target.value;
  useLayoutEffect(() => {
    const element = target && scrollerProps.ref.current?.querySelector(`[data-id="${target.id}"]`);
    if (!(element instanceof HTMLElement)) return;
    const switcher = !target?.isLinked && element.querySelector<HTMLElement>(".versions");
    reveal(switcher || element, target?.isLinked ? "start" : "nearest");
    if (switcher) focusSwitcher(switcher);
    else if (target?.isLinked) element.focus({ preventScroll: true });
  }, [target]);

  return (
    <>
      <div class="scroller transcript" {...scrollerProps}>
        <section class="column" aria-label={t("Conversation")}>
          {open && older && (
            <LoadMore label={t("Show earlier")} cursor={older} load={() => open.loadOlder()} />
          )}
          {open && <Branch open={open} />}
          {open && newer && (
            <LoadMore label={t("Show later")} cursor={newer} load={() => open.loadNewer()} />
          )}
          {open && <LoadState open={open} />}
          {unsent.map((entry) => (
            <UnsentView key={entry.id} entry={entry} />
          ))}
        </section>
      </div>
      {(!following.value || newer) && (
        <IconButton
          icon={ArrowDown}
          label={t("Jump to the end")}
          class="round jump"
          onClick={jumpToEnd}
        />
      )}
    </>
  );
}

function Branch({ open }: { open: Thread }) {
  const messages = open.messages.value;
  const last = open.newerCursor.value ? undefined : messages.at(-1);
  const target = open.target.value;
  const streaming = unfinished.value.filter(({ status }) => status === "streaming");
  const isStreaming = (live?: LiveMessage) => streaming.some(({ id }) => id === live?.id);
  const placeInQueue = (index: number) => {
    if (!isStreaming(messages[index]) || !isStreaming(messages[index - 2])) return undefined;
    return isStreaming(messages[index - 4]) ? "later" : "next";
  };
  const compared = open.compared.value;
  return messages.map((live, index) =>
    live === last && compared.length > 1 && !placeInQueue(index) ? (
      <Comparison key="compared" answers={compared} chosen={live} />
    ) : (
      <MessageView
        key={live.id}
        live={live}
        last={live === last}
        queued={placeInQueue(index)}
        versions={open.versions.value[live.id]}
        isMarked={target?.isLinked && target.id === live.id}
      />
    ),
  );
}

function LoadState({ open }: { open: Thread }) {
  const [state, error] = [open.state.value, open.error.value];
  if (state === "missing") {
    return <Problem text={t("This chat does not exist, or has been deleted.")} />;
  }
  if (state === "loading") {
    return (
      <div class="loading">
        <Spinner label={t("Loading")} />
      </div>
    );
  }
  if (!error) return null;
  const text =
    state === "ready"
      ? t("This chat could not be brought up to date. {error}", { error })
      : t("This chat could not be loaded. {error}", { error });
  return <Problem text={text} retry={() => open.refresh()} />;
}
