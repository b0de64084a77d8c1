/** One tab of the Cluster mode: its screen beside the chat, its set-up, and its alert in the sidebar. */

import { signal } from "@preact/signals";
import { type ComponentChildren, type ComponentType, render } from "preact";
import { useMemo } from "preact/hooks";
import { messageOf, noteChange, useLive } from "./live";
import { Button, Code, Embedded, Heading, Problem, Scroller, Tinted, Toggle } from "./widgets";

export interface Tab {
  ctx: Switchboard.Context;
  surface: string;
  title: string;
  /** The extension whose admin settings connect it, if that is a dependency. */
  configures?: string;
  isSetUp(): Promise<boolean>;
  /** Says what it has reached, or throws. */
  check(): Promise<string>;
  /** What to do before filling in the form. */
  Steps: ComponentType;
  Screen: ComponentType;
  /** Mounted for as long as the mode is open. */
  Alert: ComponentType;
}

const showsChat = signal(true);
const showsSetUp = signal(false);
const outcome = signal<{ text: string; tone: "good" | "bad" | "plain" } | null>(null);

export function openSetUp(): void {
  showsSetUp.value = true;
}

/** Calls a tool for a button, so that it is approved and audited as a model's call is. */
export async function act(ctx: Switchboard.Context, extension: string, tool: string, args: object) {
  outcome.value = { text: `Waiting for ${tool}…`, tone: "plain" };
  try {
    const result = await ctx.tools.call(extension, tool, args);
    outcome.value = { text: `${result}`, tone: "good" };
  } catch (error) {
    outcome.value = { text: messageOf(error), tone: "bad" };
  }
}

export function registerTab(tab: Tab): void {
  const { ui, surfaces, events } = tab.ctx;
  const div = () => document.createElement("div");
  const [header, main, alert] = [div(), div(), div()];
  main.setAttribute("style", "display:flex; flex-wrap:wrap; height:100%");
  events.on("settings.changed", noteChange);
  surfaces.register(tab.surface, {
    enter() {
      render(<tab.Alert />, alert);
      ui.inject("sidebar-nav", alert);
    },
    leave() {
      render(null, alert);
      ui.inject("sidebar-nav", null);
    },
    activate() {
      render(<Header />, header);
      render(<Panes tab={tab} />, main);
      ui.replace("surface-header", header);
      ui.replace("surface-main", main);
      ui.replace("surface-footer", "");
    },
    deactivate() {
      render(null, main);
      for (const region of ["surface-header", "surface-main", "surface-footer"] as const)
        ui.restore(region);
    },
  });
}

function Header() {
  const toggle = () => {
    showsChat.value = !showsChat.value;
  };
  return (
    <div style="display:flex; justify-content:end; align-items:center; height:3.5rem; padding-right:0.5rem">
      <Toggle isOn={showsChat.value} onClick={toggle}>
        Chat
      </Toggle>
    </div>
  );
}

/** Its content takes no height of its own, so panes that wrap on a phone share the screen equally. */
function Pane({ style, children }: { style: string; children: ComponentChildren }) {
  return (
    <div style={`position:relative; min-width:0; ${style}`}>
      <div style="position:absolute; inset:0; overflow:auto">{children}</div>
    </div>
  );
}

function Panes({ tab }: { tab: Tab }) {
  const chat = useMemo(() => tab.ctx.chat.panel(), []);
  return (
    <>
      <Pane style="flex:5 1 30rem">
        <div class="stack" style="padding:1rem; font-size:0.875rem">
          <Content tab={tab} />
        </div>
      </Pane>
      {showsChat.value && (
        <Pane style="flex:2 1 20rem; outline:1px solid var(--line)">
          <Embedded node={chat} style="height:100%" />
        </Pane>
      )}
    </>
  );
}

function Content({ tab }: { tab: Tab }) {
  const { value: isSetUp, error } = useLive(tab.isSetUp, [], 3600);
  // It stays once it is there, so that saving the form does not take the check's result away.
  if (isSetUp === false || error) showsSetUp.value = true;
  if (showsSetUp.value) return <SetUp tab={tab} />;
  if (!isSetUp) return <p class="muted">Loading…</p>;
  return (
    <>
      <Outcome />
      <tab.Screen />
    </>
  );
}

function Outcome() {
  const shown = outcome.value;
  const dismiss = () => {
    outcome.value = null;
  };
  return (
    <div role="status" style={shown ? "position:sticky; top:0; z-index:1" : "position:absolute"}>
      {shown && (
        <Tinted tone={shown.tone}>
          <Scroller label="Outcome" style="flex:1; max-height:10rem">
            {shown.text}
          </Scroller>
          <Button onClick={dismiss}>Dismiss</Button>
        </Tinted>
      )}
    </div>
  );
}

export function Step({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <li>
      <div class="stack" style="gap:0.5rem; padding-bottom:1.25rem">
        <h3 style="font-size:1em">{title}</h3>
        {children}
      </div>
    </li>
  );
}

export const Commands = ({ lines }: { lines: string[] }) => (
  <Code label="Commands" text={lines.join("\n")} />
);

function SetUp({ tab }: { tab: Tab }) {
  const form = useMemo(() => {
    const node = tab.ctx.ui.adminSettings(tab.configures);
    node.addEventListener("message", noteChange);
    return node;
  }, []);
  const check = useLive(async () => ((await tab.isSetUp()) ? tab.check() : null), [], 3600);
  const finish = () => {
    showsSetUp.value = false;
  };
  return (
    <div class="stack" style="max-width:44rem">
      <Heading>Connect {tab.title}</Heading>
      <p class="muted">
        The server keeps the credentials. Everyone who has this extension acts with them, and is
        asked before each change.
      </p>
      <ol style="margin:0; padding-left:1.25rem">
        <tab.Steps />
        <Step title="Fill in the settings">
          <Embedded node={form} />
        </Step>
        <Step title="Check the connection">
          <div role="status">
            <Problem text={check.error} />
            {!check.error && check.value && <Tinted tone="good">{check.value}</Tinted>}
            {!check.error && check.value === undefined && <p class="muted">Checking…</p>}
            {!check.error && check.value === null && <p class="muted">Nothing is saved yet.</p>}
          </div>
          <div class="row">
            <Button onClick={noteChange}>Check again</Button>
            <Button kind="primary" disabled={!check.value && !check.error} onClick={finish}>
              Done
            </Button>
          </div>
        </Step>
      </ol>
    </div>
  );
}
