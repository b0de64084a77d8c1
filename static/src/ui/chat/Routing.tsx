import { Clock } from "lucide";
import { stop } from "../../chat/messages";
import { findModel } from "../../chat/models";
import { waits } from "../../chat/waits";
import { t, tn } from "../../core/i18n";
import { toast } from "../../core/toasts";
import type { Message } from "../../core/types";
import { Icon } from "../widgets/Icon";
import { Notice, SmallButton } from "../widgets/Notice";

const nameOf = (id: string | null) => findModel(id)?.name ?? id ?? "";

export function Countdown({ id }: { id: string }) {
  const wait = waits.value[id];
  if (!wait) return null;
  return (
    <div class="notice">
      <Icon icon={Clock} />
      <p class="two-lines">
        <strong role="timer">{t("Trying again in {seconds} s.", { seconds: wait.seconds })}</strong>
        <span role="status">{wait.error.message}</span>
      </p>
      <SmallButton label={t("Stop waiting")} onClick={() => stop(id).catch(toast)} />
    </div>
  );
}

/** What the user would otherwise not know of how this answer came about. */
export function RoutingNotes({ message: { model, routing, parts } }: { message: Message }) {
  const { in_place_of, messages_left_out, results_left_out } = routing;
  const notes = [
    in_place_of &&
      t("{asked} failed, so {model} answered.", { asked: in_place_of, model: model ?? "" }),
    messages_left_out &&
      tn(
        "This chat has outgrown what {model} can read, so its first message was left out.",
        "This chat has outgrown what {model} can read, so its first {count} messages were left out.",
        messages_left_out,
        { model: nameOf(model) },
      ),
    results_left_out &&
      tn(
        "To make room, the first tool result of this answer was left out.",
        "To make room, the first {count} tool results of this answer were left out.",
        results_left_out,
      ),
  ].filter(Boolean);
  return parts.length > 0 && <Notice text={notes.join(" ")} />;
}
