import { useSignal } from "@preact/signals";
import { Pencil } from "lucide";
import { findModel, reloadModels } from "../../../chat/models";
import { api } from "../../../core/api";
import { t } from "../../../core/i18n";
import { CopyButton } from "../../widgets/CopyButton";
import { IconButton } from "../../widgets/Icon";
import { useList } from "../../widgets/loading";
import { RemoveButton } from "../../widgets/Modal";
import { Problem } from "../../widgets/Notice";
import { type Persona, PersonaForm } from "./PersonaForm";

export function Personas() {
  const { items, error, reload } = useList<Persona>("/personas");
  const editing = useSignal<Persona | "new" | null>(null);
  const edit = (persona: typeof editing.value) => () => {
    editing.value = persona;
  };
  const reloadAll = () => Promise.all([reload(), reloadModels()]);
  return (
    <>
      <p class="hint">
        {t(
          "A persona is a model with instructions, parameters and tools of your choosing. It is in the model picker, and programs can ask it by its id.",
        )}
      </p>
      <button type="button" class="button primary" onClick={edit("new")}>
        {t("New persona")}
      </button>
      <Problem text={error} retry={reload} />
      <ul class="rows" aria-label={t("Personas")}>
        {items?.map((persona) => (
          <PersonaRow
            key={persona.id}
            persona={persona}
            onEdit={edit(persona)}
            onChange={reloadAll}
          />
        ))}
      </ul>
      {editing.value && (
        <PersonaForm
          saved={editing.value === "new" ? null : editing.value}
          onSaved={reloadAll}
          onClose={edit(null)}
        />
      )}
    </>
  );
}

function PersonaRow(props: { persona: Persona; onEdit(): void; onChange(): Promise<unknown> }) {
  const { id, model_id, name, model, groups } = props.persona;
  const facts = [
    findModel(model)?.name ?? t("{model} is no longer available", { model }),
    groups.length > 0 ? t("Shared") : t("Private"),
  ];
  return (
    <li class="row">
      <span class="two-lines">
        <strong class="truncate">{name}</strong>
        <span class="hint truncate">{facts.join(" · ")}</span>
      </span>
      <CopyButton label={t("Copy the id of {name}", { name })} text={() => model_id} />
      <IconButton icon={Pencil} label={t("Edit {name}", { name })} onClick={props.onEdit} />
      <RemoveButton
        label={t("Delete {name}", { name })}
        question={t("Delete this persona?")}
        verb={t("Delete")}
        action={() => api("DELETE", `/personas/${id}`).then(props.onChange)}
      >
        {t("Chats with “{name}” stay, and can go on with another model.", { name })}
      </RemoveButton>
    </li>
  );
}
