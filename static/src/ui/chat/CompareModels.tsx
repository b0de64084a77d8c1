import { useSignal } from "@preact/signals";
import { Columns2 } from "lucide";
import { askBeside, MOST_BESIDE, modelsBeside } from "../../chat/comparing";
import { models, selectedModel } from "../../chat/models";
import { t } from "../../core/i18n";
import { hasEveryWord } from "../format";
import { focusComposer } from "../state";
import { bind } from "../widgets/actions";
import { useFlag } from "../widgets/flag";
import { IconButton } from "../widgets/Icon";
import { Dialog } from "../widgets/Modal";

const MOST_LISTED = 100;

export function CompareModels() {
  const dialog = useFlag();
  const close = () => {
    dialog.off();
    requestAnimationFrame(focusComposer);
  };
  if (models.value.length < 2) return null;
  return (
    <>
      <IconButton icon={Columns2} label={t("Compare models")} onClick={dialog.on} />
      {dialog.isOn && <Choice onClose={close} />}
    </>
  );
}

function Choice({ onClose }: { onClose(): void }) {
  const query = useSignal("");
  const beside = modelsBeside();
  const found = models.value.filter(
    ({ id, name }) => id !== selectedModel.value?.id && hasEveryWord(`${id} ${name}`, query.value),
  );
  return (
    <Dialog label={t("Compare models")} onClose={onClose}>
      <div class="dialog-body stack">
        <p class="hint">
          {t("Your next message goes to {model} and to as many as three others, side by side.", {
            model: selectedModel.value?.name ?? "",
          })}
        </p>
        <input aria-label={t("Search models")} placeholder={t("Search models")} {...bind(query)} />
        <div class="scroller model-ticks">
          {found.slice(0, MOST_LISTED).map(({ id, name, provider }) => (
            <label key={id}>
              <input
                type="checkbox"
                checked={beside.includes(id)}
                disabled={!beside.includes(id) && beside.length >= MOST_BESIDE}
                onChange={(event) => askBeside(id, event.currentTarget.checked)}
              />
              <span class="truncate">{name}</span> <span class="hint">{provider}</span>
            </label>
          ))}
          {found.length === 0 && <p class="hint">{t("No model matches.")}</p>}
        </div>
        <div class="buttons">
          <button type="button" class="button primary" onClick={onClose}>
            {t("Done")}
          </button>
        </div>
      </div>
    </Dialog>
  );
}
