import { useSignal } from "@preact/signals";
import { Check, ChevronDown, Search } from "lucide";
import { useEffect } from "preact/hooks";
import { models, reloadModels, selectedModel, selectModel } from "../../chat/models";
import { t } from "../../core/i18n";
import type { Model } from "../../core/types";
import { formatContext, formatDollars, hasEveryWord } from "../format";
import { isComposing } from "../keys";
import { focusComposer } from "../state";
import { useFlag } from "../widgets/flag";
import { Icon } from "../widgets/Icon";
import { Modal } from "../widgets/Modal";

export function ModelPicker() {
  const picker = useFlag();
  const model = selectedModel.value;
  const show = () => {
    picker.on();
    // An admin may have added a provider since the page loaded. The stored list serves meanwhile.
    reloadModels().catch(console.warn);
  };
  return (
    <>
      <button type="button" class="button quiet model-button" aria-haspopup="dialog" onClick={show}>
        <span class="visually-hidden">{t("Model:")} </span>
        <span class="truncate">{model?.name ?? t("No model")}</span>
        <Icon icon={ChevronDown} />
      </button>
      {picker.isOn && (
        <Modal label={t("Choose a model")} class="model-picker" onClose={picker.off}>
          <ModelSearch onDone={picker.off} />
        </Modal>
      )}
    </>
  );
}

function search(query: string): Model[] {
  return models.value
    .filter((model) => hasEveryWord(`${model.id} ${model.name} ${describe(model)}`, query))
    .sort((a, b) => rank(a) - rank(b));
}

const rank = (model: Model) => (model.persona ? 0 : model.stand_in ? 2 : 1);

function describe({ provider, persona, notes, stand_in, capabilities }: Model): string {
  if (persona) return [t("Persona"), persona.description || persona.model].join(" · ");
  if (stand_in) return t("A stand-in that repeats what you write");
  const { tools, vision, efforts, context_window, pricing } = capabilities;
  const facts = [
    provider,
    ...notes,
    context_window && formatContext(context_window),
    vision && t("vision"),
    tools && t("tools"),
    efforts?.length && t("reasoning"),
    pricing && formatPricing(pricing),
  ];
  return facts.filter(Boolean).join(" · ");
}

function formatPricing({ input, output }: { input: number; output: number }): string {
  if (!input && !output) return t("free");
  return t("{input} in, {output} out a million tokens", {
    input: formatDollars(input),
    output: formatDollars(output),
  });
}

function ModelSearch({ onDone }: { onDone(): void }) {
  const query = useSignal("");
  const activeId = useSignal(selectedModel.value?.id);
  const found = search(query.value);
  const active = Math.max(
    0,
    found.findIndex(({ id }) => id === activeId.value),
  );
  useEffect(() => {
    document.getElementById(`model-${active}`)?.scrollIntoView({ block: "nearest" });
  }, [active]);

  const choose = (model: Model) => {
    selectModel(model.id);
    onDone();
    setTimeout(focusComposer);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined || isComposing(event)) return;
    event.preventDefault();
    const model = found.at((active + step) % found.length);
    if (model && step === 0) choose(model);
    else activeId.value = model?.id;
  };
  return (
    <>
      <div class="model-search">
        <Icon icon={Search} />
        <input
          type="text"
          role="combobox"
          aria-label={t("Search models")}
          aria-expanded="true"
          aria-controls="model-options"
          aria-activedescendant={found.length ? `model-${active}` : undefined}
          placeholder={t("Search models")}
          autocomplete="off"
          onKeyDown={onKeyDown}
          onInput={(event) => {
            query.value = event.currentTarget.value;
            activeId.value = undefined;
          }}
        />
      </div>
      <div id="model-options" role="listbox" aria-label={t("Models")}>
        {found.map((model, index) => (
          <Option
            key={model.id}
            model={model}
            index={index}
            active={index === active}
            choose={choose}
          />
        ))}
      </div>
      {found.length === 0 && (
        <p class="hint">{t("No model matches “{query}”.", { query: query.value })}</p>
      )}
    </>
  );
}

interface OptionProps {
  model: Model;
  index: number;
  active: boolean;
  choose(model: Model): void;
}

function Option({ model, index, active, choose }: OptionProps) {
  return (
    <button
      type="button"
      role="option"
      id={`model-${index}`}
      tabIndex={-1}
      aria-selected={active}
      onClick={() => choose(model)}
    >
      <span class="two-lines">
        <span class="truncate">{model.name}</span>
        <span class="hint">{describe(model)}</span>
      </span>
      {model.id === selectedModel.value?.id && <Icon icon={Check} />}
    </button>
  );
}
