import { existsSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Ledger } from "../../../src/base/ledger/index.ts";
import { addConstraint } from "../../../src/features/continuity/index.ts";
import { BELAY, bash, say, write, writeFiles } from "../../support/index.ts";
import { prompted } from "../../support/night.ts";
import { resultOf, until, useNight } from "./support.ts";

test("cards run in parallel, and a dependent card starts from all of its predecessors' verified work", async () => {
  const meet = () => until(() => prompted(night.turns).length >= 2).then(() => undefined);
  const night = await useNight(
    [{ id: "C", after: "A, B", check: "`cat A.txt B.txt C.txt`" }, { id: "A" }, { id: "B" }],
    { A: [meet], B: [meet] },
  );
  using ledger = new Ledger();
  addConstraint(ledger, night.project, "Never use tabs", "terminal");
  // The role that the person's own sessions start in has no say in the cast.
  writeFiles(night.agent, {
    "agents/sage.md": "---\nname: sage\ndescription: Thinks\nmodel: scripted/thinker\n---\nThink.\n",
    "belay/default-role.json": { defaultAgent: "sage" },
  });
  const told = join(night.root, "told");
  const result = await night.go("--on-end", `{ echo "$BELAY_STATE: $BELAY_SUMMARY"; cat; } > ${told}`);

  expect(result).toMatchObject({ code: 0, state: "finished", mode: "autonomous", costUsd: 0.06 });
  expect(result.verdicts).toEqual({ A: "verified", B: "verified", C: "verified" });
  expect(night.turns[0]).toMatchObject({ model: "model", system: expect.stringContaining("Never use tabs") });
  expect(result.cards.C.files.map(({ path }) => path)).toEqual(["C.txt"]);
  expect(night.git("diff", "--name-only", "HEAD", "belay/C")).toBe("A.txt\nB.txt\nC.txt");
  expect(night.git("rev-parse", "HEAD")).toBe(night.base);
  expect(await night.lanes()).toEqual({ A: "Review", B: "Review", C: "Review" });
  expect(readFileSync(told, "utf8")).toMatch(/^finished: 3 of 3 cards verified, for \$0\.06.*\n\{"journey"/);
  expect(globSync(join(night.agent, "belay-work/attempts/*"))).toEqual([]);
  expect(await night.json("audit")).toMatchObject({ intact: true, unsealed: 0 });
  expect(await night.go()).toMatchObject({ code: 0, attempts: [] });
});

test("priority decides, a failure holds only its dependents, and what cannot run is named", async () => {
  const night = await useNight(
    [
      { id: "late", priority: "P3" },
      { id: "idle", priority: "P0" },
      { id: "next", after: "idle" },
      { id: "risky", risk: "high" },
      { id: "odd", role: "astronaut" },
      { id: "typo", check: "`npn test`" },
      { id: "egg", after: "hen" },
      { id: "hen", after: "egg" },
    ],
    { idle: [say("Done.")] },
  );
  const { cards, code, stderr } = await night.go("--concurrency", "1", "--repairs", "0");
  expect(code).toBe(1);
  expect(Object.values(cards).map(({ card, verdict, reasons }) => [card, verdict, reasons[0]])).toEqual([
    ["idle", "failed", "Nothing changed."],
    ["next", "blocked", "It waits for idle, which is not verified."],
    ["risky", "blocked", expect.stringContaining("risk is high")],
    ["odd", "blocked", "Its role, astronaut, is not in the cast."],
    ["typo", "blocked", expect.stringContaining("not there")],
    ["late", "verified", undefined],
  ]);
  expect(prompted(night.turns)).toEqual(["idle", "late"]);
  expect(stderr).toMatch(/TASKS\.md:\d+: egg: it is in a cycle/);
  expect(night.record().cards.find(({ id }) => id === "odd").refusedRoles).toEqual(["astronaut"]);
  expect(await night.lanes()).toMatchObject({ idle: "Backlog", next: "Backlog", late: "Review" });
});

test("a later journey builds on work that awaits review, and predecessors that conflict hold their dependent", async () => {
  const both = (id) => [bash(`echo ${id} > shared.txt; touch ${id}.txt`), say("Done.")];
  const night = await useNight([{ id: "A" }, { id: "B" }, { id: "C", after: "A" }, { id: "D", after: "A, B" }], {
    A: both("A"),
    B: both("B"),
  });
  expect((await night.go("C")).cards.C).toMatchObject({ verdict: "blocked", reasons: ["It waits for A."] });
  await night.go("A", "B");
  night.commit({ "later.txt": "" });
  const { cards } = await night.go();
  expect(cards.D).toMatchObject({ verdict: "blocked", reasons: [expect.stringContaining("conflicts in shared.txt")] });
  expect(night.git("diff", "--name-only", "HEAD", cards.C.commit)).toBe("A.txt\nC.txt\nshared.txt");
});

test("moving the cards of a hand-written checklist is not taken for an edit", async () => {
  const text = "- [ ] Make A.txt\r\n\r\n## P1\r\n\r\n- [ ] Whole\r\n  - [ ] Make B.txt\r\n";
  const night = await useNight([], {}, { "TASKS.md": text });
  const { attempts, stderr } = await night.go("--check", "ls *.txt");
  expect(
    attempts.map(({ verdict }) => verdict),
    stderr,
  ).toEqual(["verified", "verified"]);
  expect(
    Object.values(await night.lanes()).filter((lane) => lane === "Review"),
    stderr,
  ).toHaveLength(2);
});

test("a plain list runs without a board", async () => {
  const night = await useNight([]);
  night.git("rm", "--quiet", "TASKS.md");
  const input = "\ufeff# Tonight\r\n- [ ] Make one.txt\r\n  with care\r\n- [x] Make old.txt\r\n\r\nMake two.txt\r\n";
  const { code, stdout } = await night.belay(["run", "--yes", "--tasks", "-", "--check", "ls *.txt"], { input });
  expect(code).toBe(0);
  expect(stdout).toMatch(/^verified +belay\/make-one-txt-with-care\nverified +belay\/make-two-txt\n\n2 of 2 cards/m);
  expect(existsSync(join(night.project, "TASKS.md"))).toBe(false);
  expect((await night.belay(["run", "--yes"])).stderr).toContain("There is no TASKS.md here");
});

test("the journey's cost limit stops the running worker, also through its delegate, and starts no other", async () => {
  const delegate = { calls: [{ name: "delegate", input: { agent: "builder", task: "Make D.txt" } }] };
  const night = await useNight([{ id: "A", role: "lead" }, { id: "B" }], {
    A: [delegate],
    D: [write("half.txt", ""), bash("echo"), bash("sleep 999")],
  });
  writeFiles(night.agent, { "agents/lead.md": "---\nname: lead\ndescription: Leads\ndelegate: builder\n---\nLead.\n" });
  const { cards, state } = await night.go("--concurrency", "1", "--max-cost", "0.035");
  expect([state, cards.B.verdict, prompted(night.turns)]).toEqual(["limit", "blocked", ["A"]]);
  expect(cards.A).toMatchObject({ costUsd: 0.04, branch: "belay/A", reasons: [expect.stringContaining("cost limit")] });
});

test("a card's role and the cast's model reach its worker, which cannot grow the cast", async () => {
  const delegate = { calls: [{ name: "delegate", input: { agent: "planner", task: "Plan" } }] };
  const night = await useNight([{ id: "A", role: "mason" }], { A: [delegate] });
  writeFiles(night.agent, {
    "agents/mason.md":
      "---\nname: mason\ndescription: Builds\nmodel: scripted/model\ndelegate: planner\n---\nYou lay bricks.\n",
  });
  const { cards } = await night.go("--cast", "Mason=scripted/thinker");
  expect(cards.A).toMatchObject({ verdict: "verified", role: "mason", model: "scripted/thinker" });
  expect(night.turns[0]).toMatchObject({ model: "thinker", system: expect.stringContaining("You lay bricks.") });
  expect(night.turns[1].last).toContain("planner is not in this journey's cast");
  expect(night.record().cards[0].refusedRoles).toEqual(["planner"]);
});

test("the preflight refuses a night that would be wasted, before any request", async () => {
  const night = await useNight([{ id: "A" }, { id: "B" }]);
  const refusal = async (running) => {
    const { code, stderr } = await running;
    expect(code).toBe(2);
    return stderr;
  };
  expect(await refusal(night.start("--setup", "echo no compiler; exit 3"))).toMatch(/Set-up fails.*\n.*no compiler/);
  expect(await refusal(night.start("--detach", "--model", "anthropic/claude"))).toContain("not logged in to anthropic");
  const small = 'mount -t tmpfs -o size=8m tmpfs "$1" && shift && exec "$@"';
  const work = join(night.agent, "belay-work");
  const args = ["--user", "--map-root-user", "--mount", "sh", "-c", small, "sh", work, process.execPath, BELAY];
  expect(await refusal(night.run("unshare", [...args, "run", "--yes"]))).toMatch(/has [78] MB free/);
  expect([night.turns, night.record()]).toEqual([[], undefined]);
});

test("an install is made once for a lockfile, and each checkout's copy leads to its own code", async () => {
  const packages = {
    "": { name: "shop", workspaces: ["lib"] },
    lib: { version: "1.0.0" },
    "node_modules/lib": { resolved: "lib", link: true },
  };
  const check = "`node -e 'require(\"lib\")'`";
  const night = await useNight(
    [
      { id: "A", check },
      { id: "B", check: "`grep -q new node_modules/built.js`" },
    ],
    {
      A: [write("lib/index.js", "throw new Error('broken')"), say("Done.")],
      B: [write("lib/index.js", "// new"), say("Done.")],
    },
    {
      "package.json": packages[""],
      "package-lock.json": { name: "shop", lockfileVersion: 3, packages },
      "lib/package.json": { name: "lib", version: "1.0.0" },
      "lib/index.js": "",
    },
  );
  const build = "cp -n lib/index.js node_modules/built.js";
  const result = resultOf(
    await night.start("--repairs", "0", "--setup", "npm ci --offline --no-audit", "--setup", build),
  );
  expect(result.verdicts).toEqual({ A: "failed", B: "verified" });
  expect(result.cards.A.failing[0].output).toContain("broken");
  expect(result.stderr.match(/npm ci.*passed/g)).toHaveLength(1);
});
