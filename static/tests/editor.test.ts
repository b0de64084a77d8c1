import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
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

function newStorage() {
  const values = new Map<string, string>();
  return {
    get: (key: string, fallback: unknown) => JSON.parse(values.get(key) ?? "null") ?? fallback,
    set: async (key: string, value: unknown) =>
      void (value === null ? values.delete(key) : values.set(key, JSON.stringify(value))),
    remove: async (key: string) => void values.delete(key),
    keys: () => [...values.keys()],
  } as Switchboard.Storage;
}

async function open(user: Switchboard.Storage): Promise<Workspace> {
  const repository = scratch({ storage: { user } } as Switchboard.Context).open("");
  const workspace = new Workspace(
    { provider: "scratch", repository: "", branch: "main" },
    repository,
    user,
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
