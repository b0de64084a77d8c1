/** The prompt before a tool runs. Only the core draws it, and never inside an extension's nodes. */

import { Hand } from "lucide";
import { connection, events } from "../../bus/socket";
import { liveMessage, unfinished } from "../../chat/messages";
import { t, tx } from "../../core/i18n";
import { openChatId } from "../../core/router";
import type { Decision, ToolCallPart } from "../../core/types";
import { replacementOf } from "../../extensions/contributions";
import { asked, decide } from "../../extensions/invocations";
import { approvalWords, extensionName } from "../../extensions/loader";
import { toolsOffered } from "../../extensions/offer";
import { focusComposer } from "../state";
import { Icon } from "../widgets/Icon";
import { Modal } from "../widgets/Modal";
import { ApprovalQuestion } from "./ApprovalQuestion";
import { useArming } from "./arming";
import { Arguments, Exact } from "./Exact";

const DECISIONS: [Decision, string][] = [
  ["once", t("Allow once")],
  ["chat", t("Allow in this chat")],
  ["always", t("Always allow")],
  ["deny", t("Deny")],
];

const PLACES: Record<string, string> = {
  browser: t("in your browser"),
  sidecar: t("in a sidecar"),
  mcp: t("on an MCP server"),
};

export const placeOf = (location: string | null) => PLACES[location ?? ""] ?? t("on the server");

const nameOf = (caller: string) =>
  caller === "/mcp" ? t("A program with your API token") : extensionName(caller);

interface PromptProps {
  tool: string;
  extension: string;
  args: unknown;
  location?: string | null;
  /** The extension that makes the call, where no model does. */
  caller?: string;
  always_asks: boolean;
  onDecide(decision: Decision): void;
}

function Prompt({ tool, extension, args, location, caller, always_asks, onDecide }: PromptProps) {
  const unavailable = always_asks ? ["chat", "always"] : caller ? ["chat"] : [];
  const { buttons, armed, check } = useArming();
  const words = approvalWords(extension, tool);
  return (
    <section class="approval" aria-label={t("Approval needed")}>
      <h3>
        <Icon icon={Hand} />
        <span>
          {tx("Run {tool}?", {
            tool: (
              <code>
                <Exact text={tool} />
              </code>
            ),
          })}
        </span>
      </h3>
      {words && <ApprovalQuestion author={extensionName(extension)} words={words} args={args} />}
      <p>
        {caller && <Exact text={`${t("{caller} asks for it.", { caller: nameOf(caller) })} `} />}
        {tx("This tool from {name} ({id}) would run {place} with exactly these arguments:", {
          name: <Exact text={extensionName(extension)} />,
          id: <code>{extension}</code>,
          place: location && placeOf(location),
        })}
      </p>
      <Arguments args={args} />
      <div class="buttons" ref={buttons}>
        {DECISIONS.filter(([decision]) => !unavailable.includes(decision)).map(
          ([decision, label]) => (
            <button
              key={decision}
              type="button"
              class={decision === "once" ? "button primary" : "button"}
              disabled={!armed.value || connection.value !== "open"}
              onClick={({ detail: clicks }) => clicks <= 1 && check() && onDecide(decision)}
            >
              {label}
            </button>
          ),
        )}
      </div>
    </section>
  );
}

async function decideCall(callId: string, decision: Decision): Promise<void> {
  focusComposer();
  await toolsOffered();
  events.emit("tool.decide", { callId, decision });
}

export function Approval({
  call: { id, tool, name, extension, arguments: args, location, always_asks },
}: {
  call: ToolCallPart;
}) {
  const onDecide = (decision: Decision) => decideCall(id, decision);
  return (
    <Prompt
      tool={tool ?? name}
      extension={extension ?? ""}
      args={args}
      location={location}
      always_asks={always_asks}
      onDecide={onDecide}
    />
  );
}

function pendingOutOfSight(): ToolCallPart | undefined {
  if (!replacementOf("surface-main")) return undefined;
  const waiting = unfinished.value.find(
    ({ conversation_id, status }) =>
      conversation_id === openChatId.value && status === "awaiting_approval",
  );
  const parts = waiting ? (liveMessage(waiting.id).shown.value?.parts ?? []) : [];
  return parts.find(
    (part): part is ToolCallPart => part.type === "tool_call" && part.status === "pending",
  );
}

/** For an extension's own calls, and for a model's while a mode has taken the transcript's place. */
export function ApprovalDialog() {
  const [invoked] = asked.value;
  const call = pendingOutOfSight();
  const id = invoked?.callId ?? call?.id;
  if (!id) return null;
  const onDecide = (decision: Decision) =>
    invoked ? decide(invoked, decision) : decideCall(id, decision);
  return (
    <Modal
      key={id}
      label={t("Approval needed")}
      class="dialog asking"
      keepOpen
      onClose={() => onDecide("deny")}
    >
      {invoked ? <Prompt {...invoked} onDecide={onDecide} /> : call && <Approval call={call} />}
    </Modal>
  );
}
