import { useSignal } from "@preact/signals";
import { api } from "../core/api";
import { t, tn } from "../core/i18n";
import { formatMoment } from "../ui/format";
import { useAction } from "../ui/widgets/actions";
import { CopyButton } from "../ui/widgets/CopyButton";
import { useList } from "../ui/widgets/loading";
import { Dialog, RemoveButton } from "../ui/widgets/Modal";
import { Problem } from "../ui/widgets/Notice";

interface Share {
  id: string;
  url: string;
  title: string;
  message_count: number;
  created_at: string;
}

const THIS_COMPUTER = /^(localhost|127\.[\d.]+|\[::1\])$/;

const addressOf = ({ url }: Share) => new URL(url, location.href);

export function ShareDialog({ chat, onClose }: { chat: string; onClose(): void }) {
  const path = `/conversations/${chat}/shares`;
  const list = useList<Share>(path);
  const fresh = useSignal<Share | null>(null);
  const create = useAction(async () => {
    fresh.value = await api<Share>("POST", path);
    await list.reload();
  });
  const onRevoked = async (id: string) => {
    if (fresh.value?.id === id) fresh.value = null;
    await list.reload();
  };
  return (
    <Dialog label={t("Share this chat")} class="roomy" onClose={onClose}>
      <div class="dialog-body stack">
        <p>
          {t(
            "Anyone who has the link can read this chat as it is now, without signing in. Later messages and edits are not added.",
          )}
        </p>
        <p class="hint">
          {t(
            "They see the title, the messages of the branch that you last chose, its images and the names of its other files. They do not see your name, the system prompt, reasoning, tool calls or other branches.",
          )}
        </p>
        <div class="buttons">
          <button type="button" class="button primary" autofocus onClick={create.run}>
            {list.items?.length ? t("Create a newer link") : t("Create link")}
          </button>
        </div>
        <Problem text={create.error} />
        <div role="status">{fresh.value && <FreshLink share={fresh.value} />}</div>
        <Rows list={list} onRevoked={onRevoked} />
      </div>
    </Dialog>
  );
}

function FreshLink({ share }: { share: Share }) {
  const { href, hostname } = addressOf(share);
  return (
    <div class="fresh-token">
      <p>
        {THIS_COMPUTER.test(hostname)
          ? t("The link is ready, but an address at {hostname} opens only on this computer.", {
              hostname,
            })
          : t("The link works now, for anyone who can reach this server.")}
      </p>
      <div class="row">
        <code>{href}</code>
        <CopyButton label={t("Copy the new link")} text={() => href} />
      </div>
    </div>
  );
}

export function SharedLinks() {
  const list = useList<Share>("/shares");
  return (
    <>
      <p class="hint">
        {list.items?.length === 0
          ? t("You have no shared links. To make one, choose Share in a chat's menu.")
          : t("Anyone who has one of these links can read its chat as of the time shown.")}
      </p>
      <Rows list={list} onRevoked={() => list.reload()} />
    </>
  );
}

interface RowsProps {
  list: ReturnType<typeof useList<Share>>;
  onRevoked(id: string): Promise<void>;
}

function Rows({ list, onRevoked }: RowsProps) {
  return (
    <>
      <Problem text={list.error} retry={list.reload} />
      {!!list.items?.length && (
        <ul class="rows" aria-label={t("Shared links")}>
          {list.items.map((share) => (
            <Row key={share.id} share={share} onRevoked={onRevoked} />
          ))}
        </ul>
      )}
    </>
  );
}

function Row({ share, onRevoked }: { share: Share; onRevoked: RowsProps["onRevoked"] }) {
  const revoke = () => api("DELETE", `/shares/${share.id}`).then(() => onRevoked(share.id));
  const time = formatMoment(share.created_at);
  return (
    <li class="row">
      <span class="two-lines">
        <a class="truncate" href={share.url} target="_blank" rel="noreferrer">
          {share.title || t("Shared chat")}
        </a>
        <span class="hint">
          {tn(
            "{count} message as of {time}",
            "{count} messages as of {time}",
            share.message_count,
            {
              time,
            },
          )}
        </span>
      </span>
      <CopyButton label={t("Copy link")} text={() => addressOf(share).href} />
      <RemoveButton
        label={t("Revoke link")}
        question={t("Revoke this link?")}
        verb={t("Revoke")}
        action={revoke}
      >
        {t("It stops working at once, for everyone. The chat itself is kept.")}
      </RemoveButton>
    </li>
  );
}
