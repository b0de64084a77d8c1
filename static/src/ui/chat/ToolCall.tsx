import { useSignal } from "@preact/signals";
import { Check, ChevronRight, CircleAlert, Hand, Plug } from "lucide";
import { useEffect } from "preact/hooks";
import { connection, events } from "../../bus/socket";
import { exposeReordering, exposeUnseen } from "../../core/text";
import type { Decision, ToolCallPart } from "../../core/types";
import { extensionName } from "../../extensions/loader";
import { toolsOffered } from "../../extensions/offer";
import { formatDuration } from "../format";
import { focusComposer } from "../state";
import { Icon, Spinner } from "../widgets/Icon";

const DECISIONS: [Decision, string][] = [
  ["once", "Allow once"],
  ["chat", "Allow in this chat"],
  ["always", "Always allow"],
  ["deny", "Deny"],
];
// A prompt can appear under the pointer, and must not take a click that was meant for something else.
const ARMING_MS = 400;

const placeOf = ({ location }: ToolCallPart) =>
  location === "browser" ? "in your browser" : "on the server";

const marked = (pieces: string[]) =>
  pieces.map((piece, index) => (index % 2 ? <mark key={index}>{piece}</mark> : piece));

/** Text in which nothing can hide. */
const Exact = ({ text }: { text: string }) => <>{marked(exposeUnseen(text))}</>;

function Arguments({ call }: { call: ToolCallPart }) {
  const args = call.arguments;
  return (
    <pre class="exact">
      <Exact text={typeof args === "string" ? args : JSON.stringify(args, null, 2)} />
    </pre>
  );
}

export function ToolCall({ call, mayDecide }: { call: ToolCallPart; mayDecide: boolean }) {
  if (mayDecide && call.status === "pending") return <Approval call={call} />;
  const { status, is_error, extension, duration_ms } = call;
  return (
    <details class="tool-call" data-status={status}>
      <summary>
        <Icon icon={Plug} />
        <code class="truncate">
          <Exact text={call.tool ?? call.name} />
        </code>
        <span class="hint truncate">{progressOf(call)}</span>
        {status !== "done" && <Spinner label="In progress" />}
        {status === "done" && (
          <Icon icon={is_error ? CircleAlert : Check} class={is_error ? "bad" : "good"} />
        )}
        <Icon icon={ChevronRight} class="chevron" />
      </summary>
      <dl>
        <dt>Arguments</dt>
        <dd>
          <Arguments call={call} />
        </dd>
        {call.result !== null && (
          <>
            <dt>{is_error ? "Error" : "Result"}</dt>
            <dd>
              <pre class="result">{marked(exposeReordering(call.result))}</pre>
            </dd>
          </>
        )}
      </dl>
      {extension && (
        <p class="hint">
          From {extensionName(extension)}
          {duration_ms !== null && ` · ${formatDuration(duration_ms)}`}
        </p>
      )}
    </details>
  );
}

function progressOf(call: ToolCallPart): string {
  if (call.decision === "deny") return "Denied";
  if (!call.tool) return "No such tool";
  if (call.status === "running") return `Running ${placeOf(call)}`;
  if (call.status !== "done") return "Waiting to run";
  return `${call.is_error ? "Failed" : "Ran"} ${placeOf(call)}`;
}

function Approval({ call }: { call: ToolCallPart }) {
  const armed = useSignal(false);
  useEffect(() => {
    const timer = setTimeout(() => {
      armed.value = true;
    }, ARMING_MS);
    return () => clearTimeout(timer);
  }, []);
  const decide = async (decision: Decision, { detail: clicks }: MouseEvent) => {
    if (clicks > 1) return;
    focusComposer();
    await toolsOffered();
    events.emit("tool.decide", { callId: call.id, decision });
  };
  return (
    <section class="approval" aria-label="Approval needed">
      <h3>
        <Icon icon={Hand} />
        <span>
          Run{" "}
          <code>
            <Exact text={call.tool ?? call.name} />
          </code>
          ?
        </span>
      </h3>
      <p>
        This tool from <Exact text={extensionName(call.extension ?? "")} /> (
        <code>{call.extension}</code>) would run {placeOf(call)} with exactly these arguments:
      </p>
      <Arguments call={call} />
      <div class="buttons">
        {DECISIONS.map(([decision, label]) => (
          <button
            key={decision}
            type="button"
            class={decision === "once" ? "button primary" : "button"}
            disabled={!armed.value || connection.value !== "open"}
            onClick={(event) => decide(decision, event)}
          >
            {label}
          </button>
        ))}
      </div>
    </section>
  );
}
