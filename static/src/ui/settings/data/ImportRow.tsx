import { X } from "lucide";
import { hasEnded, type Import, type Report, removeImport, sending } from "../../../chat/imports";
import { t, tn } from "../../../core/i18n";
import { useAction } from "../../widgets/actions";
import { IconButton } from "../../widgets/Icon";
import { Problem } from "../../widgets/Notice";

export function ImportRow({ job }: { job: Import }) {
  const { name, report } = job;
  const remove = useAction(() => removeImport(job.id));
  const ended = hasEnded(job);
  const done = job.status === "uploading" ? job.received / job.size : report.progress;
  return (
    <li>
      <div class="row">
        <span class="two-lines">
          <strong class="truncate">{name}</strong>
          <span class="hint" role="status">
            {stateOf(job)}
          </span>
        </span>
        <IconButton
          icon={X}
          label={ended ? t("Dismiss {name}", { name }) : t("Stop importing {name}", { name })}
          onClick={remove.run}
        />
      </div>
      {!ended && <progress aria-label={t("Progress of {name}", { name })} value={done} />}
      <p class="import-counts">{countsOf(report).join(" ")}</p>
      <Problem text={remove.error ?? job.error} />
      {report.skipped > 0 && <Skipped report={report} />}
    </li>
  );
}

function stateOf({ id, status, report }: Import): string {
  switch (status) {
    case "uploading":
      return sending.value === id
        ? t("Uploading…")
        : t("The upload is paused. Choose the same file again to go on.");
    case "waiting":
      return t("Waiting to start…");
    case "running":
      return t("Importing… You can close this page.");
    case "failed":
      return report.messages ? t("Imported only in part") : t("Not imported");
    case "done": {
      const source = report.sources.join(", ");
      if (!report.skipped) return t("Imported from {source}", { source });
      const some = report.added + report.extended + report.unchanged + report.others;
      return some ? t("Imported from {source}, in part", { source }) : t("Not imported");
    }
  }
}

function countsOf(report: Report): string[] {
  const { added, extended, messages, files, others, unchanged, empty, missing_files } = report;
  return [
    added && tn("{count} new chat.", "{count} new chats.", added),
    extended && tn("{count} chat got more.", "{count} chats got more.", extended),
    messages && tn("{count} message.", "{count} messages.", messages),
    files && tn("{count} file.", "{count} files.", files),
    others &&
      tn(
        "{count} folder, persona or extension.",
        "{count} folders, personas and extensions.",
        others,
      ),
    unchanged &&
      tn("{count} chat was already here.", "{count} chats were already here.", unchanged),
    empty && tn("{count} chat was empty.", "{count} chats were empty.", empty),
    missing_files &&
      tn(
        "{count} file is not in the export.",
        "{count} files are not in the export.",
        missing_files,
      ),
  ].filter((sentence) => typeof sentence === "string");
}

function Skipped({ report: { skipped, problems } }: { report: Report }) {
  const unnamed = skipped - problems.length;
  return (
    <details class="import-skipped" open={skipped <= 5}>
      <summary>{tn("{count} was skipped", "{count} were skipped", skipped)}</summary>
      <ul>
        {problems.map(({ name, reason }, index) => (
          <li key={index}>
            <strong dir="auto">{name}</strong>: {reason}
          </li>
        ))}
        {unnamed > 0 && <li>{tn("And {count} more.", "And {count} more.", unnamed)}</li>}
      </ul>
    </details>
  );
}
