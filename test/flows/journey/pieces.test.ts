import { Readable } from "node:stream";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { retryAfterMs } from "../../../src/base/envelope/index.ts";
import { installedFolders } from "../../../src/features/verification/installs.ts";
import { readGap } from "../../../src/flows/attempt/prompts.ts";
import { readTaskList } from "../../../src/flows/journey/index.ts";
import { nextCard } from "../../../src/flows/journey/schedule.ts";

const tasksIn = (bytes) => readTaskList("list", Readable.from([Buffer.from(bytes)]));

test("a list of tasks reads the same however it was saved", async () => {
  const task = fc.stringMatching(/^[a-zé修]+( [a-zé修]+){0,3}$/);
  const bullet = fc.constantFrom("", "- ", "* [ ] ", "1. ", "  • ");
  const ending = fc.constantFrom("\n", "\r\n", "\r", " \n\n");
  const encode = fc.constantFrom(
    (text) => text,
    (text) => `\ufeff${text}`,
    (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(task, { minLength: 1 }), bullet, ending, encode, async (tasks, mark, end, save) => {
      expect(await tasksIn(save(tasks.map((each) => mark + each).join(end)))).toEqual(tasks);
    }),
  );
  await expect(tasksIn(Buffer.from("café", "latin1"))).rejects.toThrow(/not UTF-8/);
  await expect(tasksIn("# Nothing\n- [x] Done\n  long ago")).rejects.toThrow(/holds no task/);
});

test("the schedule settles every card once, and starts none before its predecessors are verified", async () => {
  const card = fc.record({ links: fc.array(fc.nat(), { maxLength: 3 }), passes: fc.boolean(), rank: fc.nat() });
  await fc.assert(
    fc.property(fc.array(card, { maxLength: 30 }), (drawn) => {
      const cards = drawn.map((each, at) => ({
        ...each,
        id: `${at}`,
        after: at ? each.links.map((n) => `${n % at}`) : [],
      }));
      const waiting = new Set(cards.toSorted((a, b) => a.rank - b.rank));
      const outcomes = new Map();
      for (let next = nextCard(waiting, outcomes); next; next = nextCard(waiting, outcomes)) {
        const isReady = next.card.after.every((id) => outcomes.get(id)?.verdict === "verified");
        expect(next.failed === undefined).toBe(isReady);
        waiting.delete(next.card);
        outcomes.set(next.card.id, { verdict: isReady && next.card.passes ? "verified" : "failed" });
      }
      expect(outcomes.size).toBe(cards.length);
    }),
  );
});

test.each([
  [{ "retry-after": "1800" }, 1_800_000],
  [{ "retry-after": "Thu, 01 Jan 1970 00:01:00 GMT" }, 60_000],
  [{ "retry-after-ms": "2500", "retry-after": "3" }, 2500],
  [{ "retry-after": "0" }, 1000],
  [{ "retry-after": "soon" }, undefined],
  [{}, undefined],
])("%j means a wait of %s ms", (headers, ms) => {
  expect(retryAfterMs(headers, 0)).toBe(ms);
});

test.each([
  ["Left:\n1. one\n   - a detail\n2. two", ["one", "two"]],
  ["Only the tests are left.", ["Only the tests are left."]],
  ["- Nothing remains.", []],
])("the gap analysis %j", (answer, remaining) => {
  expect(readGap(answer)).toEqual(remaining);
});

test.each([
  ["a plain install", "npm ci", {}, { "node_modules/esbuild": { hasInstallScript: true } }, ["node_modules"]],
  ["a build", "npm ci && npm run build", {}, {}, []],
  ["the project's own script", "npm ci", { scripts: { prepare: "tsc" } }, {}, []],
  ["git hooks", "npm ci", { scripts: { prepare: "husky" } }, {}, ["node_modules"]],
  ["no scripts", "npm ci --ignore-scripts", { scripts: { prepare: "tsc" } }, {}, ["node_modules"]],
  ["a script that may read the project", "npm ci", {}, { "node_modules/prisma": { hasInstallScript: true } }, []],
  ["a copy of the project's files", "npm ci", {}, { "node_modules/a": { resolved: "file:a.tgz" } }, []],
])("installed packages are reused only where the code cannot change them: %s", async (_, setup, own, more, kept) => {
  const files = { "package.json": own, "package-lock.json": { packages: { "": {}, ...more } } };
  const read = async (paths) => new Map(paths.map((path) => [path, JSON.stringify(files[path])]));
  expect(await installedFolders({ paths: new Set(Object.keys(files)), read }, setup)).toEqual(kept);
});
