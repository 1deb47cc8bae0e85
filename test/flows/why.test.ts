import { appendFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { follow } from "../../src/flows/history/lines.ts";
import { useProject } from "../support/attempts.ts";
import { bash, call, say, together, useMachine, useModel, usePi, write, writeFiles } from "../support/index.ts";
import { said, writeSession } from "../support/transcripts.ts";
import { delegate } from "./roles/support.ts";

async function json(machine, args, options = {}) {
  const { stdout, stderr } = await machine.belay([...args, "--json"], options);
  expect(stdout, stderr).not.toBe("");
  return JSON.parse(stdout);
}

const label = (part) => ({ label: expect.stringContaining(part) });
const kindsOf = ({ nodes, edges }) =>
  edges.map(({ from, to }) => [from, to].map((id) => nodes.find((node) => node.id === id).kind).join(" > "));

test("walks from a line to the call, prompt and approval, whatever tool wrote it", async () => {
  const machine = useMachine();
  machine.commit({ "a b.txt": "first\n" });
  writeFiles(machine.project, { "notes.txt": "mine\n" });
  await useModel(machine, [
    bash("rm notes.txt; echo second >> 'a b.txt'"),
    say("Done."),
    write("a b.txt", "zero\nfirst\nsecond\n"),
  ]);
  const pi = usePi(machine);
  await pi.prompt("Add the second", "once");
  await pi.prompt("Add the zeroth");
  await pi.stop();
  appendFileSync(join(machine.project, "a b.txt"), "by hand\n");

  const [zero, first, second, byHand, file] = await Promise.all(
    [":1", ":2", ":3", ":4", ""].map((line) => json(machine, ["why", `a b.txt${line}`])),
  );
  expect(zero.changes).toMatchObject([{ calls: [label("write")], prompts: [label("zeroth")], approvals: [] }]);
  expect(first.changes).toMatchObject([{ evidence: "commit", calls: [], commit: { subject: "Add files" } }]);
  expect(second.changes).toMatchObject([
    {
      evidence: "checkpoint",
      calls: [label("echo second")],
      prompts: [label("Add the second")],
      approvals: [label("approved (dialog)")],
    },
  ]);
  expect(kindsOf(second.graph)).toEqual(expect.arrayContaining(["prompt > call", "call > approval", "call > file"]));
  expect([byHand.changes, file.total]).toEqual([[], 3]);
  const [{ id: cite, label: snippet }] = second.changes[0].calls;
  const { causes, effects, hits, total } = await json(machine, ["trace", cite]);
  expect([hits[0], total]).toEqual([{ cite, snippet }, 1 + causes.length + effects.length]);
  expect(second.hits).toContainEqual({ cite, snippet });
  const logged = await json(machine, ["log", "--type", "call.judged"]);
  expect((await json(machine, ["trace", logged.hits[0].cite])).id).toBe(logged.hits[0].cite);
  expect([causes, effects].map((nodes) => nodes.map(({ kind }) => kind))).toEqual([
    ["reply", "prompt", "checkpoint"],
    ["approval"],
  ]);
});

test("each of several calls that ask at once has its own approval", async () => {
  const machine = useMachine();
  machine.commit({ kept: "kept\n" });
  writeFiles(machine.project, { "a.txt": "mine\n", "b.txt": "mine\n" });
  await useModel(machine, [together(write("a.txt", "new a\n"), write("b.txt", "new b\n"))]);
  const pi = usePi(machine);
  const { dialogs } = await pi.prompt("Replace both", "once", "once");
  await pi.stop();
  const answers = await Promise.all(["a.txt:1", "b.txt:1"].map((target) => json(machine, ["why", target])));
  const approvals = answers.map(({ changes }) => changes[0].approvals.map(({ id }) => id));
  expect([dialogs.length, new Set(approvals.flat()).size]).toEqual([2, 2]);
  expect(approvals.map(({ length }) => length)).toEqual([1, 1]);
});

test("walks from a worker's line to its call, card, approval and receipt, also on another host", async () => {
  const edit = call("edit", { path: "src/price.js", edits: [{ oldText: "Math.floor", newText: "Math.round" }] });
  const project = await useProject([edit, bash("echo hello > notes.txt"), bash("npm publish notes.txt")]);
  const { branch, attempt, card } = await project.attempt();
  const behind = { approvals: [label("approved")], card: label(card), receipt: label(attempt) };
  const whole = { ...behind, calls: [label("edit")], prompts: [label("Mend the rounding bug")] };
  const onBranch = await json(project, ["why", "src/price.js:1", "--at", branch]);
  expect(onBranch.changes).toMatchObject([{ evidence: "commit", ...whole }]);
  expect((await json(project, ["search", "Math.round"])).total).toBeGreaterThan(0);
  const links = [
    "approval > attempt",
    "card > attempt",
    "attempt > session",
    "session > prompt",
    "prompt > call",
    "call > file",
    "commit > receipt",
  ];
  expect(kindsOf(await json(project, ["graph"]))).toEqual(expect.arrayContaining(links));

  project.git("merge", "--squash", branch);
  project.git("commit", "--no-edit");
  expect((await json(project, ["why", "src/price.js:1"])).changes).toMatchObject([{ evidence: "trailer", ...whole }]);
  expect((await json(project, ["why", "notes.txt:1"])).changes).toMatchObject([
    { ...behind, calls: [], leads: [label("echo hello")] },
  ]);

  const elsewhere = { env: { PI_CODING_AGENT_DIR: join(project.root, "other") } };
  await json(project, ["export", "../evidence", "--stream", `attempt:${attempt}`]);
  await json(project, ["import", "../evidence"], elsewhere);
  expect((await json(project, ["why", "src/price.js"], elsewhere)).changes[0]).toMatchObject({
    ...behind,
    calls: [label("edit")],
  });
});

test("shows that a person accepted the work, and each citation can be traced", async () => {
  const project = await useProject([
    call("edit", { path: "src/price.js", edits: [{ oldText: "Math.floor", newText: "Math.round" }] }),
  ]);
  const { card } = await project.attempt();
  await json(project, ["accept", card, "--yes", "--reviewed"]);
  const [change] = (await json(project, ["why", "src/price.js:1"])).changes;
  expect(change.decisions).toMatchObject([label("accepted into main")]);
  const [decision, claim] = await Promise.all(
    [change.decisions[0], change.card].map(({ id }) => json(project, ["trace", id])),
  );
  expect([decision.causes.map(({ kind }) => kind), claim.kind]).toEqual([["approval", "receipt"], "card"]);
  const { hits } = await json(project, ["search", "card.accepted", "--role", "event"]);
  expect(hits).toMatchObject([{ cite: decision.id }]);
});

test("walks from a delegate's command, in a nested repository, to the person's prompt", async () => {
  const machine = useMachine();
  machine.commit({ a: "a" });
  machine.git("init", "inner");
  await useModel(machine, [delegate("builder", "Make the file"), bash("echo made > inner/made.txt")]);
  await machine.belay(["pi", "-p", "Hand it on"]);
  const { changes } = await json(machine, ["why", "inner/made.txt:1"]);
  expect(changes).toMatchObject([
    { calls: [label("echo made")], prompts: [label("Hand it on"), label("Make the file")] },
  ]);
  const lineage = await json(machine, ["trace", changes[0].prompts[0].id.split(":")[0]]);
  expect(lineage.descendants).toMatchObject([{ relation: "delegate" }]);
  expect(kindsOf(await json(machine, ["graph"]))).toEqual(expect.arrayContaining(["call > session", "call > file"]));
});

test("reads sessions from before Belay, where only a call's arguments can tell", async () => {
  const machine = useMachine();
  writeFiles(machine.project, { "f.js": "\ufeffone\r\ntwo\r\nmine\r\n" });
  const failed = said.result("c3", "edit", "no");
  failed.message.isError = true;
  writeSession(machine, "s", [
    ...[
      said.user("Start"),
      said.call("c1", "write", { path: "f.js", content: "one\n" }),
      said.result("c1", "write", "ok"),
    ],
    ...[
      said.user("Go on"),
      said.call("c1", "edit", { path: "f.js", oldText: "one", newText: "one\ntwo" }),
      said.result("c1", "edit", "ok"),
    ],
    ...[said.call("c3", "edit", { path: "f.js", oldText: "x", newText: "mine" }), failed],
  ]);
  const [one, two, mine, past] = await Promise.all([1, 2, 3, 4].map((line) => machine.belay(["why", `f.js:${line}`])));
  expect(one.stdout).toMatch(/Call .*\[s:2:3\]\n {2}Prompt +Start/);
  expect(two.stdout).toMatch(/Call .*\[s:5:6\]\n {2}Prompt +Go on/);
  expect([mine.code, past.code, past.stderr]).toEqual([1, 2, "belay: f.js has no line 4: it has 3.\n"]);
});

test("a line is followed across any lines that were added around it", async () => {
  const property = fc.property(fc.array(fc.boolean(), { minLength: 1, maxLength: 30 }), (isOld) => {
    const lines = isOld.map((_, index) => `line ${index}`);
    const old = lines.filter((_, index) => isOld[index]);
    const found = lines.map((_, index) => follow({ lines, index }, old.join("\n"))?.index ?? -1);
    expect(found).toEqual(lines.map((line) => old.indexOf(line)));
  });
  await fc.assert(property);
});
