import { appendFileSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readTranscript } from "../../../src/base/transcript/index.ts";
import { excerptsOf, statsOf, stepsOf } from "../../../src/features/authoring/index.ts";
import { Desk, formatHits, formatTrace, search, trace, withHistory } from "../../../src/features/history/index.ts";
import { graphOf } from "../../../src/flows/history/index.ts";
import { useMachine } from "../../support/index.ts";
import { said, sessionLines, writeSession } from "../../support/transcripts.ts";

const STORY = [
  said.user("needle"),
  said.call("c1", "write", { path: "a.txt", content: "needle" }),
  said.result("c1", "write", "needle"),
  said.compaction("needle", "e2"),
  { type: "context_edit", targetId: "e3", replacement: null },
  { type: "session_info", name: "needle" },
];
const find = (scope = {}) => withHistory(scope, (history) => search(history, { text: "needle", limit: 50 }));

const pathsIn = (value) =>
  Object.entries(value instanceof Object ? value : {}).flatMap(([key, part]) => [
    [key],
    ...pathsIn(part).map((path) => [key, ...path]),
  ]);

test("whatever one field of a session holds, every question is answered, and other sessions are found", async () => {
  const machine = useMachine();
  writeSession(machine, "sound", [said.user("needle")]);
  const file = writeSession(machine, "odd", []);
  const lines = sessionLines({ id: "odd", cwd: machine.project, parentSession: file }, STORY).map((line) =>
    JSON.parse(line),
  );
  const odd = fc.constantFrom(null, "", "\0", "\ud800", "e4", "x".repeat(5000), -1, 1e300, true, [], [null], {});
  const property = fc.asyncProperty(fc.constantFrom(...pathsIn(lines)), odd, async (path, value) => {
    const changed = structuredClone(lines);
    path.slice(0, -1).reduce((part, key) => part[key], changed)[path.at(-1)] = value;
    writeFileSync(file, changed.map((line) => `${JSON.stringify(line)}\n`).join(""));
    const results = await find();
    expect(formatHits(results, true)).toContainEqual(expect.stringContaining("sound:1:2"));
    await withHistory({}, (history) => {
      graphOf(history, { full: true });
      for (const { cite } of results.hits.filter(({ session }) => session === "odd"))
        formatTrace(trace(history, { cite, around: 1, page: 1 }));
    });
    const { entries } = readTranscript(file);
    const source = { session: "odd", redact: String };
    statsOf(entries, stepsOf(entries), source);
    excerptsOf(stepsOf(entries), {}, source);
  });
  await fc.assert(property);
});

test("links that lead nowhere, UTF-16 and a line without end stop no search", async () => {
  const machine = useMachine();
  const folder = dirname(writeSession(machine, "sound", [said.user("needle")]));
  symlinkSync("loop.jsonl", join(folder, "loop.jsonl"));
  symlinkSync("gone", join(folder, "dead.jsonl"));
  symlinkSync("loop", join(folder, "../loop"));
  writeFileSync(join(folder, "wide.jsonl"), `\ufeff${sessionLines({ id: "wide" }, STORY).join("\n")}`, "utf16le");
  const long = writeSession(machine, "long", []);
  truncateSync(long, 130 << 20);
  appendFileSync(long, `\n${sessionLines({}, [said.user("needle")])[1]}\n`);

  using desk = new Desk({ lasting: true });
  const { hits, damage } = await find({ desk });
  expect(hits.map(({ cite }) => cite).sort()).toEqual(["long:1:3", "sound:1:2"]);
  expect(damage.slice(0, 2).map(({ message }) => message)).toEqual([
    "this line is over the limit of 128 MiB",
    "this line is not UTF-8 text",
  ]);
});
