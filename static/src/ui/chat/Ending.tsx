/** What stands below an answer that has not begun, or did not end well. */

import { Clock } from "lucide";
import { stopAnswering, withdraw } from "../../chat/branches";
import { selectedModel } from "../../chat/models";
import { send } from "../../chat/outbox";
import { t } from "../../core/i18n";
import { toast } from "../../core/toasts";
import type { Message } from "../../core/types";
import { focusComposer } from "../state";
import { Notice, Problem, SmallButton } from "../widgets/Notice";
import { answerAgain, writeOn } from "./MessageActions";

export function Queued({ id, isNext }: { id: string; isNext: boolean }) {
  const run = (action: () => Promise<unknown>) => () => action().then(focusComposer, toast);
  return (
    <Notice icon={Clock} text={t("Queued until the answer above ends.")}>
      {isNext && <SmallButton label={t("Send now")} onClick={run(stopAnswering)} />}
      <SmallButton label={t("Edit")} onClick={run(() => withdraw(id, { toEdit: true }))} />
      <SmallButton label={t("Delete")} onClick={run(() => withdraw(id, { toEdit: false }))} />
    </Notice>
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
      <SmallButton label={t("Retry")} onClick={() => answerAgain(message)} />
    </>
  );
  if (message.status === "failed") {
    return <Problem text={message.error?.message ?? t("The answer failed.")}>{buttons}</Problem>;
  }
  return <Notice text={whyItEnded(message)}>{buttons}</Notice>;
}

/** The limit is on one answer, so going on takes a new message. */
function RoundLimit({ message, last }: { message: Message; last: boolean }) {
  const goOn = () =>
    send("Continue.", selectedModel.value?.id ?? message.model ?? "", message.conversation_id);
  return (
    <Notice text={message.error?.message}>
      {last && <SmallButton label={t("Continue")} onClick={goOn} />}
    </Notice>
  );
}
