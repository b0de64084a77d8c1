import { useSignal } from "@preact/signals";
import { findModel, selectedModel } from "../../../chat/models";
import { api } from "../../../core/api";
import { t } from "../../../core/i18n";
import type { ChatParameters } from "../../../core/types";
import { ParameterFields, parametersIn } from "../../chat/ParameterFields";
import { bind } from "../../widgets/actions";
import { Field } from "../../widgets/Field";
import { useList } from "../../widgets/loading";
import { FormDialog } from "../../widgets/Modal";
import { ModelOptions } from "../../widgets/ModelOptions";
import { Problem } from "../../widgets/Notice";

export interface Persona {
  id: string;
  model_id: string;
  name: string;
  description: string;
  system_prompt: string;
  model: string;
  parameters: ChatParameters;
  tools: string[] | null;
  groups: number[];
}

interface Props {
  saved: Persona | null;
  onSaved(): Promise<unknown>;
  onClose(): void;
}

export function PersonaForm({ saved, onSaved, onClose }: Props) {
  const name = useSignal(saved?.name ?? "");
  const description = useSignal(saved?.description ?? "");
  const prompt = useSignal(saved?.system_prompt ?? "");
  const selected = selectedModel.value;
  const model = useSignal(saved?.model ?? selected?.persona?.model ?? selected?.id ?? "");
  const tools = useSignal(saved?.tools ?? null);
  const groups = useSignal(saved?.groups ?? []);
  const save = async (form: HTMLFormElement) => {
    await api(saved ? "PATCH" : "POST", saved ? `/personas/${saved.id}` : "/personas", {
      name: name.value,
      description: description.value,
      system_prompt: prompt.value,
      model: model.value,
      parameters: parametersIn(form),
      tools: tools.value,
      groups: groups.value,
    });
    await onSaved();
  };
  return (
    <FormDialog
      label={saved ? t("Edit persona") : t("New persona")}
      class="roomy"
      keepOpen
      save={save}
      onClose={onClose}
    >
      <div class="field-row">
        <Field label={t("Name")}>
          {(control) => <input required autofocus maxLength={100} {...control} {...bind(name)} />}
        </Field>
        <Field label={t("Model")}>
          {(control) => (
            <select required {...control} {...bind(model)}>
              <ModelOptions saved={saved?.model} />
            </select>
          )}
        </Field>
      </div>
      <Field label={t("Description (optional)")}>
        {(control) => <input maxLength={300} {...control} {...bind(description)} />}
      </Field>
      <Field label={t("Instructions")} hint={t("They come before a chat's own system prompt.")}>
        {(control) => <textarea rows={5} dir="auto" {...control} {...bind(prompt)} />}
      </Field>
      <ParameterFields saved={saved?.parameters ?? {}} model={findModel(model.value)} />
      <Tools chosen={tools} />
      <Sharing chosen={groups} />
    </FormDialog>
  );
}

const toggled = <T,>(list: T[], item: T) =>
  list.includes(item) ? list.filter((other) => other !== item) : [...list, item];

function Check({ label, on, toggle }: { label: string; on: boolean; toggle(): void }) {
  return (
    <label class="check">
      <input type="checkbox" checked={on} onChange={toggle} />
      {label}
    </label>
  );
}

function Tools({ chosen }: { chosen: { value: string[] | null } }) {
  const { items, error } = useList<{ extension: string; name: string }>("/tools");
  const only = chosen.value;
  const choose = (tools: string[] | null) => () => {
    chosen.value = tools;
  };
  const available = items?.map(({ extension, name }) => `${extension}/${name}`) ?? [];
  return (
    <fieldset class="checks">
      <legend>{t("Tools")}</legend>
      <Check label={t("All that the user has")} on={!only} toggle={choose(only ? null : [])} />
      {only &&
        [...new Set([...available, ...only])].map((key) => (
          <Check
            key={key}
            label={key}
            on={only.includes(key)}
            toggle={choose(toggled(only, key))}
          />
        ))}
      <Problem text={error} />
    </fieldset>
  );
}

function Sharing({ chosen }: { chosen: { value: number[] } }) {
  const { items, error } = useList<{ id: number; name: string }>("/groups");
  if (!items?.length) return <Problem text={error} />;
  return (
    <fieldset class="checks">
      <legend>{t("Share with")}</legend>
      {items.map(({ id, name }) => (
        <Check
          key={id}
          label={name}
          on={chosen.value.includes(id)}
          toggle={() => {
            chosen.value = toggled(chosen.value, id);
          }}
        />
      ))}
    </fieldset>
  );
}
