import { useSignal } from "@preact/signals";
import { Trash2 } from "lucide";
import { api } from "../../core/api";
import { boot } from "../../core/boot";
import { formatDay } from "../format";
import { bind, useAction, useList } from "../widgets/actions";
import { CopyButton } from "../widgets/CopyButton";
import { Field } from "../widgets/Field";
import { IconButton } from "../widgets/Icon";
import { Confirm } from "../widgets/Modal";
import { Problem, RetryButton } from "../widgets/Problem";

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
        A token lets a program act as you. Point an OpenAI client at{" "}
        <code>{`${location.origin}${boot.base}/v1`}</code>, with the token as its key, or an MCP
        client at <code>{`${location.origin}${boot.base}/mcp`}</code>.
      </p>
      <form class="inline-form" onSubmit={create.run}>
        <Field label="Token name">
          {(control) => (
            <input required autocomplete="off" placeholder="Laptop" {...control} {...bind(name)} />
          )}
        </Field>
        <button type="submit" class="button primary">
          Create token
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
        Only for MCP: it can call your tools, and never approve them
      </label>
      <Problem text={create.error} />
      {fresh.value && <FreshToken token={fresh.value.token} />}
      <Problem text={error}>
        <RetryButton onClick={reload} />
      </Problem>
      <ul class="rows" aria-label="Tokens">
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
      <p>Copy it now. It will not be shown again.</p>
      <div class="row">
        <code>{token}</code>
        <CopyButton label="Copy token" text={() => token} />
      </div>
    </div>
  );
}

function TokenRow({ token, revoke }: { token: Token; revoke(): Promise<void> }) {
  const revoking = useSignal(false);
  const ask = (on: boolean) => () => {
    revoking.value = on;
  };
  return (
    <li class="row">
      <span class="two-lines">
        <strong class="truncate">{token.name}</strong>
        <span class="hint">
          {token.prefix}… · created {formatDay(token.created_at)}
          {token.is_mcp_only && " · only for MCP"}
        </span>
      </span>
      <IconButton icon={Trash2} label={`Revoke ${token.name}`} onClick={ask(true)} />
      {revoking.value && (
        <Confirm label="Revoke this token?" verb="Revoke" action={revoke} onClose={ask(false)}>
          Programs that use “{token.name}” will stop working at once.
        </Confirm>
      )}
    </li>
  );
}
