import assert from "node:assert/strict";
import { test } from "node:test";
import * as fc from "fast-check";
import { readText, utf8, writeText } from "../../extensions/bundled/editor/src/bytes";
import { EXECUTABLE } from "../../extensions/bundled/editor/src/git/provider";
import { scratch } from "../../extensions/bundled/editor/src/git/scratch";
import { Workspace } from "../../extensions/bundled/editor/src/workspace";

test("any text is written back byte for byte", () => {
  const piece = fc.constantFrom("a", "é", "😀", "\r", "\n", "\r\n", "\ufeff");
  const roundTrips = (pieces: string[]) => {
    const bytes = utf8(pieces.join(""));
    const read = readText(bytes);
    assert.deepEqual(read && writeText(read.text, read), bytes);
  };
  fc.assert(fc.property(fc.array(piece), roundTrips), { seed: 1, numRuns: 2000 });
});

/** A device's copy of the account. It hears of other devices' writes only when one of its own is refused. */
function newStorage(account = new Map<string, string>()) {
  let values = new Map(account);
  const read = (from: typeof values, key: string) => JSON.parse(from.get(key) ?? "null");
  async function set(key: string, value: unknown) {
    for (const each of [values, account])
      if (value === null) each.delete(key);
      else each.set(key, JSON.stringify(value));
  }
  const storage: Partial<Switchboard.UserStorage> = {
    get: (key, fallback) => read(values, key) ?? fallback,
    set,
    remove: (key) => set(key, null),
    keys: () => [...values.keys()],
    async update(changes, revisions) {
      const isCurrent = Object.entries(revisions).every(
        ([key, revision]) => (read(account, key)?.revision ?? null) === revision,
      );
      if (isCurrent) for (const [key, value] of Object.entries(changes)) void set(key, value);
      else values = new Map(account);
      return isCurrent;
    },
  };
  return storage as Switchboard.UserStorage;
}

async function open(user: Switchboard.UserStorage): Promise<Workspace> {
  const repository = scratch({ storage: { user } } as Switchboard.Context).open("");
  const workspace = new Workspace(
    { provider: "scratch", repository: "", branch: "main" },
    repository,
    { user, records: { list: async () => [] } as unknown as Switchboard.Records },
  );
  await workspace.pull();
  return workspace;
}

async function filesOf(workspace: Workspace, layer: "working" | "proposed") {
  const files: Record<string, string | undefined> = {};
  for (const [path, file] of workspace.tree(layer))
    files[path] = (await workspace.contents.text(file))?.text;
  return files;
}

const path = fc.constantFrom("a", "b", "c");
const step = fc.record({
  verb: fc.constantFrom("write", "write", "move", "delete", "accept", "reject", "commit", "reload"),
  path,
  to: path,
  text: fc.constantFrom("one", "two", "three"),
});

test("proposals change nothing until accepted, and commits and reloads change nothing at all", async () => {
  const property = fc.asyncProperty(
    fc.array(step, { minLength: 10, maxLength: 30 }),
    async (steps) => {
      const storage = newStorage();
      let workspace = await open(storage);
      let working: Record<string, string | undefined> = {};
      let proposed = { ...working };
      for (const { verb, path, to, text } of steps) {
        const changes = workspace.changes(verb === "commit" ? "working" : "proposed");
        if (verb === "write") {
          workspace.write("proposed", path, utf8(text));
          proposed[path] = text;
        } else if (proposed[path] && (verb === "delete" || (verb === "move" && !proposed[to]))) {
          workspace.move("proposed", path, verb === "move" ? to : undefined);
          if (verb === "move") proposed[to] = proposed[path];
          delete proposed[path];
        } else if (verb === "accept") {
          workspace.accept(changes);
          working = { ...proposed };
        } else if (verb === "reject") {
          workspace.discard("proposed", changes);
          proposed = { ...working };
        } else if (verb === "commit" && changes.length > 0) {
          await workspace.commitChanges(changes, "Commit");
          assert.deepEqual(workspace.changes("working"), []);
        } else if (verb === "reload") {
          await workspace.edits.save();
          workspace = await open(storage);
        }
        assert.deepEqual(await filesOf(workspace, "working"), working);
        assert.deepEqual(await filesOf(workspace, "proposed"), proposed);
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("a renamed file that is left out of a commit keeps its text", async () => {
  const storage = newStorage();
  const workspace = await open(storage);
  workspace.write("working", "a", utf8("old"));
  await workspace.commitChanges(workspace.changes("working"), "First");
  workspace.move("working", "a", "b");
  workspace.write("working", "a", utf8("new"));

  await workspace.commitChanges(workspace.changes("working").slice(0, 1), "Only a");

  assert.deepEqual(await filesOf(await open(storage), "working"), { a: "new", b: "old" });
});

test("an edit does not undo a mode that the branch has changed since", async () => {
  const workspace = await open(newStorage());
  workspace.write("working", "run", utf8("one"));
  await workspace.commitChanges(workspace.changes("working"), "First");
  workspace.write("working", "run", utf8("two"));
  const before = workspace.file("run", "base");
  assert.ok(before);
  const changes = [{ path: "run", before, after: { ...before, mode: EXECUTABLE } }];
  const { commit: parent, repository } = workspace;
  await repository.commit({ branch: "main", parent, message: "chmod", changes, inUse: [] });

  await workspace.pull();

  assert.equal(workspace.file("run")?.mode, EXECUTABLE);
  assert.deepEqual(await filesOf(workspace, "working"), { run: "two" });
});

test("whatever any device types or is proposed, in any order of saves, is kept", async () => {
  const step = fc.record({
    device: fc.nat(2),
    verb: fc.constantFrom("type", "type", "propose", "accept", "save", "save", "commit"),
    line: fc.nat(8),
  });
  const property = fc.asyncProperty(
    fc.array(step, { minLength: 8, maxLength: 30 }),
    async (steps) => {
      const account = new Map<string, string>();
      const devices = await Promise.all([0, 1, 2].map(() => open(newStorage(account))));
      const typed: string[] = [];
      for (const { device, verb, line } of steps) {
        const workspace = devices[device] as Workspace;
        await workspace.catchUp();
        if (verb === "save") await workspace.edits.save();
        else if (verb === "accept") workspace.accept(workspace.changes("proposed"));
        else if (verb === "commit")
          await workspace.commitChanges(workspace.changes("working"), "Commit").catch((error) => {
            assert.match(error.message, /nothing to commit|has a conflict|another device/);
          });
        else {
          const lines = (await filesOf(workspace, "proposed")).a?.split("\n") ?? [];
          typed.push(`(${typed.length})`);
          const layer =
            verb === "type" && !workspace.edits.proposed.has("a") ? "working" : "proposed";
          workspace.write(layer, "a", utf8(lines.toSpliced(line, 0, `${typed.at(-1)}`).join("\n")));
        }
      }
      for (let round = 0; !devices.every(({ edits }) => edits.isSaved.value); round++) {
        assert.ok(round < 10, "The devices never agree.");
        for (const workspace of devices)
          await workspace.edits.save().then(() => workspace.catchUp());
      }
      const { a = "" } = await filesOf(await open(newStorage(account)), "proposed");
      assert.deepEqual(
        typed.filter((each) => !a.includes(each)),
        [],
      );
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test("two devices' versions of a binary file are both kept", async () => {
  const account = new Map<string, string>();
  const devices = await Promise.all([0, 1].map(() => open(newStorage(account))));
  for (const [index, workspace] of devices.entries()) {
    workspace.write("working", "logo", new Uint8Array([0, index]));
    await workspace.edits.save();
  }

  const files = [...(await open(newStorage(account))).tree().values()];

  assert.deepEqual(files.map(({ bytes }) => bytes?.[1]).sort(), [0, 1]);
});

test("a save whose reply was lost is not taken for another device's", async () => {
  const storage = newStorage();
  const { update } = storage;
  const workspace = await open(storage);
  storage.update = (...given) => update(...given).then(() => Promise.reject(new Error("Lost.")));
  workspace.write("working", "a", utf8("one"));
  await workspace.edits.save();
  assert.equal(workspace.edits.problem.value, "Lost.");
  storage.update = update;

  workspace.write("working", "a", utf8("one more"));
  await workspace.edits.save();

  assert.deepEqual(await filesOf(await open(storage), "working"), { a: "one more" });
});
