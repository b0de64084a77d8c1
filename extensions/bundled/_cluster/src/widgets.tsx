/** The sandbox takes no style sheet, so these carry the page's look in inline styles. */

import { type Signal, useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { Live } from "./live";

type Children = { children?: ComponentChildren };
export type Tone = "good" | "warn" | "bad" | "plain";

const TONES: Record<Tone, string> = {
  good: "color:var(--accent); background:var(--accent-soft)",
  warn: "color:var(--amber); background:var(--amber-soft)",
  bad: "color:var(--danger); background:var(--danger-soft)",
  plain: "color:var(--muted); background:var(--sunken)",
};
const TYPING_PAUSE_MS = 250;

export const Badge = ({ tone, children }: Children & { tone: Tone }) => (
  <span style={`padding:0.125rem 0.5rem; border-radius:1rem; font-weight:500; ${TONES[tone]}`}>
    {children}
  </span>
);

export const Tinted = ({ tone, children }: Children & { tone: Tone }) => (
  <div
    class="row"
    style={`padding:0.625rem 0.875rem; border-radius:var(--radius); overflow-wrap:anywhere; white-space:pre-wrap; ${TONES[tone]}`}
  >
    {children}
  </div>
);

export const Problem = ({ text }: { text?: string }) =>
  text ? <Tinted tone="bad">{text}</Tinted> : null;

/** An error, or that it is still loading. */
export const Pending = ({ live }: { live: Live<unknown> }) =>
  live.error || live.value !== undefined ? (
    <Problem text={live.error} />
  ) : (
    <p class="muted">Loading…</p>
  );

interface ButtonProps extends Children {
  kind?: "primary" | "danger";
  label?: string;
  disabled?: boolean;
  /** Without it, the button submits its form. */
  onClick?(): unknown;
}

export const Button = ({ kind, label, disabled, onClick, children }: ButtonProps) => (
  <button
    type={onClick ? "button" : "submit"}
    class={`button ${kind ?? ""}`}
    aria-label={label}
    disabled={disabled}
    onClick={onClick}
  >
    {children}
  </button>
);

export const Link = ({ onClick, children }: Children & { onClick(): void }) => (
  <button
    type="button"
    style="min-height:var(--target); padding:0; border:0; color:var(--accent); font-weight:500; text-align:left"
    onClick={onClick}
  >
    {children}
  </button>
);

export const Heading = ({ children }: Children) => (
  <h2 style="font-size:1.125rem; font-weight:600; overflow-wrap:anywhere">{children}</h2>
);

export const Section = ({ title, children }: Children & { title: string }) => (
  <section class="stack" style="gap:0.5rem">
    <h3 style="font-size:0.9375rem; font-weight:600">{title}</h3>
    {children}
  </section>
);

/** The top of one thing's own page. It takes the focus, since what led here is gone. */
export function Title({ onBack, children }: Children & { onBack(): void }) {
  const back = useRef<HTMLButtonElement>(null);
  useEffect(() => back.current?.focus(), []);
  return (
    <div class="row" style="gap:0.75rem">
      <button ref={back} type="button" class="button" onClick={onBack}>
        Back
      </button>
      <Heading>{children}</Heading>
    </div>
  );
}

/** A node that the page draws. */
export function Embedded({ node, style }: { node: HTMLElement; style?: string }) {
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => holder.current?.append(node), [node]);
  return <div ref={holder} style={style} />;
}

export const Scroller = ({
  label,
  style,
  children,
}: Children & { label: string; style: string }) => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
  <section aria-label={label} tabIndex={0} style={`overflow:auto; ${style}`}>
    {children}
  </section>
);

export const Code = ({ label, text }: { label: string; text: string }) => (
  <Scroller
    label={label}
    style="max-height:24rem; padding:0.625rem 0.75rem; border-radius:8px; background:var(--sunken)"
  >
    <pre>{text}</pre>
  </Scroller>
);

export function Figures({ items }: { items: [label: string, value: ComponentChildren][] }) {
  return (
    <dl style="display:grid; grid-template-columns:repeat(auto-fit, minmax(8rem, 1fr)); gap:0.5rem">
      {items.map(([label, value]) => (
        <div key={label} class="card" style="padding:0.5rem 0.75rem; box-shadow:none">
          <dt class="muted small">{label}</dt>
          <dd style="font-weight:600; overflow-wrap:anywhere">{value}</dd>
        </div>
      ))}
    </dl>
  );
}

interface TableProps {
  label: string;
  columns: string[];
  /** Each with a key, so that a button stays with its row when the list changes. */
  rows: [key: string, cells: ComponentChildren[]][];
}

export function Table({ label, columns, rows }: TableProps) {
  if (rows.length === 0) return <p class="muted">None.</p>;
  const cell = "padding:0.25rem 0.75rem; text-align:left; white-space:nowrap";
  return (
    <Scroller
      label={label}
      style="border:1px solid var(--line); border-radius:var(--radius); background:var(--raised)"
    >
      <table style="width:100%; border-collapse:collapse; font-variant-numeric:tabular-nums">
        <thead>
          <tr class="muted small" style="height:2rem">
            {columns.map((name) => (
              <th key={name} scope="col" style={cell}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([key, cells]) => (
            <tr key={key} style="height:2.5rem; border-top:1px solid var(--line)">
              {cells.map((content, index) => (
                <td key={columns[index]} style={cell}>
                  {content}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}

/** A long text in a table's cell. */
export const Wrapped = ({ children }: Children) => (
  <div style="min-width:14rem; padding:0.375rem 0; white-space:pre-wrap; overflow-wrap:anywhere">
    {children}
  </div>
);

export function Pager({ page, hasMore }: { page: Signal<number>; hasMore: boolean }) {
  if (page.value === 0 && !hasMore) return null;
  return (
    <div class="row" style="justify-content:end">
      <span class="muted" role="status">
        Page {page.value + 1}
      </span>
      <Button disabled={page.value === 0} onClick={() => page.value--}>
        Previous
      </Button>
      <Button disabled={!hasMore} onClick={() => page.value++}>
        Next
      </Button>
    </div>
  );
}

export const Toggle = ({
  isOn,
  onClick,
  children,
}: Children & { isOn: boolean; onClick(): void }) => (
  <button
    type="button"
    class="button"
    aria-pressed={isOn}
    style={`padding:0 0.625rem; border-color:transparent; background-color:${isOn ? "var(--chosen)" : "transparent"}`}
    onClick={onClick}
  >
    {children}
  </button>
);

export function Views<T extends string>(props: {
  names: readonly T[];
  chosen: T;
  onChoose(name: T): void;
}) {
  return (
    <div class="row" style="gap:0.125rem">
      {props.names.map((name) => (
        <Toggle key={name} isOn={name === props.chosen} onClick={() => props.onChoose(name)}>
          {name[0]?.toUpperCase() + name.slice(1)}
        </Toggle>
      ))}
    </div>
  );
}

const typedIn = (event: Event) => (event.target as HTMLInputElement).value;

export function Search(props: { label: string; value: string; onSearch(text: string): void }) {
  const typed = useSignal(props.value);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  const onInput = (event: Event) => {
    typed.value = typedIn(event);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => props.onSearch(typed.value.trim()), TYPING_PAUSE_MS);
  };
  return (
    <input
      type="search"
      aria-label={props.label}
      placeholder={props.label}
      style="flex:1 1 10rem; width:auto"
      value={typed.value}
      onInput={onInput}
    />
  );
}

export const Check = ({ state, children }: Children & { state: Signal<boolean> }) => (
  <label class="row" style="flex-wrap:nowrap; min-height:var(--target)">
    <input
      type="checkbox"
      style="flex:none; width:1rem; min-height:0; margin:0"
      checked={state.value}
      onChange={(event) => {
        state.value = (event.target as HTMLInputElement).checked;
      }}
    />
    {children}
  </label>
);

interface FieldProps {
  label: string;
  state: Signal<string>;
  choices?: string[];
  isNumber?: boolean;
}

export function Field({ label, state, choices, isNumber }: FieldProps) {
  const onInput = (event: Event) => {
    state.value = typedIn(event);
  };
  const bound = { value: state.value, onInput };
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: either branch is its control
    <label
      class="stack"
      style={`flex:${choices || isNumber ? "0 1 9rem" : "1 1 10rem"}; gap:0.25rem`}
    >
      <span style="font-size:0.8125rem; font-weight:600">{label}</span>
      {choices ? (
        <select {...bound}>
          {choices.map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </select>
      ) : isNumber ? (
        <input type="number" min="0" required {...bound} />
      ) : (
        <input required spellcheck={false} {...bound} />
      )}
    </label>
  );
}

export const Form = ({ onSubmit, children }: Children & { onSubmit(): unknown }) => (
  <form class="row" style="align-items:end" onSubmit={onSubmit}>
    {children}
  </form>
);

/** What an extension has to say about an unhealthy node, in the sidebar. */
export const Alarm = (props: Children & { source: string; tone: Tone; onClick(): void }) => (
  <div role="status">
    <button
      type="button"
      style={`display:block; width:100%; padding:0.375rem 0.625rem; border:0; font-size:0.8125rem; text-align:left; overflow-wrap:anywhere; ${TONES[props.tone]}`}
      onClick={props.onClick}
    >
      <strong>{props.source}:</strong> {props.children}
    </button>
  </div>
);
