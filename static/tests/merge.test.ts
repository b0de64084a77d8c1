import assert from "node:assert/strict";
import { test } from "node:test";
import * as fc from "fast-check";
import { MessageMerger } from "../src/chat/merge";
import type { Delta, Message, Part, PartChange, ToolCallPart } from "../src/core/types";

const SEEDED = { seed: 1, numRuns: 1000 };

const text = (text: string): Part => ({ type: "text", text });
const call = (status: ToolCallPart["status"]) => ({ type: "tool_call", status }) as Part;
const snapshot = (parts: Part[], revision = 0, status: Message["status"] = "streaming") =>
  ({ id: "m", status, parts, revision }) as Message;
const delta = (offset: number, text: string, part = 0): Delta => ({
  message_id: "m",
  part,
  type: "text",
  offset,
  text,
});

function begun(): MessageMerger {
  const merger = new MessageMerger();
  merger.begin(snapshot([]));
  return merger;
}

test("offsets count code points", () => {
  const merger = begun();
  for (const event of [delta(0, "🙂🙂"), delta(2, "a"), delta(1, "🙂ab")]) merger.takeEvent(event);
  assert.deepEqual(merger.message?.parts, [text("🙂🙂ab")]);
  assert.equal(merger.needsSnapshot, false);
});

test("deltas past a gap wait for a snapshot that meets them", () => {
  const merger = new MessageMerger();
  merger.takeEvent(delta(4, "ef"));
  merger.takeSnapshot(snapshot([text("ab")], 1));
  assert.deepEqual([merger.message?.parts, merger.needsSnapshot], [[text("ab")], true]);
  merger.takeSnapshot(snapshot([text("abcde")], 2));
  assert.deepEqual([merger.message?.parts, merger.needsSnapshot], [[text("abcdef")], false]);
});

test("a new part after a reload does not hide the missing end of the one before", () => {
  const merger = new MessageMerger();
  merger.takeSnapshot(snapshot([text("ab")], 1));
  merger.takeEvent(delta(0, "x", 1));
  assert.equal(merger.needsSnapshot, true);
  merger.takeSnapshot(snapshot([text("abcd"), text("x")], 2));
  assert.deepEqual(
    [merger.message?.parts, merger.needsSnapshot],
    [[text("abcd"), text("x")], false],
  );
});

test("an ending is final, even when less was stored than was shown", () => {
  const merger = begun();
  merger.takeEvent(delta(0, "abcd"));
  const ending = snapshot([text("ab")], 2, "interrupted");
  merger.takeSnapshot(ending);
  merger.takeEvent(delta(2, "cd"));
  merger.takeSnapshot(snapshot([text("abc")], 1));
  assert.deepEqual(merger.message, ending);
});

test("a late snapshot does not undo a decision", () => {
  const merger = begun();
  merger.takeSnapshot(snapshot([call("running")], 3));
  merger.takeSnapshot(snapshot([call("pending")], 2, "awaiting_approval"));
  assert.deepEqual(merger.message, snapshot([call("running")], 3));
});

/** What a server would publish for these parts, and what it would hold after each event. */
function play(script: (string[] | null)[]) {
  const steps: { event: Delta | PartChange; stored: Message }[] = [];
  const parts: Part[] = [];
  const record = (event: Delta | PartChange, part: Part) => {
    parts[event.part] = part;
    steps.push({ event, stored: snapshot([...parts], steps.length + 1) });
  };
  script.forEach((chunks, part) => {
    let written = "";
    for (const chunk of chunks ?? []) {
      record(delta([...written].length, chunk, part), text(written + chunk));
      written += chunk;
    }
    for (const value of chunks ? [] : [call("approved"), call("running"), call("done")]) {
      record({ message_id: "m", part, value }, value);
    }
  });
  return { steps, parts };
}

const chunk = fc.string({ unit: fc.constantFrom("a", "b", "é", "🙂", "𝒳"), minLength: 1 });
const script = fc.array(fc.option(fc.array(chunk, { minLength: 1 })), {
  minLength: 1,
  maxLength: 5,
});

test("an unbroken stream needs no snapshot", () => {
  const property = fc.property(script, (script) => {
    const merger = begun();
    for (const { event, stored } of play(script).steps) {
      merger.takeEvent(event);
      assert.deepEqual([merger.message?.parts, merger.needsSnapshot], [stored.parts, false]);
    }
  });
  fc.assert(property, SEEDED);
});

test("whatever is lost, repeated or late, text is only ever a growing prefix of the truth", () => {
  const arrivals = fc.array(fc.tuple(fc.nat(), fc.boolean()), { maxLength: 60, size: "max" });
  const property = fc.property(script, arrivals, (script, arrivals) => {
    const { steps, parts } = play(script);
    const merger = new MessageMerger();
    const texts = (all: Part[] = []) => all.map((part) => ("text" in part ? part.text : ""));
    for (const [pick, isSnapshot] of arrivals) {
      const step = steps[pick % steps.length];
      assert.ok(step);
      const before = texts(merger.message?.parts);
      if (isSnapshot) merger.takeSnapshot(step.stored);
      else merger.takeEvent(step.event);
      const after = texts(merger.message?.parts);
      assert.ok(after.every((shown, index) => texts(parts)[index]?.startsWith(shown)));
      assert.ok(before.every((shown, index) => after[index]?.startsWith(shown)));
    }
    merger.takeSnapshot(snapshot(parts, steps.length));
    assert.deepEqual([merger.message?.parts, merger.needsSnapshot], [parts, false]);
  });
  fc.assert(property, SEEDED);
});

test("a tab that joins late and polls when told to equals one that saw everything", () => {
  const property = fc.property(script, fc.nat(), fc.nat(5), (script, join, lag) => {
    const { steps, parts } = play(script);
    const first = join % steps.length;
    const storedAt = (index: number) => steps[index - lag]?.stored ?? snapshot([]);
    const merger = new MessageMerger();
    merger.takeSnapshot(storedAt(first - 1));
    steps.forEach(({ event }, index) => {
      if (index < first) return;
      merger.takeEvent(event);
      if (merger.needsSnapshot) merger.takeSnapshot(storedAt(index));
    });
    if (merger.needsSnapshot) merger.takeSnapshot(snapshot(parts, steps.length));
    assert.deepEqual(merger.message?.parts, parts);
  });
  fc.assert(property, SEEDED);
});
