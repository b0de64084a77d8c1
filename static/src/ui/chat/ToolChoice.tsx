import { useSignal } from "@preact/signals";
import { Plug } from "lucide";
import { chooseTools, toolsOffIn } from "../../chat/tools";
import { api } from "../../core/api";
import { t } from "../../core/i18n";
import { openChatId, openMode } from "../../core/router";
import { extensionName } from "../../extensions/loader";
import { narrow } from "../state";
import { useAction } from "../widgets/actions";
import { useFlag } from "../widgets/flag";
import { Icon } from "../widgets/Icon";
import { useList } from "../widgets/loading";
import { FormDialog } from "../widgets/Modal";
import { Problem } from "../widgets/Notice";
import { placeOf } from "./Approval";

interface Tool {
  extension: string;
  name: string;
  description: string;
  location: string;
  asks: boolean;
  grant: number | null;
}

const keyOf = ({ extension, name }: Tool) => `${extension}/${name}`;

export function ToolChoice() {
  const choosing = useFlag();
  const chat = openChatId.value;
  const off = toolsOffIn(chat);
  return (
    <>
      <button type="button" class="button quiet" disabled={!off} onClick={choosing.on}>
        <Icon icon={Plug} />
        <span class={narrow.value ? "visually-hidden" : ""}>{t("Tools")}</span>
        {!!off?.length && <span class="dot" role="img" aria-label={t("some are off")} />}
      </button>
      {choosing.isOn && <Chooser chat={chat} saved={off ?? []} onClose={choosing.off} />}
    </>
  );
}

function Chooser({
  chat,
  saved,
  onClose,
}: {
  chat: string | null;
  saved: string[];
  onClose(): void;
}) {
  const { items, error, reload } = useList<Tool>(
    `/tools?mode=${encodeURIComponent(openMode.value ?? "")}`,
  );
  const off = useSignal(saved);
  const save = () => chooseTools(chat, off.value);
  const extensions = [...new Set(items?.map(({ extension }) => extension))];
  return (
    <FormDialog
      label={t("Tools for this chat")}
      class="roomy tool-choice"
      keepOpen={off.value !== saved}
      save={save}
      onClose={onClose}
    >
      <Problem text={error} retry={reload} />
      {items?.length === 0 && <p class="hint">{t("None of your extensions has a tool.")}</p>}
      {extensions.map((id) => (
        <Group
          key={id}
          id={id}
          tools={items?.filter(({ extension }) => extension === id) ?? []}
          off={off}
          reload={reload}
        />
      ))}
    </FormDialog>
  );
}

interface GroupProps {
  id: string;
  tools: Tool[];
  off: { value: string[] };
  reload(): Promise<void>;
}

/** With all its tools off, the extension itself is off, and so is any tool that it gains later. */
function Group({ id, tools, off, reload }: GroupProps) {
  const on = tools.filter((tool) => !off.value.includes(id) && !off.value.includes(keyOf(tool)));
  const keep = (kept: Tool[]) => {
    const others = off.value.filter((key) => key.split("/")[0] !== id);
    off.value = [
      ...others,
      ...(kept.length > 0 ? tools.filter((tool) => !kept.includes(tool)).map(keyOf) : [id]),
    ];
  };
  return (
    <fieldset>
      <legend>
        <label>
          <input
            type="checkbox"
            checked={on.length > 0}
            indeterminate={on.length > 0 && on.length < tools.length}
            onChange={() => keep(on.length > 0 ? [] : tools)}
          />
          <strong>{extensionName(id)}</strong>
          <span class="hint">
            {t("Runs {place}", { place: placeOf(tools[0]?.location ?? null) })}
          </span>
        </label>
      </legend>
      {tools.map((tool) => (
        <div class="row" key={tool.name}>
          <label title={tool.description}>
            <input
              type="checkbox"
              checked={on.includes(tool)}
              onChange={() =>
                keep(on.includes(tool) ? on.filter((other) => other !== tool) : [...on, tool])
              }
            />
            <code>{tool.name}</code>
            <span class="hint truncate">{tool.description}</span>
          </label>
          {tool.asks && <Standing tool={tool} reload={reload} />}
        </div>
      ))}
    </fieldset>
  );
}

function Standing({ tool: { grant, name }, reload }: { tool: Tool; reload(): Promise<void> }) {
  const withdraw = useAction(() => api("DELETE", `/tool-grants/${grant}`).then(reload));
  if (grant === null) return <span class="hint">{t("Asks first")}</span>;
  return (
    <button
      type="button"
      class="button small"
      aria-label={t("Withdraw “always” for {name}", { name })}
      onClick={withdraw.run}
    >
      {withdraw.error ? t("Failed. Try again") : t("Withdraw “always”")}
    </button>
  );
}
