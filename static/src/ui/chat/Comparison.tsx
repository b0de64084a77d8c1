import { Check } from "lucide";
import { goOnWith } from "../../chat/branches";
import type { LiveMessage } from "../../chat/messages";
import { findModel } from "../../chat/models";
import { t } from "../../core/i18n";
import { focusComposer } from "../state";
import { Icon } from "../widgets/Icon";
import { MessageView } from "./MessageView";

/** Several models' answers to the last question. The next message follows the chosen one. */
export function Comparison({ answers, chosen }: { answers: LiveMessage[]; chosen: LiveMessage }) {
  return (
    <div class="comparison" data-count={answers.length}>
      {answers.map((live) => (
        <div key={live.id} class={live === chosen ? "compared chosen" : "compared"}>
          <Heading live={live} isChosen={live === chosen} />
          <MessageView live={live} last={live === chosen} />
        </div>
      ))}
    </div>
  );
}

function Heading({ live, isChosen }: { live: LiveMessage; isChosen: boolean }) {
  const message = live.shown.value;
  if (!message) return null;
  const nameId = `model-of-${live.id}`;
  const name = findModel(message.model)?.name ?? message.model ?? "";
  return (
    <div class="compared-heading">
      <strong class="truncate" id={nameId}>
        {name}
      </strong>
      {isChosen ? (
        <span class="chosen-mark">
          <Icon icon={Check} />
          {t("Chosen")}
        </span>
      ) : (
        <button
          type="button"
          class="button small"
          aria-describedby={nameId}
          onClick={() => goOnWith(message).then(focusComposer)}
        >
          {t("Go on with this")}
        </button>
      )}
    </div>
  );
}
