import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readBoard } from "../../src/features/board/index.ts";
import { byTask } from "../support/by-task.ts";
import { bash, say, useMachine, useModel, write, writeFiles } from "../support/index.ts";

const card = (id, check, ...fields) =>
  `- [ ] Task ${id}. <!-- id: ${id} -->\n${[`check: \`${check}\``, ...fields].map((field) => `  - ${field}\n`).join("")}`;

/** Runs a night on these cards. `replies` are by card. */
async function useNight(cards, replies, flags = []) {
  const machine = useMachine();
  const script = (each) =>
    byTask(Object.fromEntries(Object.entries(each).map(([id, steps]) => [`Task ${id}.`, steps])));
  const model = await useModel(machine, script(replies));
  const base = machine.commit({ "TASKS.md": `## Backlog\n${cards.join("")}`, "shared.txt": "old\n" });
  const json = async (...args) => {
    const { code, stdout, stderr } = await machine.belay([...args, "--json"]);
    expect(stdout, stderr).not.toBe("");
    return { code, stderr, ...JSON.parse(stdout) };
  };
  const { attempts } = await json("run", "--yes", ...flags);
  const read = (name) => readFileSync(join(machine.project, name), "utf8");
  return {
    ...{ ...machine, model, base, json, read, script },
    attempt: (id) => attempts.find((each) => each.card === id),
    lane: (id) => readBoard(machine.project).cards.find((each) => each.id === id).lane,
    accept: async (...args) => (await json("accept", "--yes", ...args)).cards,
    /** All that a refused accept must leave as it was. */
    state: () => [
      machine.git("for-each-ref"),
      machine.git("status", "--porcelain"),
      machine.git("diff"),
      read("TASKS.md"),
    ],
  };
}

test("a night's report, and accepting a chain, a conflict and a merge that fails", async () => {
  const night = await useNight(
    [
      card("a", "grep -q one shared.txt"),
      card("b", "test -f b.txt && grep -q one shared.txt", "after: a"),
      card("c", "grep -q two shared.txt"),
      card("d", "test -f d.txt && grep -q old shared.txt"),
      card("e", "test -f e.txt"),
    ],
    {
      a: [write("shared.txt", "one\n")],
      b: [write("b.txt", "b\n"), bash("npm publish")],
      c: [write("shared.txt", "two\n")],
      d: [write("d.txt", "d\n")],
      e: [say("Done!")],
    },
  );
  const report = await night.json("report");
  expect(report).toMatchObject({ state: "finished", mode: "autonomous" });
  const reported = Object.fromEntries(report.cards.map((each) => [each.id, each]));
  expect(reported.a).toMatchObject({ verdict: "verified", diff: { files: 1, added: 1, removed: 1 }, costUsd: 0.02 });
  expect(reported.b.denials).toMatchObject([
    { summary: "npm publish", cite: expect.stringMatching(/^session:.*#\d+$/) },
  ]);
  expect(reported.e).toMatchObject({ verdict: "failed", branch: null });
  expect(report.cards.every(({ cite }) => existsSync(cite))).toBe(true);
  expect(report.conflicts).toEqual([{ card: "a", with: "c", isTarget: false, files: ["shared.txt"] }]);
  expect((await night.belay(["report"])).stdout).toMatch(/Denied bash npm publish.*Conflicts: a and c in shared.txt/s);
  expect((await night.belay(["report", "b"])).stdout).toContain("belay retry b --grant");
  expect((await night.belay(["report", "--markdown"])).stdout).toContain(`\`${night.attempt("a").attempt}.json\``);

  const before = night.state();
  expect(await night.belay(["accept", "a"])).toMatchObject({ code: 2, stderr: expect.stringContaining("--yes") });
  expect(await night.accept("b")).toMatchObject([
    { outcome: "refused", reason: expect.stringContaining("builds on a") },
  ]);
  expect(await night.accept("e", "--reviewed")).toMatchObject([{ outcome: "refused" }]);
  expect(night.state()).toEqual(before);

  expect(await night.accept("b", "a")).toMatchObject([
    { card: "a", outcome: "accepted", recheck: null },
    { card: "b", outcome: "accepted", recheck: null },
  ]);
  expect(night.git("rev-parse", "HEAD")).toBe(night.attempt("b").commit);
  expect(["a", "b", "c"].map(night.lane)).toEqual(["Done", "Done", "Review"]);
  expect((await night.json("report")).conflicts).toMatchObject([{ card: "c", with: "main", isTarget: true }]);

  expect((await night.belay(["report"])).stdout).toContain("Next: belay accept | belay retry c |");
  expect((await night.json("retry", "--yes", "--repairs", "0")).attempts).toMatchObject([{ card: "e" }]);

  const merged = night.state();
  const rest = await night.json("accept", "--yes");
  expect(rest.code).toBe(1);
  expect(rest.cards.toSorted((x, y) => x.card.localeCompare(y.card))).toMatchObject([
    { card: "c", outcome: "conflict", conflicts: ["shared.txt"] },
    { card: "d", outcome: "refused", recheck: { verdict: "failed" } },
  ]);
  expect(night.state()).toEqual(merged);

  expect(await night.json("status")).toMatchObject({
    git: { branch: "main", changed: 1 },
    board: { lanes: { Done: 2 } },
    journeys: [{ state: "finished", cards: { failed: 1 } }],
    workers: [],
  });
  expect((await night.belay(["audit"])).code).toBe(0);
}, 300_000);

test("accept takes only what the receipt vouches for, loses no file, and pushes on a separate yes", async () => {
  const night = await useNight([card("a", "test -f a.txt", "scope: a.txt")], { a: [write("a.txt", "a\n")] });
  const { git, project } = night;
  const { receipt, commit, branch } = night.attempt("a");
  const signed = readFileSync(receipt, "utf8");
  writeFileSync(receipt, signed.replaceAll(commit, night.base));
  expect(await night.belay(["accept", "a", "--yes"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("was changed"),
  });
  expect((await night.json("report")).cards).toMatchObject([{ verdict: "unproven", commit: null }]);
  writeFileSync(receipt, signed);

  await night.json("board", "edit", "a", "--stop", "early");
  expect(await night.accept("a")).toMatchObject([{ reason: expect.stringContaining("edited after") }]);
  await night.json("board", "edit", "a", "--stop", "");

  writeFiles(project, { "a.txt": "mine\n" });
  expect(await night.accept("a")).toMatchObject([{ outcome: "refused", reason: expect.stringContaining("a.txt") }]);
  expect([night.read("a.txt"), git("rev-parse", "HEAD"), night.lane("a")]).toEqual(["mine\n", night.base, "Review"]);

  git("mv", "shared.txt", "moved.txt");
  git("commit", "-qm", "Move on");
  git("clean", "-qf", "a.txt");
  writeFiles(project, { "moved.txt": "uncommitted\n" });
  const moved = git("rev-parse", "HEAD");
  git("branch", "-f", branch, git("commit-tree", `${commit}^{tree}`, "-p", commit, "-m", "Not verified"));
  const remote = join(night.root, "remote.git");
  git("clone", "-q", "--bare", "--single-branch", project, remote);
  git("remote", "add", "origin", remote);
  const remoteAt = (ref) => git("--git-dir", remote, "rev-parse", ref);

  await night.json("push", "a", "--yes");
  expect(remoteAt(branch)).toBe(commit);
  const [result] = await night.accept("a");
  expect(result).toMatchObject({ outcome: "accepted", recheck: { verdict: "verified" } });
  expect(git("log", "-1", "--format=%P")).toBe(`${moved} ${commit}`);
  expect(JSON.parse(readFileSync(result.recheck.receipt, "utf8")).summary.tree).toBe(git("rev-parse", "HEAD^{tree}"));
  expect([night.read("moved.txt"), night.lane("a")]).toEqual(["uncommitted\n", "Done"]);

  git("commit", "-qam", "Private");
  expect((await night.belay(["push", "a"])).code).toBe(2);
  expect(remoteAt("main")).toBe(moved);
  expect(await night.json("accept", "a", "--push", "--yes")).toMatchObject({ code: 0, push: { outcome: "pushed" } });
  expect(remoteAt("main")).toBe(result.merged);
}, 300_000);

test("a retry carries the note and the grant, and shows live; a doubt needs --reviewed", async () => {
  const upload = bash("git push origin HEAD; true");
  const night = await useNight([card("a", "test -f a.txt", "scope: a.txt")], { a: [upload] }, ["--repairs", "0"]);
  const [denied] = (await night.json("report")).cards[0].denials;
  let live = {};
  const look = async () => {
    live = { status: await night.json("status"), view: night.read("board.md"), accept: await night.accept("a") };
    return bash("touch a.txt outside.txt");
  };
  night.model.script = night.script({ a: [upload, look] });
  const retried = await night.json("retry", "--note", "Make the file", "--grant", "--yes");
  expect(retried.attempts).toMatchObject([{ card: "a", verdict: "needs-review" }]);
  expect(retried.stderr).toContain(denied.grantable[0]);
  expect(night.model.seen("user")[0]).toContain("Make the file");
  expect((await night.json("report")).cards[0].denials).toEqual([]);
  expect(live.status.workers).toMatchObject([{ card: "a", liveness: "working" }]);
  expect(live.view).toMatch(/## In progress\n\n- \[ \] \*\*a\*\*.*<br>/);
  expect(live.accept).toMatchObject([{ outcome: "refused" }]);

  expect(await night.accept("a")).toMatchObject([
    { outcome: "refused", reason: expect.stringContaining("--reviewed") },
  ]);
  expect(await night.accept("a", "--reviewed")).toMatchObject([{ outcome: "accepted" }]);
  expect((await night.json("report", "--list")).journeys).toHaveLength(2);
}, 300_000);

test("work that was squashed into the branch is completed, and what builds on it can follow", async () => {
  const night = await useNight([card("a", "test -f a.txt"), card("b", "cat a.txt b.txt", "after: a")], {
    a: [write("a.txt", "a\n")],
    b: [write("b.txt", "b\n")],
  });
  night.git("merge", "--squash", "belay/a");
  night.git("commit", "-qm", "Squashed");
  expect(await night.accept()).toMatchObject([
    { card: "a", outcome: "accepted", merged: night.git("rev-parse", "HEAD^") },
    { card: "b", outcome: "accepted", recheck: { verdict: "verified" } },
  ]);
  expect(["a", "b"].map(night.lane)).toEqual(["Done", "Done"]);

  night.git("branch", "-D", "belay/a");
  expect((await night.json("report")).cards).toMatchObject([{ branch: null }, { branch: "belay/b" }]);
  const { stdout } = await night.belay(["report", "a"]);
  expect(stdout).toContain(`Branch    deleted: git diff ${night.base.slice(0, 10)} `);
}, 300_000);

test("an accept that is taken back with git counts no more, and one that is only rebased still does", async () => {
  const night = await useNight([card("a", "test -f a.txt")], { a: [write("a.txt", "a\n")] });
  const accepted = async () => (await night.json("report")).cards[0].accepted;
  const { stdout } = await night.belay(["accept", "--yes"]);
  night.git(...stdout.match(/To take that back: git (.*)/)[1].split(" "));
  expect(night.git("rev-parse", "HEAD")).toBe(night.base);
  expect(await accepted()).toBeNull();

  expect(await night.accept()).toMatchObject([{ card: "a", outcome: "accepted", before: night.base }]);
  night.git("commit", "--amend", "--message", "In other words");
  expect(await accepted()).toMatchObject({ target: "main" });
  expect(await night.belay(["push", "--yes"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no longer in main"),
  });
});

test("each merge's run of the checks is the next one's base", async () => {
  const ids = ["a", "b", "c"];
  const night = await useNight(
    ids.map((id) => card(id, "ls")),
    Object.fromEntries(ids.map((id) => [id, [write(`${id}.txt`, "")]])),
  );
  const { cards, stderr } = await night.json("accept", "--yes");
  expect(cards.map(({ outcome }) => outcome)).toEqual(["accepted", "accepted", "accepted"]);
  expect(stderr.match(/\b(base|verify)(?= .*ls: passed)/g)).toEqual(["base", "verify", "verify"]);
});
