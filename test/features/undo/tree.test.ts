import { setTimeout } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { changesBetween } from "../../../src/features/undo/changes.ts";
import { WORKSPACE_LIMITS } from "../../../src/features/undo/limits.ts";
import { Store } from "../../../src/features/undo/store.ts";
import { Tree } from "../../../src/features/undo/tree.ts";
import { createViewer } from "../../../src/features/undo/view.ts";
import { fileScript, useProject } from "./support.ts";

/** A tree that is large enough for a hurried scan to go by the kernel's events. */
async function useWatched() {
  const project = useProject();
  project.sh("mkdir filler; touch filler/{1..1100}");
  const store = new Store();
  const tree = new Tree(store, project.project, { limits: WORKSPACE_LIMITS, lasting: true });
  onTestFinished(() => {
    tree.close();
    store[Symbol.dispose]();
  });
  await tree.scan();
  /** What a hurried scan missed. */
  async function missed() {
    const hurried = await tree.scan(() => true);
    const full = await new Tree(store, project.project, { limits: WORKSPACE_LIMITS }).scan();
    const [a, b] = [hurried, full].map((entry) => [[project.project, entry]]).map(createViewer(store.contents));
    return changesBetween(a, b, undefined).map(({ item }) => item.path);
  }
  return { project, missed };
}

test("a hurried scan finds all that a full one does", async () => {
  const { project, missed } = await useWatched();
  await fc.assert(
    fc.asyncProperty(fileScript, async (script) => {
      project.sh(script);
      // Fresh files are always looked at again, which would hide a missed event.
      await setTimeout(25);
      expect(await missed()).toEqual([]);
    }),
  );
});

test.each([
  ["a folder is removed and made again", "rm -r a; mkdir -p a/b"],
  ["two folders swap places", "mkdir -p c/b; mv a d; mv c a"],
  ["the workspace is removed and made again", "cd ..; rm -r project; mkdir -p project/a/b; touch project/{1..1100}"],
  ["more events come than the kernel keeps", "for round in {1..20}; do touch filler/*; done; echo late > a/b/late"],
])("changes are still seen after %s", async (_name, script) => {
  const { project, missed } = await useWatched();
  for (const step of ["mkdir -p a/b", script, "echo one > a/b/file", "echo two > a/b/file"]) {
    project.sh(step);
    await setTimeout(25);
    expect(await missed()).toEqual([]);
  }
});
