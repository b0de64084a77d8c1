import { useSignal } from "@preact/signals";
import { conversations, updateConversation } from "../../chat/conversations";
import { folders, saveFolder, setExpanded } from "../../chat/shelves";
import { t } from "../../core/i18n";
import type { Conversation } from "../../core/types";
import { bind } from "../widgets/actions";
import { Field } from "../widgets/Field";
import { FormDialog } from "../widgets/Modal";

const MOST_SUGGESTED_TAGS = 12;
const NEW_FOLDER = "new";

interface Props {
  chat: Conversation;
  onClose(): void;
}

export function Rename({ chat, onClose }: Props) {
  const title = useSignal(chat.title);
  const save = () => updateConversation(chat.id, { title: title.value.trim() });
  return (
    <FormDialog label={t("Rename chat")} save={save} onClose={onClose}>
      <input
        aria-label={t("Title")}
        dir="auto"
        required
        autofocus
        maxLength={200}
        onFocus={(event) => event.currentTarget.select()}
        {...bind(title)}
      />
    </FormDialog>
  );
}

export function MoveToFolder({ chat, onClose }: Props) {
  const choice = useSignal(chat.folder_id ?? (folders.value.length ? "" : NEW_FOLDER));
  const name = useSignal("");
  const save = async () => {
    if (choice.value === NEW_FOLDER)
      choice.value = (await saveFolder(null, { name: name.value })).id;
    await updateConversation(chat.id, { folder_id: choice.value || null });
    if (choice.value) setExpanded(choice.value, true);
  };
  const isNew = choice.value === NEW_FOLDER;
  return (
    <FormDialog label={t("Move to folder")} save={save} onClose={onClose}>
      <Field label={t("Folder")}>
        {(control) => (
          <select autofocus={!isNew} {...control} {...bind(choice)}>
            <option value="">{t("No folder")}</option>
            {folders.value.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
            <option value={NEW_FOLDER}>{t("New folder")}</option>
          </select>
        )}
      </Field>
      {isNew && (
        <Field label={t("Name")}>
          {(control) => (
            <input dir="auto" required autofocus maxLength={100} {...control} {...bind(name)} />
          )}
        </Field>
      )}
    </FormDialog>
  );
}

export function EditTags({ chat, onClose }: Props) {
  const text = useSignal(chat.tags.join(", "));
  const tags = text.value
    .split(/[,，、]/)
    .map((tag) => tag.trim().replace(/^#+/, ""))
    .filter(Boolean);
  const suggested = [...new Set(conversations.value.flatMap((each) => each.tags))]
    .filter((tag) => !tags.includes(tag))
    .slice(0, MOST_SUGGESTED_TAGS);
  const add = (tag: string) => () => {
    text.value = [...tags, tag].join(", ");
  };
  return (
    <FormDialog
      label={t("Tag this chat")}
      save={() => updateConversation(chat.id, { tags })}
      onClose={onClose}
    >
      <Field
        label={t("Tags")}
        hint={t("Separate them with commas. Search for #tag to find the chats that have one.")}
      >
        {(control) => (
          <input dir="auto" autofocus autocomplete="off" {...control} {...bind(text)} />
        )}
      </Field>
      {suggested.length > 0 && (
        <div class="buttons leading">
          {suggested.map((tag) => (
            <button key={tag} type="button" class="button small" onClick={add(tag)}>
              #{tag}
            </button>
          ))}
        </div>
      )}
    </FormDialog>
  );
}
