import { useSignal } from "@preact/signals";
import { api } from "../../core/api";
import { boot } from "../../core/boot";
import { t, tx } from "../../core/i18n";
import { formatDay } from "../format";
import { bind, useAction } from "../widgets/actions";
import { CopyButton } from "../widgets/CopyButton";
import { Field } from "../widgets/Field";
import { useList } from "../widgets/loading";
import { RemoveButton } from "../widgets/Modal";
import { Problem } from "../widgets/Notice";

interface Token {
  id: string;
  name: string;
  prefix: string;
  is_mcp_only: boolean;
  created_at: string;
}

export function Tokens() {
  const { items, error, reload } = useList<Token>("/tokens");
  const name = useSignal("");
  const mcpOnly = useSignal(false);
  const fresh = useSignal<(Token & { token: string }) | null>(null);
  const create = useAction(async () => {
    fresh.value = await api("POST", "/tokens", {
      name: name.value.trim(),
      is_mcp_only: mcpOnly.value,
    });
    name.value = "";
    await reload();
  });
  const revoke = async ({ id }: Token) => {
    await api("DELETE", `/tokens/${id}`);
    if (fresh.value?.id === id) fresh.value = null;
    await reload();
  };
  return (
    <>
      <p class="hint">
        {tx(
          "A token lets a program act as you. Point an OpenAI client at {gateway}, with the token as its key, or an MCP client at {mcp}.",
          {
            gateway: <code>{`${location.origin}${boot.base}/v1`}</code>,
            mcp: <code>{`${location.origin}${boot.base}/mcp`}</code>,
          },
        )}
      </p>
      <form class="inline-form" onSubmit={create.run}>
        <Field label={t("Token name")}>
          {(control) => (
            <input
              required
              autocomplete="off"
              placeholder={t("Laptop")}
              {...control}
              {...bind(name)}
            />
          )}
        </Field>
        <button type="submit" class="button primary">
          {t("Create token")}
        </button>
      </form>
      <label class="check">
        <input
          type="checkbox"
          checked={mcpOnly.value}
          onChange={({ currentTarget }) => {
            mcpOnly.value = currentTarget.checked;
          }}
        />
        {t("Only for MCP: it can call your tools, and never approve them")}
      </label>
      <Problem text={create.error} />
      {fresh.value && <FreshToken token={fresh.value.token} />}
      <Problem text={error} retry={reload} />
      <ul class="rows" aria-label={t("Tokens")}>
        {items?.map((token) => (
          <TokenRow key={token.id} token={token} revoke={() => revoke(token)} />
        ))}
      </ul>
    </>
  );
}

function FreshToken({ token }: { token: string }) {
  return (
    <div class="fresh-token" role="status">
      <p>{t("Copy it now. It will not be shown again.")}</p>
      <div class="row">
        <code>{token}</code>
        <CopyButton label={t("Copy token")} text={() => token} />
      </div>
    </div>
  );
}

function TokenRow({ token, revoke }: { token: Token; revoke(): Promise<void> }) {
  return (
    <li class="row">
      <span class="two-lines">
        <strong class="truncate">{token.name}</strong>
        <span class="hint">
          {token.prefix}… · {t("created {day}", { day: formatDay(token.created_at) })}
          {token.is_mcp_only && ` · ${t("only for MCP")}`}
        </span>
      </span>
      <RemoveButton
        label={t("Revoke {name}", { name: token.name })}
        question={t("Revoke this token?")}
        verb={t("Revoke")}
        action={revoke}
      >
        {t("Programs that use “{name}” will stop working at once.", { name: token.name })}
      </RemoveButton>
    </li>
  );
}
