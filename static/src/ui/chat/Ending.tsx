/** What stands below an answer that has not begun, or did not end well. */

import { Clock, Info } from "lucide";
import { stopAnswering, withdraw } from "../../chat/branches";
import { selectedModel } from "../../chat/models";
import { send } from "../../chat/outbox";
import { t } from "../../core/i18n";
import { toast } from "../../core/toasts";
import type { Message } from "../../core/types";
import { focusComposer } from "../state";
import { Icon } from "../widgets/Icon";
import { Problem, RetryButton } from "../widgets/Problem";
import { answerAgain, writeOn } from "./MessageActions";

function SmallButton({ label, onClick }: { label: string; onClick(): unknown }) {
  return (
    <button
      type="button"
      class="button small"
      onClick={({ detail: clicks }) => clicks < 2 && onClick()}
    >
      {label}
    </button>
  );
}

export function Queued({ id, isNext }: { id: string; isNext: boolean }) {
  const run = (action: () => Promise<unknown>) => () => action().then(focusComposer, toast);
  return (
    <div class="notice">
      <Icon icon={Clock} />
      <p>{t("Queued until the answer above ends.")}</p>
      {isNext && <SmallButton label={t("Send now")} onClick={run(stopAnswering)} />}
      <SmallButton label={t("Edit")} onClick={run(() => withdraw(id, { toEdit: true }))} />
      <SmallButton label={t("Delete")} onClick={run(() => withdraw(id, { toEdit: false }))} />
    </div>
  );
}

function whyItEnded({ status, finish_reason, parts }: Message): string | null {
  if (status === "stopped") return t("You stopped this answer.");
  if (status === "interrupted") return t("This answer was interrupted when the server went down.");
  if (finish_reason === "length") return t("This answer was cut off: the model ran out of room.");
  if (finish_reason === "content_filter") return t("The provider's filter cut this answer short.");
  return parts.length === 0 ? t("The model gave an empty answer.") : null;
}

export function Ending({ message, last }: { message: Message; last: boolean }) {
  if (message.error?.code === "round_limit") return <RoundLimit message={message} last={last} />;
  const buttons = last && (
    <>
      {message.content && <SmallButton label={t("Continue")} onClick={() => writeOn(message)} />}
      <RetryButton onClick={() => answerAgain(message)} />
    </>
  );
  if (message.status === "failed") {
    return <Problem text={message.error?.message ?? t("The answer failed.")}>{buttons}</Problem>;
  }
  const reason = whyItEnded(message);
  if (!reason) return null;
  return (
    <div class="notice">
      <Icon icon={Info} />
      <p>{reason}</p>
      {buttons}
    </div>
  );
}

/** The limit is on one answer, so going on takes a new message. */
function RoundLimit({ message, last }: { message: Message; last: boolean }) {
  const goOn = () =>
    send("Continue.", selectedModel.value?.id ?? message.model ?? "", message.conversation_id);
  return (
    <div class="notice">
      <Icon icon={Info} />
      <p>{message.error?.message}</p>
      {last && <SmallButton label={t("Continue")} onClick={goOn} />}
    </div>
  );
}
