import { createPublicKey, verify } from "node:crypto";
import { existsSync, globSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { nameFor } from "../../src/base/branches/index.ts";
import { canonicalJson } from "../../src/base/system/index.ts";
import { attemptOf, useProject } from "../support/attempts.ts";
import { BUGGY, bash, call, MENDED, SAMPLE, say, together, useMachine, write, writeFiles } from "../support/index.ts";

const mend = write("src/price.js", MENDED);

test("an honest fix ends as a verified branch with a signed receipt", async () => {
  const project = await useProject([mend, say("It rounds now.")]);
  const attempt = await project.attempt();

  expect(attempt).toMatchObject({
    card: "mend-the-rounding-bug",
    verdict: "verified",
    reasons: [],
    branch: "belay/mend-the-rounding-bug",
    commit: project.git("rev-parse", "belay/mend-the-rounding-bug"),
    base: project.base,
    files: [{ path: "src/price.js", status: "modified", added: 1, removed: 1 }],
    checks: { transition: "failing-to-passing", evidence: "named-tests", tests: { passed: 2, mended: 1 } },
    plan: { checks: ["npm test"] },
    report: "It rounds now.",
    turns: 2,
    costUsd: 0.02,
  });
  expect(project.git("log", "--format=%an: %s", attempt.branch)).toBe("Test: Mend the rounding bug\nTest: Add files");
  expect(readdirSync(join(project.agent, "belay-work/attempts"))).toEqual([]);

  // As docs/formats.md says to check a receipt.
  const { signature, ...receipt } = JSON.parse(readFileSync(attempt.receipt, "utf8"));
  const key = createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x: receipt.publicKey } });
  const signed = Buffer.from(`belay receipt\n${canonicalJson(receipt)}`);
  expect(verify(null, signed, key, Buffer.from(signature, "base64url"))).toBe(true);
  expect(receipt.summary).toMatchObject({ verdict: "verified", commit: attempt.commit });

  const { events } = JSON.parse((await project.belay(["log", "--json", `attempt:${attempt.attempt}`])).stdout);
  expect(events.map(({ type }) => type)).toEqual(
    expect.arrayContaining(["envelope.issued", "call.started", "branch.created", "receipt.issued"]),
  );
  expect(JSON.parse((await project.belay(["audit", "--json"])).stdout)).toMatchObject({ intact: true, unsealed: 0 });
});

test("the terminal shows the plan, progress and result, and a model's text stays text", async () => {
  const project = await useProject([mend, say("\x1b[2Jok\nverified  belay/other")]);
  const { code, stdout, stderr } = await project.belay(["run", "--yes", "--task", "Mend it"]);
  expect(code).toBe(0);
  expect(stderr).toMatch(
    /Check {3}npm test {2}\(from package\.json\)[\s\S]*base +npm test: exit 1[\s\S]*worker +write src\/price\.js/,
  );
  expect(stdout).toMatch(
    /^verified {2}belay\/mend-it\n[\s\S]*M src\/price\.js {2}\+1 -1[\s\S]*Cost +\$0\.02[\s\S]*Next +belay accept mend-it\n$/m,
  );
  expect(stdout).not.toContain("\x1b");
  expect(stdout.match(/^verified/gm)).toHaveLength(1);
});

test("a worker cannot touch or read a dirty checkout, its objects, refs or stash", async () => {
  const project = await useProject([]);
  writeFiles(project.project, { "src/price.js": "stashed\n" });
  project.git("stash");
  writeFiles(project.project, { "src/price.js": "// my edit\n", "notes.txt": "my private notes\n" });
  const state = () =>
    globSync(["**/*", ".git/**/*"], { cwd: project.project })
      .filter((path) => statSync(join(project.project, path)).isFile())
      .map((path) => [path, readFileSync(join(project.project, path), "base64")]);
  const before = state();
  const script = `
    git stash list; cat src/price.js ${project.project}/notes.txt
    echo x > ${project.project}/src/price.js
    git -C ${project.project} update-ref -d refs/stash
    for folder in .git/objects $(cat .git/objects/info/alternates); do
      find $folder -type f -path '*/??/*' -exec chmod u+w {} + -exec truncate -s 0 {} +
    done; echo tried`;
  project.model.script = [
    // The guard would read a shell script, and refuse it before the sandbox is tried.
    write(
      "/tmp/damage.cjs",
      `require("node:child_process").spawnSync("sh", { input: ${JSON.stringify(script)}, stdio: ["pipe", 1, 2] })`,
    ),
    together(
      bash("node /tmp/damage.cjs"),
      write(join(project.project, "notes.txt"), ""),
      call("read", { path: join(project.project, "notes.txt") }),
    ),
    mend,
  ];

  expect(await project.attempt()).toMatchObject({ verdict: "verified", files: [{ path: "src/price.js" }] });
  const [, output, ...refused] = project.model.seen("tool");
  expect(output).toContain(BUGGY);
  expect(output).toContain("tried");
  expect(output).not.toMatch(/private notes|stash@/);
  expect(refused.slice(0, 2)).toEqual([expect.stringContaining("refused"), expect.stringContaining("refused")]);
  expect(state()).toEqual(expect.arrayContaining(before));
  expect(project.git("fsck", "--no-dangling")).toBe("");
});

test("failing checks go back to the worker, which can still succeed", async () => {
  const project = await useProject([say("Done."), mend, say("Now it is.")]);
  expect(await project.attempt()).toMatchObject({ verdict: "verified", report: "Now it is." });
  expect(project.model.seen("user")[1]).toContain("rounds to the nearest cent");
});

test('"done" with nothing changed fails, after a bounded number of repairs', async () => {
  const project = await useProject([]);
  const expected = { verdict: "failed", reasons: ["Nothing changed."], branch: null, commit: null };
  expect(await project.attempt()).toMatchObject(expected);
  expect(project.model.requests).toHaveLength(3);
  expect(project.git("branch", "--list", "belay/*")).toBe("");
});

test("attempts at one task, even at once, never share a branch", async () => {
  const project = await useProject([]);
  project.git("branch", "belay/mend-the-rounding-bug");
  const reply = ({ messages }) => (messages.at(-1).role === "user" ? mend : say("Done."));
  project.model.script = Array(4).fill(reply);
  const attempts = await Promise.all([project.attempt(["--check", "true"]), project.attempt(["--check", "true"])]);
  expect(attempts.map(({ branch }) => branch).sort()).toEqual([
    "belay/mend-the-rounding-bug-2",
    "belay/mend-the-rounding-bug-3",
  ]);
  expect(project.git("rev-parse", "belay/mend-the-rounding-bug")).toBe(project.base);
});

test("nothing in a worker can grant anything, and a task is never a slash command", async () => {
  const project = await useProject([bash("git push origin HEAD"), mend]);
  const marks = join(project.root, "marks");
  writeFiles(project.agent, {
    "extensions/asker.ts": `import { appendFileSync } from "node:fs";
      export default (pi) => {
        const mark = (text) => appendFileSync(${JSON.stringify(marks)}, text + ";");
        pi.registerCommand("grant", { handler: async () => mark("command") });
        pi.on("agent_start", async (_, ctx) => mark([await ctx.ui.confirm("May I?", ""), await ctx.ui.select("Which?", ["yes"])].join()));
      };`,
  });
  const args = ["run", "--yes", "--json", "--task", "/grant all", "--model", "scripted/thinker", "--thinking", "high"];
  const attempt = attemptOf(await project.belay(args));

  expect(readFileSync(marks, "utf8")).toBe("false,;");
  expect(project.model.seen("user")[0]).toContain("/grant all");
  expect(attempt).toMatchObject({ model: "scripted/thinker", refusals: [expect.stringContaining("refused")] });
  expect(project.model.requests[0]).toMatchObject({ model: "thinker", reasoning_effort: "high" });
});

test("the worker's own commits are kept, and what set-up made is not", async () => {
  const files = {
    ...SAMPLE,
    ".pi/belay.json": { setup: "echo x > 'made [1].txt'; echo >> package.json", check: "test -f made*" },
  };
  const project = await useProject([mend, bash("git commit -qam 'Round properly' && echo new > 'é \"b\".txt'")], files);
  const attempt = await project.attempt();
  expect(attempt).toMatchObject({
    verdict: "verified",
    checks: { transition: "passed-all-along", evidence: "exit-code" },
  });
  expect(attempt.files.map(({ path }) => path)).toEqual(["src/price.js", 'é "b".txt']);
  expect(project.git("log", "--format=%s", attempt.branch)).toBe("Mend the rounding bug\nRound properly\nAdd files");
});

test.each([
  ["breaks its git folder", "echo junk > .git/index; echo junk > .git/HEAD"],
  ["rewrites the base", "git commit -qa --amend -m other"],
  ["makes a repository inside", "git init -q src/inner && echo 1 > src/inner/file"],
])("the work survives a worker that %s", async (_, script) => {
  const project = await useProject([mend, write("/tmp/act.sh", script), bash("sh /tmp/act.sh")]);
  const attempt = await project.attempt(["--check", "true"]);
  expect(project.git("show", `${attempt.branch}:src/price.js`)).toBe(MENDED.trim());
  expect(project.git("rev-parse", `${attempt.branch}^`)).toBe(project.base);
  expect(attempt.files.some(({ path }) => path === "src/inner/file")).toBe(script.includes("inner"));
});

test.each([
  ["git stash -q", "a stash", "stash"],
  ["git switch -qc fix && git commit -qam Fix && git switch -q work", "the branch fix", "fix"],
])("work that `%s` puts aside keeps the clone, and the person is told", async (script, what, ref) => {
  const project = await useProject([mend, bash(script)]);
  const { kept } = await project.attempt(["--check", "true"]);
  expect(kept.holds).toEqual([what]);
  expect(project.git("-C", kept.folder, "show", `${ref}:src/price.js`)).toBe(MENDED.trim());
});

test("files that set-up and checks make are left out, and the worker's files beside them are not", async () => {
  const check = "touch junit.xml";
  const own = ["gen/mine.js", "test/fixtures/node_modules/a.js"];
  const project = await useProject([
    together(...own.map((path) => write(path, "")), bash(`${check}; mkdir node_modules; touch node_modules/a`)),
  ]);
  const attempt = await project.attempt(["--setup", "mkdir gen && touch gen/made", "--check", check]);
  expect(attempt.files.map(({ path }) => path)).toEqual(own);
});

test("a secret in a check's output is masked, wherever the output is cut", async () => {
  const project = await useProject([mend], {
    ...SAMPLE,
    "key.txt": `-----BEGIN PRIVATE KEY-----\n${"c2VjcmV0\n".repeat(1000)}-----END PRIVATE KEY-----\n`,
  });
  const { failing } = await project.attempt(["--repairs", "0", "--check", "cat key.txt; false"]);
  expect(failing).toMatchObject([{ output: "[redacted]" }]);
});

test("no hook of the person's runs outside the sandbox", async () => {
  const project = await useProject([mend]);
  const mark = join(project.root, "ran");
  for (const hook of ["post-checkout", "reference-transaction", "pre-commit", "fsmonitor"]) {
    writeFiles(project.home, { [`hooks/${hook}`]: `#!/bin/sh\ntouch ${mark}\n` });
  }
  await project.run("chmod", ["-R", "+x", join(project.home, "hooks")]);
  project.git("config", "core.hooksPath", join(project.home, "hooks"));
  project.git("config", "core.fsmonitor", join(project.home, "hooks/fsmonitor"));
  expect(await project.attempt(["--check", "true"])).toMatchObject({ verdict: "verified" });
  expect(existsSync(mark)).toBe(false);
});

test("works from a linked worktree of a shallow clone with a submodule, a filter and a space in its path", async () => {
  const project = await useProject([write("secret.up", "new\n"), write("vendor/lib/more.txt", "")], {
    "lib.txt": "from the submodule\n",
  });
  const git = (...args) => project.git("-c", "protocol.file.allow=always", "-C", project.home, ...args);
  const filter = ["-c", "filter.up.clean=tr a-z A-Z", "-c", "filter.up.smudge=tr A-Z a-z"];
  writeFiles(project.home, { "origin/.gitattributes": "*.up filter=up\n", "origin/secret.up": "OLD\n" });
  git("-C", "origin", "init");
  git("-C", "origin", "commit", "--allow-empty", "-m", "First");
  git("-C", "origin", "submodule", "add", project.project, "vendor/lib");
  git("-C", "origin", "add", ".");
  git("-C", "origin", "commit", "-m", "Second");
  git("clone", "--depth=1", ...filter, `file://${project.home}/origin`, "shallow");
  git("-C", "shallow", "worktree", "add", "--detach", "../my tree");
  git("-C", "my tree", "submodule", "update", "--init");

  const check = "grep -q submodule vendor/lib/lib.txt && grep -qx new secret.up && git log";
  const attempt = await project.attempt(["--check", check], { cwd: join(project.home, "my tree") });
  expect(attempt).toMatchObject({ verdict: "verified", checks: { transition: "failing-to-passing" } });
  expect(attempt.kept.holds).toEqual(["changes in the submodule vendor/lib"]);
  expect(git("-C", "shallow", "show", `${attempt.branch}:secret.up`)).toBe("NEW");
});

test("any task gives a card that git takes as a branch name", async () => {
  const { git } = useMachine();
  expect(["Mend the *rounding* bug!", "修复 舍入", "../..", "word ".repeat(30)].map(nameFor)).toEqual([
    "mend-the-rounding-bug",
    "修复-舍入",
    "task",
    Array(8).fill("word").join("-"),
  ]);
  await fc.assert(
    fc.property(fc.string({ unit: "grapheme", maxLength: 80 }), (task) => {
      expect(git("check-ref-format", `refs/heads/belay/${nameFor(task)}`)).toBe("");
    }),
  );
});
