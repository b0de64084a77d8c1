import { useSignal } from "@preact/signals";
import { ArrowUp, Pencil, Pin, PinOff } from "lucide";
import { api } from "../../../core/api";
import { t } from "../../../core/i18n";
import { formatMoment } from "../../format";
import { bind, useAction } from "../../widgets/actions";
import { Field } from "../../widgets/Field";
import { useFlag } from "../../widgets/flag";
import { IconButton } from "../../widgets/Icon";
import { RemoveButton } from "../../widgets/Modal";
import { Problem } from "../../widgets/Notice";
import { ModelNames, PLAIN_TEXT } from "./ModelNames";
import type { Key, ProviderProps } from "./types";

export function Keys(props: ProviderProps) {
  const { provider } = props;
  return (
    <>
      {provider.keys.length > 0 && (
        <ol class="rows" aria-label={t("Keys of {name}", { name: provider.name })}>
          {provider.keys.map((key, place) => (
            <KeyRow key={key.id} {...props} account={key} place={place} />
          ))}
        </ol>
      )}
      <NewKey {...props} />
    </>
  );
}

function standing({ state }: Key): string {
  if (!state) return t("In use");
  if (state.setback === "refused") return t("Disabled: the provider refused it");
  if (state.setback === "out_of_credit") return t("Out of credit");
  if (!state.is_certain) return t("Rate-limited just now");
  return t("Cooling until {time}", { time: formatMoment(state.until) });
}

function KeyRow({
  provider,
  onChange,
  account,
  place,
}: ProviderProps & { account: Key; place: number }) {
  const editing = useFlag();
  const path = `/admin/providers/${provider.id}/keys/${account.id}`;
  const change = (fields: Partial<Key>) => api("PATCH", path, fields).then(onChange);
  const pin = useAction(() => change({ is_pinned: !account.is_pinned }));
  const raise = useAction(() => change({ position: place - 1 }));
  const revive = useAction(() => api("POST", `${path}/revive`, {}).then(onChange));
  const name = account.label || t("Key {number}", { number: account.position + 1 });
  const facts = [
    standing(account),
    account.is_pinned && t("Pinned"),
    account.model_patterns && t("First for {models}", { models: account.model_patterns }),
  ];
  return (
    <li>
      <div class="row key">
        <span class="two-lines">
          <strong class="truncate">{name}</strong>
          <span class={account.state ? "hint setback" : "hint"}>
            {facts.filter(Boolean).join(" · ")}
          </span>
        </span>
        {account.state && (
          <button type="button" class="button small" onClick={revive.run}>
            {t("Use again")}
          </button>
        )}
        {place > 0 && (
          <IconButton icon={ArrowUp} label={t("Move {name} up", { name })} onClick={raise.run} />
        )}
        <IconButton
          icon={account.is_pinned ? PinOff : Pin}
          label={account.is_pinned ? t("Unpin {name}", { name }) : t("Pin {name}", { name })}
          onClick={pin.run}
        />
        <IconButton icon={Pencil} label={t("Edit {name}", { name })} onClick={editing.on} />
        <RemoveButton
          label={t("Remove {name}", { name })}
          question={t("Remove this key?")}
          verb={t("Remove")}
          action={() => api("DELETE", path).then(onChange)}
        >
          {t("“{name}” cannot be shown again, so keep a copy elsewhere if you need it.", { name })}
        </RemoveButton>
      </div>
      <Problem text={pin.error ?? raise.error ?? revive.error} />
      {editing.isOn && (
        <KeyForm
          account={account}
          known={provider.listed}
          save={(fields) => change(fields).then(editing.off)}
        />
      )}
    </li>
  );
}

function KeyForm(props: {
  account: Key;
  known: string[];
  save(fields: Partial<Key>): Promise<void>;
}) {
  const label = useSignal(props.account.label);
  const patterns = useSignal(props.account.model_patterns);
  const save = useAction(() =>
    props.save({ label: label.value, model_patterns: patterns.value.replace(/[\s,]+$/, "") }),
  );
  return (
    <form class="stack" onSubmit={save.run}>
      <Field label={t("Label")}>
        {(control) => <input maxLength={100} {...control} {...bind(label)} />}
      </Field>
      <ModelNames
        label={t("Try it first for these models")}
        hint={t("A hint: when this key is out, the others serve them.")}
        names={patterns}
        known={props.known}
      />
      <Problem text={save.error} />
      <button type="submit" class="button">
        {t("Save key")}
      </button>
    </form>
  );
}

function NewKey({ provider, onChange }: ProviderProps) {
  const secret = useSignal("");
  const add = useAction(async () => {
    await api("POST", `/admin/providers/${provider.id}/keys`, { api_key: secret.value });
    secret.value = "";
    await onChange();
  });
  return (
    <>
      <form class="inline-form" onSubmit={add.run}>
        <Field label={t("Another key")}>
          {(control) => (
            <input
              type="password"
              required
              {...PLAIN_TEXT}
              autocomplete="new-password"
              {...control}
              {...bind(secret)}
            />
          )}
        </Field>
        <button type="submit" class="button" aria-disabled={add.busy}>
          {add.busy ? t("Testing…") : t("Add key")}
        </button>
      </form>
      <Problem text={add.error} />
    </>
  );
}
