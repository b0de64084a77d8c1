import { useSignal } from "@preact/signals";
import { Settings2, SquarePen, Trash2 } from "lucide";
import { createConversation } from "../../chat/conversations";
import { deleteFolder, saveFolder, setExpanded, shelves } from "../../chat/shelves";
import { t } from "../../core/i18n";
import type { Folder } from "../../core/types";
import { showDialog } from "../dialogs";
import type { Action } from "../widgets/ActionMenu";
import { bind } from "../widgets/actions";
import { Field } from "../widgets/Field";
import { Confirm, FormDialog } from "../widgets/Modal";
import { ModelOptions } from "../widgets/ModelOptions";
import { openChat } from "./ChatLink";

export const folderMenu = (folder: Folder): Action[] => [
  { label: t("New chat in this folder"), icon: SquarePen, run: () => startChatIn(folder) },
  { label: t("Edit folder"), icon: Settings2, run: () => editFolder(folder) },
  {
    label: t("Delete folder"),
    icon: Trash2,
    isDangerous: true,
    run: () =>
      showDialog((close) => (
        <Confirm
          label={t("Delete this folder?")}
          verb={t("Delete")}
          action={() => deleteFolder(folder.id)}
          onClose={close}
        >
          {t("The chats in “{name}” are kept, outside any folder.", { name: folder.name })}
        </Confirm>
      )),
  },
];

async function startChatIn({ id, model, system_prompt }: Folder): Promise<void> {
  const unused = shelves.value
    .get(id)
    ?.find((chat) => !chat.title && chat.model === model && chat.system_prompt === system_prompt);
  const chat = unused ?? (await createConversation({ folder_id: id }));
  setExpanded(id, true);
  openChat(chat.id);
}

export function editFolder(folder?: Folder): void {
  showDialog((close) => <FolderForm folder={folder} onClose={close} />);
}

function FolderForm({ folder, onClose }: { folder?: Folder; onClose(): void }) {
  const name = useSignal(folder?.name ?? "");
  const model = useSignal(folder?.model ?? "");
  const prompt = useSignal(folder?.system_prompt ?? "");
  const save = () =>
    saveFolder(folder?.id ?? null, {
      name: name.value,
      model: model.value,
      system_prompt: prompt.value,
    });
  return (
    <FormDialog
      label={folder ? t("Edit folder") : t("New folder")}
      class="roomy"
      keepOpen={prompt.value !== (folder?.system_prompt ?? "")}
      save={save}
      onClose={onClose}
    >
      <Field label={t("Name")}>
        {(control) => (
          <input dir="auto" required autofocus maxLength={100} {...control} {...bind(name)} />
        )}
      </Field>
      <Field label={t("Default model")}>
        {(control) => (
          <select {...control} {...bind(model)}>
            <option value="">{t("The one that you used last")}</option>
            <ModelOptions saved={folder?.model} withPersonas />
          </select>
        )}
      </Field>
      <Field
        label={t("System prompt")}
        hint={t("Chats that you start in this folder begin with this model and prompt.")}
      >
        {(control) => <textarea rows={5} dir="auto" {...control} {...bind(prompt)} />}
      </Field>
    </FormDialog>
  );
}
