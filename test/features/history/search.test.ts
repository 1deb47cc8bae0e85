import { appendFileSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Ledger } from "../../../src/base/ledger/index.ts";
import { readTranscript, standingsOf } from "../../../src/base/transcript/index.ts";
import { Desk, discardIndex, search, trace, withHistory } from "../../../src/features/history/index.ts";
import { useMachine } from "../../support/index.ts";
import { said, sessionLines, writeSession } from "../../support/transcripts.ts";

const KEY = `sk-ant-${"a1B2".repeat(10)}`;

const find = (machine, text, query = {}, scope = {}) =>
  withHistory({ project: machine.project, ...scope }, (history) => search(history, { text, limit: 50, ...query }));
const cites = async (...args: Parameters<typeof find>) => (await find(...args)).hits.map(({ cite }) => cite);
const follow = (machine, cite, more = {}, scope = {}): Promise<Record<string, never>> =>
  withHistory(
    { project: machine.project, ...scope },
    (history) => trace(history, { cite, around: 1, page: 1, ...more }) as never,
  );
const ids = (nodes) => nodes.map(({ id }) => id);

const STORY = [
  said.user("Mend getUserById in src/users/lookup.ts"),
  said.call("c1", "bash", { command: "rm -rf build" }),
  said.result("c1", "bash", "数据库连接失败。ﾃﾞｰﾀベースに接続できません"),
  { ...said.user("an abandoned idea"), parentId: "e3" },
  { ...said.user("a better idea"), parentId: "e3" },
  said.compaction("The summary of the idea", "e5"),
  said.assistant("ΟΔΟΣ Café"),
];

test.each([
  ["userbyid", [1]],
  ["users/lookup.ts", [1]],
  ["rm -rf", [2]],
  ["“rm -rf”", [2]],
  ["连接", [3]],
  ["败 库", [3]],
  ["データベース", [3]],
  ["ん", [3]],
  ["οδοσ cafe\u0301", [7]],
  ["idea an", [4]],
  ['"better idea"', [5]],
  ['"idea better"', []],
  ['idea" OR "x* NEAR(', []],
])("finds %s", async (text, seqs) => {
  const machine = useMachine();
  writeSession(machine, "s", STORY);
  expect(await cites(machine, text)).toEqual(seqs.map((seq) => `s:${seq}:${seq + 1}`));
});

test("filters by project, session, role, tool, time and standing", async () => {
  const machine = useMachine();
  writeSession(machine, "abc", STORY);
  writeSession(machine, "xyz", [said.user("an idea")], { start: "2026-03-01T12:00:00Z" });
  writeSession(machine, "far", [said.user("an idea")], { cwd: `${machine.project}-2`, start: "2025-01-01T00:00:00Z" });
  expect(await cites(machine, "idea")).toEqual(["xyz:1:2", "abc:6:7", "abc:5:6", "abc:4:5"]);
  expect(await cites(machine, "idea", {}, { project: undefined })).toContain("far:1:2");
  expect(await cites(machine, "idea", { session: "ab", role: "user" })).toEqual(["abc:5:6", "abc:4:5"]);
  expect(await cites(machine, "", { tool: "bash" })).toEqual(["abc:3:4", "abc:2:3"]);
  expect(await cites(machine, "idea", { since: "2026-02-01" })).toEqual(["xyz:1:2"]);
  expect(await cites(machine, "idea", { until: "2026-01-01T00:04:30Z" })).toEqual(["abc:4:5"]);
  expect(await cites(machine, "", { standing: "replaced" })).toEqual(["abc:3:4", "abc:2:3", "abc:1:2"]);
  expect(await cites(machine, "", { standing: "logged" })).toEqual(["abc:4:5"]);
  await expect(find(machine, "idea", { session: "far" })).rejects.toThrow("no session");
  await expect(find(machine, "idea", { since: "2026-02-30" })).rejects.toThrow("not a time");
});

test("as a file grows, is cut and is rewritten, a search gives what a scan gives", async () => {
  const machine = useMachine();
  const file = writeSession(machine, "s", []);
  const word = fc.string({ unit: fc.constantFrom(...'ab中文😀"*.'), minLength: 1, maxLength: 4 });
  const entry = fc.record({
    text: fc.array(word, { maxLength: 3 }),
    back: fc.nat(1),
    kept: fc.option(fc.nat(9), { freq: 2 }),
  });
  const term = word.filter((each) => !each.startsWith('"'));
  const property = fc.property(
    fc.array(entry, { maxLength: 10 }),
    fc.array(term, { minLength: 1, maxLength: 2 }),
    fc.nat(10),
    async (shape, terms, cut) => {
      const entries = shape.map(({ text, back, kept }, index) => ({
        ...(kept === null ? said.user(text.join(" ")) : said.compaction(text.join(" "), `e${kept}`)),
        parentId: index > back ? `e${index - back}` : null,
      }));
      const lines = sessionLines({ id: "s", cwd: machine.project }, entries).map((line) => `${line}\n`);
      writeFileSync(`${file}.new`, lines.slice(0, cut + 1).join(""));
      renameSync(`${file}.new`, file);
      await find(machine, "a");
      appendFileSync(file, lines.slice(cut + 1).join(""));
      const expected = [...standingsOf(readTranscript(file).entries)]
        .filter(([{ seq }]) => terms.every((each) => shape[seq - 1].text.join(" ").includes(each)))
        .map(([{ seq, line }, standing]) => `s:${seq}:${line} ${standing}`);
      const { hits, total } = await find(machine, terms.join(" "));
      expect([hits.map(({ cite, standing }) => `${cite} ${standing}`), total]).toEqual([
        expected.reverse(),
        expected.length,
      ]);
    },
  );
  await fc.assert(property, { numRuns: 60 });
});

test("pages reach every match, across batches of indexing that show progress", async () => {
  const machine = useMachine();
  writeSession(
    machine,
    "s",
    Array.from({ length: 1200 }, (_, n) => said.user(`needle ${n}`)),
  );
  let now = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now++);
  const onProgress = vi.fn();
  await find(machine, "needle", {}, { onProgress }).finally(() => clock.mockRestore());
  expect(onProgress.mock.calls.length).toBeGreaterThan(2);
  const seen = new Set();
  for (let offset = 0; offset !== null; ) {
    const { hits, total, next } = await find(machine, "needle", { offset, limit: 500 });
    expect(total).toBe(1200);
    for (const { cite } of hits) seen.add(cite);
    offset = next;
  }
  expect(seen.size).toBe(1200);
  const totals = ['"needle 11"', "needle 11", "1199", "eedlen"].map((text) => find(machine, text));
  expect((await Promise.all(totals)).map(({ total }) => total)).toEqual([111, 120, 1, 0]);
});

test("reports damage and reads the rest, forgets deleted files, and mends its own index", async () => {
  const machine = useMachine();
  const gone = writeSession(machine, "gone", [said.user("an idea")]);
  const file = writeSession(machine, "s", STORY);
  const damaged = readFileSync(file, "utf8").split("\n").with(0, "\0\0").with(2, "{").join("\n");
  writeFileSync(file, damaged);
  mkdirSync(`${file}.folder.jsonl`);
  const { total, damage } = await find(machine, "idea");
  expect([total, damage.map(({ kind, line }) => `${kind} ${line}`)]).toEqual([
    4,
    ["bad-line 1", "bad-line 3", "broken-link 4"],
  ]);
  expect((await follow(machine, "s:5:6")).text).toBe("a better idea");
  expect(readFileSync(file, "utf8")).toBe(damaged);
  writeSession(machine, "s", STORY);
  rmSync(gone);
  expect(await find(machine, "idea")).toMatchObject({ total: 3, damage: [] });
  writeFileSync(join(machine.state, "index/history.db"), "not a database".repeat(99));
  expect((await find(machine, "idea")).total).toBe(3);
});

test("secrets can be neither found nor shown, and the model does not get what was kept from it", async () => {
  const machine = useMachine();
  const kept = {
    type: "message",
    message: { role: "bashExecution", command: "cat diary", output: "dear", excludeFromContext: true },
  };
  writeSession(machine, "s", [said.user(`use ${KEY} now`), said.call("c", "login", { password: "hunter-two" }), kept]);
  expect([await cites(machine, KEY.slice(0, 20)), await cites(machine, "hunter")]).toEqual([[], []]);
  expect((await find(machine, "use")).hits[0].snippet).toBe("use [redacted] now");
  expect([await cites(machine, "diary"), await cites(machine, "diary", {}, { forModel: true })]).toEqual([
    ["s:3:4"],
    [],
  ]);
  for (const cite of ["s:2:3", "s:3:4"]) {
    expect(JSON.stringify(await follow(machine, cite, { around: 5 }, { forModel: true }))).not.toMatch(
      /a1B2|hunter|diary|dear/,
    );
  }
});

test("finds sessions that Belay saw in another folder, and the ledger's events", async () => {
  const machine = useMachine();
  const file = join(machine.root, "elsewhere.jsonl");
  using ledger = new Ledger();
  ledger.append("session:s", "session.started", { cwd: machine.project, mode: "tui", file, attempt: null });
  ledger.append("session:s", "call.refused", { call: "c", tool: "bash", reason: "No idea" });
  ledger.append("session:far", "call.refused", { call: "c", tool: "bash", reason: "No idea" });
  expect(await cites(machine, "idea")).toEqual([]);
  renameSync(writeSession(machine, "s", [said.user("an idea")]), file);
  expect([await cites(machine, "idea"), await cites(machine, "idea", { role: "event" })]).toEqual([
    ["s:1:2"],
    ["session:s#2"],
  ]);
  await expect(follow(machine, "session:far#1")).rejects.toThrow("in this project");
});

test("a trace has the window, and the causes and effects that ids record", async () => {
  const machine = useMachine();
  const long = `x${"😀".repeat(5000)}`;
  writeSession(machine, "s", [...STORY, said.assistant(long)]);
  const result = await follow(machine, "s:3:4");
  expect([result.before, result.after, result.causes, result.effects].map(ids)).toEqual([
    ["s:2:3"],
    ["s:4:5"],
    ["s:2:3"],
    ["s:4:5", "s:5:6", "s:6:7"],
  ]);
  expect(ids((await follow(machine, "s:6:7")).causes)).toEqual(["s:5:6", "s:1:2", "s:2:3", "s:3:4"]);
  const pages: string[] = [(await follow(machine, "s:8:9")).text, (await follow(machine, "s:8:9", { page: 2 })).text];
  expect([pages.join(""), pages.every((page) => page.isWellFormed())]).toEqual([long, true]);
  await expect(follow(machine, "s:3:9")).rejects.toThrow("no entry");
});

test("a lineage follows recorded parents, within the scope", async () => {
  const machine = useMachine();
  const root = writeSession(machine, "root", [], { parentSession: "/gone/first.jsonl" });
  const child = writeSession(machine, "child", [], { parentSession: root });
  writeSession(machine, "grandchild", [], { parentSession: child });
  writeSession(machine, "far", [], { parentSession: child, cwd: "/elsewhere" });
  expect(await follow(machine, "child")).toMatchObject({
    self: { relation: "fork", parent: "root" },
    ancestors: [{ session: "root" }],
    descendants: [{ session: "grandchild", depth: 1 }],
    missing: "first.jsonl",
  });
});

test("the command line pages, prints text as text, and agrees with itself when run at once", async () => {
  const machine = useMachine();
  writeSession(machine, "s", [said.user("idea one"), said.user("idea \x1b[2J two")]);
  const [text, json, none] = await Promise.all(
    [["idea", "-n", "1"], ["idea", "--json"], ["nothing"]].map((args) => machine.belay(["search", ...args])),
  );
  expect(text.stdout).toMatch(/^s:2:3 .* user\n {2}idea \\u001b\[2J two\n$/);
  expect(text.stderr).toContain("Pass --offset 1");
  expect(JSON.parse(json.stdout)).toMatchObject({
    total: 2,
    hits: [{ cite: "s:2:3" }, { cite: "s:1:2", snippet: "idea one" }],
  });
  expect([text.code, none.code]).toEqual([0, 1]);
});

test("a desk that watches the files finds all that is in them, whatever happens between two searches", async () => {
  const machine = useMachine();
  using desk = new Desk({ lasting: true });
  const root = join(machine.agent, "sessions");
  const counts = new Map();
  const put = (file, count) => {
    const lines = sessionLines(
      { id: file.replace(/\W/g, ""), cwd: machine.project },
      Array(count).fill(said.user("needle")),
    );
    mkdirSync(join(root, file, ".."), { recursive: true });
    writeFileSync(join(root, file), `${lines.join("\n")}\n`);
    counts.set(file, count);
  };
  const remove = (path) => {
    rmSync(join(root, path), { recursive: true, force: true });
    for (const file of counts.keys()) if (file.startsWith(path)) counts.delete(file);
  };
  const acts = {
    grow: (file) => put(file, (counts.get(file) ?? 0) + 1),
    rewrite: (file) => put(file, 1),
    remove,
    removeFolder: (file) => remove(file.slice(0, 1)),
    removeAll: () => remove(""),
    discardIndex,
  };
  const act = fc.tuple(
    fc.constantFrom("grow", "grow", ...Object.keys(acts)),
    fc.constantFrom("a/1.jsonl", "a/2.jsonl", "b/3.jsonl"),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(act, { maxLength: 3 }), async (steps) => {
      for (const [name, file] of steps) acts[name](file);
      expect((await find(machine, "needle", {}, { desk })).total).toBe([...counts.values()].reduce((a, b) => a + b, 0));
    }),
  );
});

test("a kept system message and a private command have the standing that Pi gives them", async () => {
  const machine = useMachine();
  const message = (fields) => ({ type: "message", message: fields });
  writeSession(machine, "s", [
    said.user("word"),
    message({ role: "system", content: "word" }),
    message({ role: "bashExecution", command: "word", excludeFromContext: true }),
    said.compaction("word", "e1"),
  ]);
  const { hits } = await find(machine, "word");
  expect(hits.map(({ standing }) => standing).reverse()).toEqual(["current", "replaced", "logged", "current"]);
});
