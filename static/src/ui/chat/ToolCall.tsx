import { Check, ChevronRight, CircleAlert, Plug } from "lucide";
import { useContext } from "preact/hooks";
import { AppView } from "../../apps/AppView";
import { progress } from "../../chat/tools";
import { t } from "../../core/i18n";
import { exposeReordering } from "../../core/text";
import type { ToolCallPart } from "../../core/types";
import { renderersOf } from "../../extensions/contributions";
import { parseResult } from "../../extensions/invocations";
import { extensionName } from "../../extensions/loader";
import { InPanel } from "../extensions/Region";
import { Rendered } from "../extensions/Rendered";
import { formatDuration } from "../format";
import { Highlighted } from "../widgets/Highlighted";
import { Icon, Spinner } from "../widgets/Icon";
import { Approval, placeOf } from "./Approval";
import { Arguments, Exact } from "./Exact";

export function ToolCall({ call, mayDecide }: { call: ToolCallPart; mayDecide: boolean }) {
  // A mode could cover its panel, so there the prompt is a dialog.
  const inPanel = useContext(InPanel);
  if (mayDecide && call.status === "pending" && !inPanel) return <Approval call={call} />;
  const { extension, tool, arguments: args, result, is_error } = call;
  const subject = `tool ${extension}/${tool}`;
  return (
    <>
      <Row call={call} />
      {call.images.length > 0 && (
        <div class="tool-images">
          {call.images.map((src, index) => (
            <img key={index} src={src} alt={t("From {name}", { name: tool ?? "" })} />
          ))}
        </div>
      )}
      <AppView call={call} />
      {result !== null && !is_error && renderersOf(subject).length > 0 && (
        <Rendered
          subject={subject}
          what={JSON.stringify({ args, result: parseResult(result) })}
          class="block"
        />
      )}
    </>
  );
}

function Row({ call }: { call: ToolCallPart }) {
  const { status, is_error, extension, duration_ms } = call;
  return (
    <details class="tool-call" data-status={status}>
      <summary>
        <Icon icon={Plug} />
        <code class="truncate">
          <Exact text={call.tool ?? call.name} />
        </code>
        <span class="hint truncate">{progressOf(call)}</span>
        {status !== "done" && <Spinner label={t("In progress")} />}
        {status === "done" && (
          <Icon icon={is_error ? CircleAlert : Check} class={is_error ? "bad" : "good"} />
        )}
        <Icon icon={ChevronRight} class="chevron" />
      </summary>
      <dl>
        <dt>{t("Arguments")}</dt>
        <dd>
          <Arguments args={call.arguments} />
        </dd>
        {call.result !== null && (
          <>
            <dt>{is_error ? t("Error") : t("Result")}</dt>
            <dd>
              <pre class="result">
                <Highlighted pieces={exposeReordering(call.result)} />
              </pre>
            </dd>
          </>
        )}
      </dl>
      {extension && (
        <p class="hint">
          {t("From {name}", { name: extensionName(extension) })}
          {duration_ms !== null && ` · ${formatDuration(duration_ms)}`}
        </p>
      )}
    </details>
  );
}

function progressOf(call: ToolCallPart): string {
  if (call.decision === "deny") return t("Denied");
  if (call.location === "imported") return t("Imported");
  if (!call.tool) return t("No such tool");
  if (call.status === "running") {
    const { done = 0, total, message } = progress.value[call.id] ?? {};
    const share = total && `${Math.round((100 * done) / total)}%`;
    return [t("Running {place}", { place: placeOf(call.location) }), share, message]
      .filter(Boolean)
      .join(" · ");
  }
  if (call.status !== "done") return t("Waiting to run");
  const place = placeOf(call.location);
  return call.is_error ? t("Failed {place}", { place }) : t("Ran {place}", { place });
}
