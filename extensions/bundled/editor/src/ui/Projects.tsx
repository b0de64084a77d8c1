/** Choosing a project, and setting up the service that it is on. */

import { useSignal } from "@preact/signals";
import { FolderGit2, GitBranch, type IconNode, NotebookPen } from "lucide";
import { useEffect, useMemo } from "preact/hooks";
import {
  Busy,
  Button,
  closeDialog,
  Field,
  Holder,
  Icon,
  Problem,
  useAction,
} from "../../../_desk/src/widgets";
import { messageOf } from "../../../_desk/src/work";
import { wasRefused } from "../git/service";
import { SCRATCH, type Session } from "../session";
import { keyOf, type Project } from "../workspace";

type Service = "github" | "gitea";

function Choice(props: { icon: IconNode; title: string; hint: string; onClick(): void }) {
  return (
    <button type="button" class="ed-choice" onClick={props.onClick}>
      <Icon icon={props.icon} />
      <span class="two-lines">
        <strong class="truncate">{props.title}</strong>
        <span class="hint">{props.hint}</span>
      </span>
    </button>
  );
}

export function Projects({ session }: { session: Session }) {
  const service = useSignal<Service | null>(null);
  const problem = useSignal<string | null>(null);
  const choose = (name: Service | null) => () => {
    service.value = name;
  };
  const open = (project: Project) => () =>
    session.open(project).then(closeDialog, (error) => {
      problem.value = messageOf(error);
    });
  if (service.value)
    return <OnService session={session} service={service.value} onBack={choose(null)} />;
  const recent = session.recent.filter(({ provider }) => provider !== "scratch");
  return (
    <div class="ed-choices">
      <Choice
        icon={NotebookPen}
        title="Scratch project"
        hint="Kept on this server. Needs no set-up."
        onClick={open(SCRATCH)}
      />
      <Choice
        icon={FolderGit2}
        title="GitHub"
        hint="Open a repository with your token."
        onClick={choose("github")}
      />
      <Choice
        icon={FolderGit2}
        title="Gitea"
        hint="Open a repository with your token."
        onClick={choose("gitea")}
      />
      {recent.length > 0 && <p class="hint">Recent</p>}
      {recent.map((project) => (
        <Choice
          key={keyOf(project)}
          icon={GitBranch}
          title={project.repository}
          hint={`${project.branch}, on ${session.providers[project.provider].label}`}
          onClick={open(project)}
        />
      ))}
      {session.isOpening.value && <Busy>Opening…</Busy>}
      <Problem text={problem.value} />
    </div>
  );
}

function OnService({
  session,
  service,
  onBack,
}: {
  session: Session;
  service: Service;
  onBack(): void;
}) {
  const repositories = useSignal<string[] | null>(null);
  const wantsToken = useSignal(false);
  const hasAddress = !!session.ctx.settings[`${service}_url`];
  const connect = useAction(async () => {
    const hadForm = wantsToken.value;
    try {
      repositories.value = await session.providers[service].repositories();
      wantsToken.value = false;
    } catch (error) {
      wantsToken.value = true;
      // At first, no token is expected.
      if (hadForm || !wasRefused(error, 401)) throw error;
    }
  });
  useEffect(() => void (hasAddress && connect.run()), []);
  const askForToken = () => {
    wantsToken.value = true;
  };
  return (
    <div class="stack">
      {!hasAddress && (
        <p>
          An admin must first say where your {session.providers[service].label} is, on the Editor's
          page under Extensions in the admin.
        </p>
      )}
      {wantsToken.value && <TokenSteps session={session} service={service} onSaved={connect.run} />}
      {connect.busy && <Busy>Connecting…</Busy>}
      <Problem text={connect.error} />
      {!wantsToken.value && repositories.value && (
        <RepositoryForm session={session} service={service} repositories={repositories.value} />
      )}
      <div class="buttons leading">
        <Button onClick={onBack}>Back</Button>
        {!wantsToken.value && repositories.value && (
          <Button kind="quiet" onClick={askForToken}>
            Change the token
          </Button>
        )}
      </div>
    </div>
  );
}

function TokenSteps({
  session,
  service,
  onSaved,
}: {
  session: Session;
  service: Service;
  onSaved(): void;
}) {
  const { settings, ui } = session.ctx;
  const form = useMemo(() => {
    const node = ui.settings([`${service}_token`]);
    node.addEventListener("message", () => onSaved());
    return node;
  }, []);
  const site = `${settings[`${service}_url`]}`.replace(/\/+$/, "");
  const address =
    service === "gitea"
      ? `${site}/user/settings/applications`
      : `${site.replace("//api.", "//").replace(/\/api\/v3$/, "")}/settings/personal-access-tokens/new`;
  return (
    <>
      <ol class="desk-steps">
        <li>
          <a href={address} target="_blank" rel="noreferrer">
            Make a token on {session.providers[service].label}
          </a>
          .
        </li>
        <li>
          {service === "gitea"
            ? "Let it read “user”, and read and write “repository”."
            : "Choose its repositories, and let it read and write “Contents” and “Pull requests”."}
        </li>
        <li>Paste it here. The server keeps it encrypted, and never sends it back.</li>
      </ol>
      <Holder node={form} />
    </>
  );
}

function RepositoryForm(props: { session: Session; service: Service; repositories: string[] }) {
  const { session, service, repositories } = props;
  const [typed, branch, branches] = [useSignal(""), useSignal(""), useSignal<string[]>([])];
  // An address that was pasted will do.
  const repository = typed.value.trim().match(/([\w.-]+\/[\w.-]+?)(\.git)?\/?$/)?.[1] ?? "";
  const open = useAction(async () => {
    if (!repository) throw new Error("Name a repository, as in owner/name.");
    await session.open({ provider: service, repository, branch: branch.value.trim() });
    closeDialog();
  });
  useEffect(() => {
    branches.value = [];
    if (!repositories.includes(repository)) return;
    session.providers[service]
      .open(repository)
      .branches()
      .then((found) => {
        branches.value = found;
      }, console.warn);
  }, [repository]);
  return (
    <form class="stack" onSubmit={open.run}>
      <Field
        label="Repository"
        text={typed}
        suggestions={repositories}
        placeholder="owner/name"
        autofocus
      />
      <Field label="Branch" text={branch} suggestions={branches.value} placeholder="Its default" />
      <Problem text={open.error} />
      <button type="submit" class="button primary" aria-disabled={open.busy}>
        {open.busy ? "Opening…" : "Open"}
      </button>
    </form>
  );
}
