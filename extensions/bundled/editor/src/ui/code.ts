/** CodeMirror, kept equal to one file of a workspace. */

import { indentWithTab } from "@codemirror/commands";
import { indentUnit } from "@codemirror/language";
import { getOriginalDoc, unifiedMergeView } from "@codemirror/merge";
import { Annotation, Text as Doc, EditorState, type Extension } from "@codemirror/state";
import { EditorView, keymap, type ViewUpdate } from "@codemirror/view";
import { basicSetup } from "codemirror";
import { messageOf } from "../../../_desk/src/work";
import { type Text, writeText } from "../bytes";
import type { Layer } from "../layers";
import type { Session } from "../session";
import type { Workspace } from "../workspace";
import { highlighting, languageOf } from "./languages";

const LONGEST_SELECTION = 4000;
const MOST_HISTORIES = 20;
const nonce = document.querySelector<HTMLScriptElement>("script[nonce]")?.nonce ?? "";
const fromWorkspace = Annotation.define<boolean>();

export interface Subject {
  path: string;
  layer: Layer;
  sha: string | undefined;
  text: Text;
  /** What it is compared with. */
  original?: Text;
  isEditable: boolean;
  /** Whether its parts can be accepted or rejected one by one. */
  hasControls: boolean;
}

const identityOf = ({ path, layer, original, isEditable, hasControls }: Subject) =>
  `${layer} ${!!original} ${isEditable} ${hasControls} ${path}`;

function indentOf(text: string): string {
  return text.match(/^(\t| {2,8}(?=\S))/m)?.[1] ?? "    ";
}

function control(layer: Layer, type: "accept" | "reject", action: (event: MouseEvent) => void) {
  const button = Object.assign(document.createElement("button"), {
    type: "button",
    onclick: action,
  });
  button.textContent =
    layer === "working" ? "Revert" : type === "accept" ? "Accept this" : "Reject this";
  button.hidden = layer === "working" && type === "accept";
  return button;
}

export class Code {
  readonly view = new EditorView({ extensions: EditorView.cspNonce.of(nonce) });
  #subject: Subject | undefined;
  /** So that a tab keeps its undo history and its cursor. */
  #states = new Map<string, EditorState>();

  constructor(
    private session: Session,
    private workspace: Workspace,
  ) {}

  show(subject: Subject): void {
    const { view } = this;
    const previous = this.#subject;
    this.#subject = subject;
    const isOther = !previous || identityOf(previous) !== identityOf(subject);
    if (isOther && previous && !previous.original) this.#keepState(identityOf(previous));
    if (
      isOther ||
      (subject.original && getOriginalDoc(view.state).toString() !== subject.original.text)
    ) {
      view.setState(this.#states.get(identityOf(subject)) ?? this.#stateOf(subject));
      view.dispatch({
        effects: EditorView.scrollIntoView(view.state.selection.main, { y: "center" }),
      });
    }
    this.#become(subject.text.text);
  }

  goTo(line: number): void {
    const { doc } = this.view.state;
    const { from, to } = doc.line(Math.min(line, doc.lines));
    this.view.dispatch({
      selection: { anchor: from, head: to },
      effects: EditorView.scrollIntoView(from, { y: "center" }),
    });
    this.view.focus();
  }

  #keepState(identity: string): void {
    this.#states.delete(identity);
    this.#states.set(identity, this.view.state);
    for (const oldest of [...this.#states.keys()].slice(0, -MOST_HISTORIES))
      this.#states.delete(oldest);
  }

  /** With the least change, so that the cursor stays where it is. */
  #become(text: string): void {
    const now = this.view.state.doc.toString();
    if (now === text) return;
    let [from, kept] = [0, 0];
    while (now[from] === text[from]) from++;
    while (
      kept < Math.min(now.length, text.length) - from &&
      now.at(-kept - 1) === text.at(-kept - 1)
    )
      kept++;
    const changes = { from, to: now.length - kept, insert: text.slice(from, text.length - kept) };
    this.view.dispatch({ changes, annotations: fromWorkspace.of(true) });
  }

  #stateOf({ path, layer, text, original, isEditable, hasControls }: Subject): EditorState {
    const comparison: Extension = original
      ? unifiedMergeView({
          original: Doc.of(original.text.split("\n")),
          collapseUnchanged: { margin: 4, minSize: 12 },
          mergeControls: hasControls && ((type, action) => control(layer, type, action)),
        })
      : [];
    const save = () => {
      void this.workspace.edits.save();
      return true;
    };
    const extensions = [
      basicSetup,
      highlighting,
      languageOf(path),
      comparison,
      keymap.of([indentWithTab, { key: "Mod-s", run: save }]),
      indentUnit.of(indentOf(text.text)),
      // In a file of mixed line endings, each CR then stays where it is.
      EditorState.lineSeparator.of("\n"),
      EditorView.clipboardInputFilter.of((pasted) => pasted.replaceAll("\r\n", "\n")),
      EditorState.readOnly.of(!isEditable),
      EditorView.cspNonce.of(nonce),
      EditorView.contentAttributes.of({ "aria-label": path, tabindex: "0" }),
      /\.(md|txt|rst)$/i.test(path) ? EditorView.lineWrapping : [],
      EditorView.updateListener.of((update) => this.#hear(update)),
    ];
    return EditorState.create({ doc: text.text, extensions });
  }

  #hear({ state, docChanged, transactions }: ViewUpdate): void {
    const { workspace, session } = this;
    const subject = this.#subject;
    const { from, to } = state.selection.main;
    session.selection = state.sliceDoc(from, Math.min(to, from + LONGEST_SELECTION));
    if (!subject || transactions.some((each) => each.annotation(fromWorkspace))) return;
    const { path, layer, text, original } = subject;
    const current = () => workspace.file(path, layer)?.sha;
    // The file has just changed under this view, and writing would undo that.
    if (current() !== subject.sha || (layer === "working" && workspace.edits.proposed.has(path)))
      return;
    try {
      if (transactions.some((each) => each.isUserEvent("accept")))
        workspace.write(
          "working",
          path,
          writeText(getOriginalDoc(state).toString(), original ?? null),
        );
      if (!docChanged) return;
      const typed = { ...text, text: state.doc.toString() };
      workspace.write(layer, path, writeText(typed.text, text));
      this.#subject = { ...subject, sha: current(), text: typed };
    } catch (error) {
      session.notice.value = { text: messageOf(error), isProblem: true };
      queueMicrotask(() => this.#become(text.text));
    }
  }
}
