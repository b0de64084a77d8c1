/** Builds one message from lossy events and late snapshots. It never shows text out of place. */

import { codePoints, dropCodePoints } from "../core/text";
import type { Delta, Message, Part, PartChange } from "../core/types";

const CALL_PROGRESS = ["pending", "approved", "running", "done"];

export const hasEnded = ({ status }: Message) =>
  status !== "streaming" && status !== "awaiting_approval";

const textOf = (part?: Part) => (part && "text" in part ? part.text : "");

/** Text only grows and a call only moves forward, so the further of two is the newer. */
function further(held: Part | undefined, incoming: Part): Part {
  if (held?.type !== incoming.type) return incoming;
  const progress = (part: Part) =>
    part.type === "tool_call" ? CALL_PROGRESS.indexOf(part.status) : textOf(part).length;
  return progress(held) > progress(incoming) ? held : incoming;
}

const lengthOf = (part: Part) => codePoints(textOf(part));

export class MessageMerger {
  /** Null until the first snapshot. `content` is only current once the message has ended. */
  message: Message | null = null;

  #lengths: number[] = [];
  #early: (Delta | PartChange)[] = [];
  // Whether the events have met the text that we hold. Until they do, a new part may begin while
  // the end of the one before is missing, and no offset would show it.
  #inStep = false;
  #partsToConfirm = 0;

  /** True while only a newer snapshot can fill a gap. */
  get needsSnapshot(): boolean {
    return this.#early.length > 0 || this.#partsToConfirm > 0;
  }

  /** Call when events may have been missed. */
  loseStep(): void {
    this.#inStep = false;
  }

  /** Takes a message whose every event is still to come. */
  begin(message: Message): void {
    this.#inStep ||= !this.message && message.parts.length === 0;
    this.takeSnapshot(message);
  }

  takeSnapshot(snapshot: Message): void {
    const held = this.message;
    if (held && hasEnded(held) && snapshot.revision <= held.revision) return;
    if (hasEnded(snapshot)) {
      // What is stored wins, even where a crash left it shorter than what was shown.
      this.message = snapshot;
      this.#early = [];
      this.#partsToConfirm = 0;
      return;
    }
    const parts = [...(held?.parts ?? [])];
    snapshot.parts.forEach((part, index) => {
      parts[index] = further(parts[index], part);
    });
    const newer = held && held.revision > snapshot.revision ? held : snapshot;
    this.message = { ...newer, parts };
    this.#lengths = parts.map(lengthOf);
    if (snapshot.parts.length >= this.#partsToConfirm) this.#partsToConfirm = 0;
    this.#early = this.#early.filter((event) => !this.#apply(event));
  }

  takeEvent(event: Delta | PartChange): void {
    if (this.message && hasEnded(this.message)) return;
    if (!this.#apply(event)) this.#early.push(event);
  }

  /** False if the event lies beyond what we hold. */
  #apply(event: Delta | PartChange): boolean {
    const { message } = this;
    const index = event.part;
    if (!message || index > message.parts.length) return false;
    const held = message.parts[index];
    const part = "value" in event ? further(held, event.value) : this.#extend(held, event);
    if (!part) {
      this.#inStep = false;
      return false;
    }
    if (!held && index > 0 && !this.#inStep) this.#partsToConfirm = index + 1;
    const parts = [...message.parts];
    parts[index] = part;
    if (index === parts.length - 1) this.#inStep = true;
    this.message = { ...message, parts };
    return true;
  }

  #extend(held: Part | undefined, { part, type, offset, text }: Delta): Part | null {
    const length = this.#lengths[part] ?? 0;
    if (offset > length || held?.type === "tool_call") return null;
    const fresh = dropCodePoints(text, length - offset);
    this.#lengths[part] = length + codePoints(fresh);
    return { type, text: textOf(held) + fresh };
  }
}
