import { Columns2, MessageCircleDashed, X } from "lucide";
import { askBeside, modelsBeside } from "../../chat/comparing";
import { updateConversation } from "../../chat/conversations";
import { newChatSettings, saveNewChatSettings } from "../../chat/drafts";
import { findModel } from "../../chat/models";
import { isTemporary } from "../../chat/temporary";
import { t } from "../../core/i18n";
import { openChatId } from "../../core/router";
import { toast } from "../../core/toasts";
import { focusComposer } from "../state";
import { Icon, IconButton } from "../widgets/Icon";

/** Only a chat that has not started can be made temporary. */
export function TemporaryToggle() {
  if (openChatId.value) return null;
  const toggle = () => saveNewChatSettings({ ...newChatSettings(), is_temporary: !isTemporary() });
  return (
    <IconButton
      icon={MessageCircleDashed}
      label={t("Temporary chat")}
      aria-pressed={isTemporary()}
      onClick={toggle}
    />
  );
}

/** Says what is unusual about the message that is being written. */
export function ComposerNotes() {
  const chat = openChatId.value;
  const keep = () =>
    chat && updateConversation(chat, { is_temporary: false }).then(focusComposer, toast);
  return (
    <>
      {isTemporary() && (
        <div class="composer-note">
          <Icon icon={MessageCircleDashed} />
          <p>{t("Temporary chat. It is not listed, and is deleted soon after you leave it.")}</p>
          {chat && (
            <button type="button" class="button small quiet" onClick={keep}>
              {t("Keep this chat")}
            </button>
          )}
        </div>
      )}
      {modelsBeside().length > 0 && (
        <div class="composer-note">
          <Icon icon={Columns2} />
          {t("Also asking:")}
          {modelsBeside().map((id) => (
            <Beside key={id} id={id} />
          ))}
        </div>
      )}
    </>
  );
}

function Beside({ id }: { id: string }) {
  const model = findModel(id)?.name ?? id;
  const remove = () => {
    askBeside(id, false);
    focusComposer();
  };
  return (
    <span class="beside-model">
      <span class="truncate">{model}</span>
      <IconButton icon={X} label={t("Do not ask {model}", { model })} onClick={remove} />
    </span>
  );
}
