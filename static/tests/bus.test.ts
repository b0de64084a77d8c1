import assert from "node:assert/strict";
import { test } from "node:test";
import { Bus } from "../src/bus/bus";
import { exposeUnseen } from "../src/core/text";
import type { Manifest } from "../src/core/types";
import { checkPublish, checkSubscribe } from "../src/extensions/permissions";
import { decode } from "../src/extensions/protocol";

function recordingBus() {
  const sent: string[] = [];
  const heard: string[] = [];
  const bus = new Bus((name) => sent.push(name) > 0);
  bus.on("*", (_, name) => heard.push(name));
  return { bus, sent, heard };
}

test("only routed events leave the page", () => {
  const { bus, sent, heard } = recordingBus();
  const names = ["chat.message.send", "cluster.alert.disk.full", "cluster.node.down"];
  for (const name of names) bus.emit(name, {});
  assert.deepEqual([sent, heard], [names.slice(0, 2), names]);
  assert.throws(() => bus.emit("chat.message.delta", {}), /Only the server/);
});

test("the server cannot publish the page's own events", () => {
  const { bus, heard } = recordingBus();
  for (const name of ["model.selected", "chat.message.send", "tool.call.1"]) bus.receive(name, {});
  assert.deepEqual(heard, ["tool.call.1"]);
});

test("an event that a server extension publishes is heard", () => {
  const { bus, heard } = recordingBus();
  bus.receive("notes.saved", {});
  assert.deepEqual(heard, ["notes.saved"]);
});

test("a late subscriber learns the selected model", () => {
  const { bus } = recordingBus();
  for (const model of ["a", "b"]) bus.emit("model.selected", { model });
  const heard: unknown[] = [];
  const off = bus.on("model.*", (data) => heard.push(data));
  off();
  bus.emit("model.selected", { model: "c" });
  assert.deepEqual(heard, [{ model: "b" }]);
});

const holding = (...permissions: string[]) => ({ id: "x", permissions }) as Manifest;

test("a subscription must lie wholly within a permission", () => {
  const manifest = holding("events:chat.message.*", "events:ping", "dom:*");
  for (const pattern of ["chat.message.*", "chat.message.delta", "ping"])
    checkSubscribe(manifest, pattern);
  for (const pattern of ["*", "chat.*", "chat.message*", "ping*", "ping.more"]) {
    assert.throws(() => checkSubscribe(manifest, pattern), {
      message: `x needs the permission "events:${pattern}".`,
    });
  }
});

test("no permission lets an extension speak for the server, the page or an approval", () => {
  const manifest = holding("events:*", "chat:send");
  for (const name of [
    "chat.message.received",
    "tool.decide",
    "tool.offer",
    "tool.call.1",
    "error",
    "model.selected",
    "extension.loaded",
  ]) {
    assert.throws(() => checkPublish(manifest, name), /cannot publish/);
  }
  for (const name of ["chat.message.send", "chat.message.retry"]) {
    checkPublish(manifest, name);
    assert.throws(() => checkPublish(holding("events:*"), name), /chat:send/);
  }
});

test("a message over the port is bounded", () => {
  assert.deepEqual(decode('{"a":[[1]]}'), { a: [[1]] });
  assert.throws(() => decode({}), /not JSON text/);
  assert.throws(() => decode("null"), /not an object/);
  assert.throws(() => decode(`["${"x".repeat(1_000_000)}"]`), /longer than/);
  assert.throws(() => decode("[".repeat(5000) + "]".repeat(5000)), /nests/);
});

test("characters that cannot be seen are named", () => {
  const shown = exposeUnseen("a\u202eb\u200b \u{e0041}\u00a0é\n日🙂\ufe0f").filter(Boolean);
  assert.deepEqual(shown, [
    "a",
    "U+202E",
    "b",
    "U+200B",
    " ",
    "U+E0041",
    "U+00A0",
    "é\n日🙂",
    "U+FE0F",
  ]);
});
