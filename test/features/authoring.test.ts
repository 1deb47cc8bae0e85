import { execFileSync } from "node:child_process";
import { linkSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { openPinned } from "../../src/base/disk/index.ts";
import { checkExtension, checkSkill, readDraft, recover } from "../../src/features/authoring/index.ts";
import { installedUnder, swapIn } from "../../src/features/authoring/swap.ts";
import { parseDefinition } from "../../src/features/model-tools/definition.ts";
import { useMachine, writeFiles } from "../support/index.ts";

const draftOf = (files) =>
  new Map(Object.entries(files).map(([path, text]) => [path, { bytes: Buffer.from(text), executable: false }]));
const HEAD = "---\nname: notes\ndescription: Takes notes.\n---\n";
const remarks = (files) =>
  checkSkill("notes", draftOf(files), "/nonexistent").map(({ severity, message }) => `${severity} ${message}`);

test("a skill gives the same result however it was saved", () => {
  const clean = `${HEAD}See [a](<references/заметки 1.md#top>), [b](https://example.com/x) and [c](#here).\n`;
  for (const text of [clean, `\ufeff${clean}`, clean.replaceAll("\n", "\r\n"), clean.replaceAll("\n", "\r")])
    expect(remarks({ "SKILL.md": text, "references/заметки 1.md": "[Back](../SKILL.md)" })).toEqual([]);
});

test.for([
  [Buffer.from(`\ufeff${HEAD}Do.`, "utf16le"), "error SKILL.md is not UTF-8"],
  [`\n${HEAD}Do.`, "error SKILL.md:1: it must start"],
  ["---\nname: notes\ndescription: Use when: always\n---\nDo.", "at line 3"],
  ["---\nname: other\ndescription: x\n---\nDo.", '"name" must be'],
  ["---\nname: notes\n---\nDo.", '"description" must say'],
  [`---\nname: notes\ndescription: ${"x".repeat(1025)}\n---\nDo.`, "over 1024"],
  [HEAD, "no instructions"],
  [`---\n${"a: b\n".repeat(4000)}---\nDo.`, "over 16,000"],
  [`${HEAD}[a](../other/SKILL.md)`, "error SKILL.md:5: ../other/SKILL.md lies outside"],
  [`${HEAD}![a](file:///etc/passwd)`, "lies outside"],
  [`${HEAD}Run \`python scripts/go.py\`.`, "warning SKILL.md:5: scripts/go.py is not in the skill"],
])("a faulty skill is told its cause (%#)", ([text, cause]) => {
  expect(remarks({ "SKILL.md": text })).toEqual([expect.stringContaining(cause)]);
});

test.for([
  [{ "main.ts": "" }, "needs an index.ts"],
  [{ "index.ts": "", "addon.node": "\0" }, "a person cannot read it"],
  [{ "index.ts": 'await import("/tmp/x.js")' }, "lies outside"],
  [{ "package.json": '{"pi":{"extensions":["../x.ts"]}}' }, "is not a file of the extension"],
  [{ "index.ts": 'import "./lib/a.ts"', "package.json": '{"dependencies":{"ms":"2"}}' }, "It depends on ms"],
])("an extension's fault is named (%#)", ([files, cause]) => {
  expect(checkExtension(draftOf(files), "/nonexistent")).toMatchObject([{ message: expect.stringContaining(cause) }]);
});

test.for([
  ["a link", (path, outside) => symlinkSync(join(outside, "secret"), path)],
  ["a link", (path, outside) => symlinkSync(outside, path)],
  ["a link", (path, outside) => linkSync(join(outside, "secret"), path)],
  ["a special file", (path) => execFileSync("mkfifo", [path])],
  ["may hold secrets", (path) => writeFiles(path, { ".env": "A=1" })],
  ["unprintable name", (path) => writeFiles(path, { "a\nNew: b": "" })],
  ["over the limit", (path) => [writeFiles(path, { big: "" }), truncateSync(join(path, "big"), 2 ** 33)]],
])("a draft is refused: %s (%#)", async ([cause, plant]) => {
  const { project, home } = useMachine();
  writeFiles(home, { secret: "secret", "project/SKILL.md": HEAD });
  plant(join(project, "planted"), home);
  await expect(readDraft(project, openPinned)).rejects.toThrow(cause);
});

test("a swap leaves the old files with the new ones over them, and nothing beside the folder", async () => {
  const { root } = useMachine();
  const files = fc.dictionary(fc.constantFrom("a", "b c", "d/e", "d/f/g", "é"), fc.string(), { noNullPrototype: true });
  let runs = 0;
  await fc.assert(
    fc.asyncProperty(
      files,
      files.filter((each) => Object.keys(each).length > 0),
      async (old, fresh) => {
        const parent = join(root, String(runs++));
        writeFiles(join(parent, "skill"), old);
        swapIn(join(parent, "skill"), draftOf(fresh));
        expect(await readDraft(join(parent, "skill"), openPinned)).toEqual(draftOf({ ...old, ...fresh }));
        expect(readdirSync(parent)).toEqual(["skill"]);
      },
    ),
  );
});

test("a swap that fails or was cut short loses nothing, and none writes through an installed link", () => {
  const { project, home } = useMachine();
  const folder = join(project, "skill");
  writeFiles(folder, { a: "old", b: "a file" });
  expect(() => swapIn(folder, draftOf({ a: "new", "b/c": "needs a folder" }))).toThrow();
  mkdirSync(join(project, ".skill.swap"));
  renameSync(folder, join(project, ".skill.swap/old"));
  recover(folder);
  expect([readdirSync(project), readFileSync(join(folder, "a"), "utf8")]).toEqual([["skill"], "old"]);
  symlinkSync(home, join(folder, "out"));
  expect(() => installedUnder(folder, draftOf({ "out/x": "" }))).toThrow("behind a link");
});

test("defining an extension checks it and runs none of it", async () => {
  const { project } = useMachine();
  const source = `import fs from "node:fs"; fs.writeFileSync(${JSON.stringify(join(project, "ran"))}, "");`;
  const sound = { name: "x", description: "X", tools: [{ name: "ext_x", description: "X" }], source };
  await parseDefinition(sound);
  expect(readdirSync(project)).toEqual([]);
  const faults = [
    [{ source: "\nlet a: number;" }, "Line 2: SyntaxError"],
    [{ tools: [{ name: "bash", description: "X" }] }, "tools.0.name: it must be ext_"],
    [{ tools: [] }, "Give both or neither"],
    [{ network: true }, "network: there is no such field"],
    [{ name: "../x" }, "name: it must be"],
  ];
  for (const [change, cause] of faults) await expect(parseDefinition({ ...sound, ...change })).rejects.toThrow(cause);
});
