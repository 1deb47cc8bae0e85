import { createHash } from "node:crypto";
import { existsSync, truncateSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, test, vi } from "vitest";
import { addGrant, listGrants, revokeGrant } from "../../src/base/approval/index.ts";
import { decisionStream, Ledger, seal } from "../../src/base/ledger/index.ts";
import { auditEvidence, issueReceipt } from "../../src/base/receipt/index.ts";
import { collectGarbage } from "../../src/flows/history/index.ts";
import { useMachine, writeFiles } from "../support/index.ts";
import { writeSession } from "../support/transcripts.ts";

const DAY = 24 * 3_600_000;
const YES = { by: "flag", ask: async () => ({ yes: true }) } as const;
const LONG = "a long reason ".repeat(2000);

/** Records a session that was last written `days` ago. */
function recordSession(ledger, id, days, { ended = true, file = null, attempt = null, reason = LONG } = {}) {
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() - days * DAY);
  const stream = `session:${id}`;
  ledger.append(stream, "session.started", { cwd: "/", mode: "tui", file, attempt });
  ledger.append(stream, "call.refused", { call: "c", tool: "bash", reason });
  ledger.append(stream, "request.finished", { costUsd: 1 });
  ledger.append(stream, "approval.answered", { question: "Push?", outcome: "declined" });
  ledger.append(stream, "a.new.type", { reason: "" });
  if (ended) ledger.append(stream, "session.ended", { reason: "quit" });
  seal(ledger, stream);
  clock.mockRestore();
}

const collect = (ledger, retention = {}, person = YES) =>
  collectGarbage(ledger, { olderThanMs: 90 * DAY, ...retention }, person);
const names = (items) => items.map(({ name }) => name);
const problems = async (ledger) => (await auditEvidence(ledger)).problems.map(({ kind, at }) => `${kind} ${at}`);

test("purges only the bulk of old sessions that have ended, and all still verifies", async () => {
  const machine = useMachine();
  using ledger = new Ledger();
  recordSession(ledger, "old", 100);
  recordSession(ledger, "new", 80);
  recordSession(ledger, "crashed", 100, { ended: false, file: writeSession(machine, "crashed", []) });
  issueReceipt(ledger, "r", ["verification:r", "session:old"], { verdict: "verified" });
  revokeGrant(ledger, addGrant(ledger, "/", { key: "a", rule: "a", reason: "" }));
  const rows = () => JSON.stringify([...ledger.rows()]);
  const before = rows();
  const plan = await collect(ledger, { dryRun: true });
  expect([names(plan.purged), names(plan.kept), rows()]).toEqual([["session:old"], ["session:crashed"], before]);
  await collect(ledger, {}, { by: "flag", ask: async () => ({ yes: false }) } as never);
  expect(ledger.events("session:old")).toHaveLength(6);

  expect(await collect(ledger)).toMatchObject({ purged: plan.purged, packed: { events: 2 } });
  expect(ledger.events("session:old").map(({ type }) => type)).toEqual([
    "session.started",
    "request.finished",
    "approval.answered",
    "a.new.type",
    "session.ended",
  ]);
  expect(ledger.read("session:new", "call.refused")[0].payload.reason).toBe(LONG);
  expect([listGrants(ledger), await auditEvidence(ledger)]).toMatchObject([[], { problems: [], purged: 1 }]);
  expect(await collect(ledger)).toMatchObject({ purged: [], packed: { events: 0 } });

  using database = new DatabaseSync(join(machine.state, "ledger.db"));
  expect(database.prepare("SELECT count(*) AS n FROM packed").get().n).toBe(1);
  database.exec("UPDATE events SET payload = NULL WHERE type = 'grant.revoked'; UPDATE packed SET data = x'00'");
  expect(await problems(ledger)).toEqual(["edited session:new#2", "edited session:crashed#2", "edited grants#2"]);
  expect((await collect(ledger, { olderThanMs: 0 })).purged).toEqual([]);
});

test("keeps a worker's record until its work is accepted, or its branch is merged or gone", async () => {
  const machine = useMachine();
  machine.commit({ a: "a" });
  using ledger = new Ledger();
  for (const attempt of ["merged", "deleted", "accepted", "waiting"]) {
    const commit = machine.git("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", attempt);
    if (attempt !== "deleted") machine.git("branch", `belay/${attempt}`, commit);
    ledger.append(`attempt:${attempt}`, "envelope.issued", { attempt, repository: machine.project } as never);
    ledger.append(`attempt:${attempt}`, "branch.created", { branch: `belay/${attempt}`, commit });
    recordSession(ledger, attempt, 100, { attempt });
    issueReceipt(ledger, attempt, [`attempt:${attempt}`, `session:${attempt}`], { verdict: "verified" });
  }
  machine.git("merge", "belay/merged");
  // The person has rebased since, so no branch of theirs has the commit.
  ledger.append(decisionStream(machine.project), "card.accepted", { attempt: "accepted" } as never);
  const { purged, kept } = await collect(ledger, { maxBytes: 0 });
  expect([names(purged).sort(), names(kept), await problems(ledger)]).toEqual([
    ["session:accepted", "session:deleted", "session:merged"],
    ["session:waiting"],
    [],
  ]);
});

test("whatever the limits, no other stream is purged, nor what was set aside", async () => {
  const machine = useMachine();
  const staying = ["belay/set-aside/then/x", "belay-work/stand-ins/x"];
  const going = ["belay/inventories/x.json", "belay-work/merge-abc123/x"];
  writeFiles(machine.agent, Object.fromEntries([...staying, ...going].map((path) => [path, "x"])));
  using ledger = new Ledger();
  const kinds = ["cards:", "decisions:", "remotes", "constraints:", "extensions:", "journey:", "dispatch:", "vm:"];
  const streams = kinds.map((kind) => kind.replace(":", ":a"));
  for (const stream of streams) ledger.append(stream, "call.refused", { call: "c", tool: "bash", reason: LONG });
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 1000 * DAY);
  const { kept } = await collect(ledger, { olderThanMs: 0, maxBytes: 0 }).finally(() => clock.mockRestore());
  expect(streams.filter((stream) => ledger.last(stream, "call.refused")?.payload.reason === LONG)).toEqual(streams);
  expect([...staying, ...going].filter((path) => existsSync(join(machine.agent, path)))).toEqual(staying);
  expect(names(kept)).toEqual([join(machine.state, "set-aside/then")]);
});

test("old patches and replaced guests go, the present guest stays, and its holes weigh nothing", async () => {
  const vm = join(useMachine().state, "vm");
  const files = { "guests/now/memory": "x", "guests/then/memory": "x", "patches/a.patch": "x" };
  writeFiles(vm, { ...files, "guest.json": { digest: "now" } });
  truncateSync(join(vm, "guests/now/memory"), 2 ** 31);
  using ledger = new Ledger();
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 10 * DAY);
  const { before } = await collect(ledger, { olderThanMs: 0 }).finally(() => clock.mockRestore());
  expect(before).toBeLessThan(2 ** 30);
  expect(Object.keys(files).filter((path) => existsSync(join(vm, path)))).toEqual(["guests/now/memory"]);
});

test("to fit a size, caches go before events, and a kept clone never goes", async () => {
  const machine = useMachine();
  const work = join(machine.agent, "belay-work");
  const files = { "caches/idle/x": "x".repeat(500_000), "caches/used/x": "x", "attempts/kept/x": "x" };
  writeFiles(work, files);
  const old = new Date(Date.now() - 10 * DAY);
  for (const path of ["caches/idle/x", "caches/idle", "attempts/kept/x", "attempts/kept"])
    utimesSync(join(work, path), old, old);
  using ledger = new Ledger();
  recordSession(ledger, "s", 20);
  const { before } = await collect(ledger, { dryRun: true });
  expect(names((await collect(ledger, { maxBytes: before - 400_000 })).purged)).toEqual([join(work, "caches/idle")]);

  const unasked = await machine.belay(["gc", "--max-size", "1k"]);
  expect([unasked.code, ledger.events("session:s").length]).toEqual([2, 6]);
  const { code, stdout } = await machine.belay(["gc", "--max-size", "1k", "--yes", "--json"]);
  expect({ code, ...JSON.parse(stdout) }).toMatchObject({ code: 1, overLimit: true, purged: [{ name: "session:s" }] });
  expect(Object.keys(files).map((path) => existsSync(join(work, path)))).toEqual([false, true, true]);
});

test("an old journey's unmasked tasks and its log go, unless it can be resumed", async () => {
  const { state } = useMachine();
  using ledger = new Ledger();
  const names = ["ended.json", "ended.log", "cut.json"];
  writeFiles(join(state, "journeys"), Object.fromEntries(names.map((name) => [name, "{}"])));
  for (const name of names) utimesSync(join(state, "journeys", name), 1, 1);
  ledger.append("journey:ended", "journey.ended", { state: "finished", reason: "" });
  await collectGarbage(ledger, { olderThanMs: 90 * DAY }, YES);
  expect(names.filter((name) => existsSync(join(state, "journeys", name)))).toEqual(["cut.json"]);
});

test("with nothing to gain it adds nothing: no packed event, and no new session in the index", async () => {
  const machine = useMachine();
  await machine.belay(["search", "anything"]);
  for (let number = 0; number < 100; number++) writeSession(machine, `s${number}`, []);
  const noise = (seed) => createHash("shake256", { outputLength: 300 }).update(seed).digest("base64");
  {
    using ledger = new Ledger();
    ledger.append("a", "a.new.type", { text: "short ".repeat(200) });
    ledger.transaction(() => {
      for (let number = 0; number < 300; number++) ledger.append("a", "a.new.type", { text: noise(`${number}`) });
    });
  }
  const { before, after, packed } = JSON.parse((await machine.belay(["gc", "--json"])).stdout);
  expect([packed.events, Math.max(before, after)]).toEqual([0, before]);
  expect((await machine.belay(["gc"])).stdout).toMatch(/Belay stores [^;]+; no space was freed/);
});
