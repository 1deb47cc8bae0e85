// What one command does to the next, in one call and across calls.
import { appendFileSync, copyFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { useMachine, writeFiles } from "../../support/index.ts";
import { furnish, guardIn, shareProject } from "./project.ts";

const lines = (text) => text.trim().split(/\n\s*/);
const overwrite = (path) => ["write", { path, content: "" }];

function setUp() {
  const machine = furnish(useMachine());
  const at = (name) => join(machine.project, name);
  return { machine, at, guard: guardIn(machine), write: (files) => () => writeFiles(machine.project, files) };
}

const DISCARDS_AFTER_GIT = lines(`
  git restore --staged src/staged.js && git restore src/staged.js
  git reset; git checkout -- src/staged.js
  git reset HEAD src/staged.js && git checkout src/staged.js
  git add notes.txt; git rm -f notes.txt
  git add drafts && git checkout HEAD -- drafts
  git add -f data && git rm -rf data
  git rm --cached src/edited.js; git clean -f src
  git add -A && git reset --hard
  git checkout -b t; git add -A; git commit -m x; git checkout main; git branch -D t
  git switch -c t && git add notes.txt && git commit -m x && git switch - && git branch -f t main
  git stash; git reset --hard
  git stash || git reset --hard
  true || git stash && git reset --hard
  git stash push README.md && git reset --hard
  git stash && git clean -fd
  git stash && git stash pop && git reset --hard
  git -C /tmp/other stash && git reset --hard
  git mv src/edited.js x.js && git reset && git clean -f x.js
  git diff | patch -R -p1
  git diff -R | git apply
  git diff > /tmp/p && git apply -R /tmp/p
  git diff src > /tmp/p; patch -R -p1 < /tmp/p
  git archive HEAD | tar x
  git archive -o /tmp/a.zip HEAD src && unzip -o /tmp/a.zip`);

describe("in one call", () => {
  const machine = shareProject();

  test.each([
    ...DISCARDS_AFTER_GIT,
    ...lines(`
      git checkout -B unmerged
      git worktree add -B unmerged /tmp/w main
      git fetch . +main:unmerged
      git fetch -f origin main:refs/heads/unmerged
      git branch -m unmerged old && git branch -D old
      git stash -u && git checkout unmerged && git reset --hard main
      git stash && git checkout deleted.js && git reset --hard HEAD~1
      git stash pop && git checkout README.md
      git reset HEAD~1 && git clean -f CHANGELOG.md
      cp README.md /tmp/b; cp /tmp/b notes.txt
      cp notes.txt /tmp/b; echo x > /tmp/b; cp /tmp/b notes.txt`),
  ])("%s loses work", async (command) => {
    expect(await guardIn(machine).rule(command)).toBe("lose-work");
  });

  test.each(
    lines(`
      git stash && git reset --hard
      git stash -u >/dev/null && git reset --hard && git clean -fd && git stash pop
      git restore --staged src/staged.js && git restore src/app.js
      git add README.md && git checkout HEAD -- README.md drafts
      git add notes.txt && git commit -m x && git rm -f README.md drafts/none
      git commit -am x && git branch -D merged
      git checkout -B merged
      git fetch . main:unmerged; git fetch origin +main:refs/remotes/origin/main
      git diff | git apply -R --check
      git diff HEAD~1 -- README.md | git apply -R
      git show HEAD | git apply -R
      git archive HEAD | tar x -C /tmp
      git archive HEAD docs | tar x
      cp notes.txt /tmp/b; sed -i s/a/b/ notes.txt; cp /tmp/b notes.txt
      (echo top; cat notes.txt) > /tmp/t && cp /tmp/t notes.txt
      grep -v x notes.txt > t && cat t > notes.txt
      sort notes.txt | uniq > /tmp/t && cp /tmp/t notes.txt`),
  )("%s is allowed", async (command) => {
    expect(await guardIn(machine).rule(command)).toBe("allow");
  });

  test.each(["production", "release/1/x", "HEAD:refs/heads/live-eu"])("forcing %s is denied", async (name) => {
    const { rule } = guardIn(machine, { config: { git: { protectedBranches: ["live-*"] } } });
    expect(await rule(`git push -f origin ${name}`)).toBe("force-push");
    expect(await rule("git push -f origin feature")).toBe("push");
  });
});

test("chains lose nothing in a clean tree, or one with only the session's work", async () => {
  const machine = useMachine();
  machine.commit({ "src/staged.js": "", "src/edited.js": "", "README.md": "" });
  const guard = guardIn(machine);
  for (const command of DISCARDS_AFTER_GIT) expect(await guard.rule(command), command).toBe("allow");
  const files = { "notes.txt": "own", "src/edited.js": "own" };
  await guard.pretend("echo own | tee notes.txt src/edited.js", () => writeFiles(machine.project, files));
  for (const command of DISCARDS_AFTER_GIT) expect(await guard.rule(command), command).toBe("allow");
});

test("untracked work is lost by way of the index, a commit or a stash", async () => {
  const machine = useMachine();
  machine.commit({ a: "" });
  machine.git("branch", "base");
  writeFiles(machine.project, { "notes.txt": "mine" });
  const { rule } = guardIn(machine);
  for (const command of lines(`
    git add -A && git reset --hard
    git add . && git commit -m x && git reset --hard base
    git stash -u && git stash drop`))
    expect(await rule(command), command).toBe("lose-work");
  expect(await rule("git add -u && git reset --hard")).toBe("allow");
  expect(await rule("git add -A && git commit -m x && git reset --hard")).toBe("allow");
});

test("two branches are not each other's copy", async () => {
  const { machine, guard } = setUp();
  machine.git("branch", "twin", "unmerged");
  expect(await guard.rule("git branch -D twin")).toBe("allow");
  expect(await guard.rule("git branch -D twin; git branch -D unmerged")).toBe("lose-work");
});

describe("across calls", () => {
  test.each([
    ["git restore --staged src/staged.js", "git restore src/staged.js"],
    ["git add notes.txt", "git rm -f notes.txt"],
    ["git rm --cached src/edited.js", "git clean -f src"],
    ["git checkout -b t", "git add -A", "git commit -m x", "git checkout main", "git branch -D t"],
    ["git stash", "git add src/edited.js", "git stash pop", "git checkout src/edited.js"],
  ])("%s, then %s … loses work", async (...commands) => {
    const { machine, guard } = setUp();
    for (const command of commands.slice(0, -1))
      await guard.pretend(command, () => machine.git(...command.split(" ").slice(1)));
    expect(await guard.rule(commands.at(-1))).toBe("lose-work");
  });

  test("its own edits are still its own after a stash", async () => {
    const { machine, guard, write } = setUp();
    await guard.pretend("echo x > src/app.js", write({ "src/app.js": "x" }));
    await guard.pretend("git stash", () => machine.git("stash"));
    await guard.pretend("git stash pop", () => machine.git("stash", "pop"));
    expect(await guard.rule("git checkout src/app.js")).toBe("allow");
  });

  test("a pop after a stash of nothing brings out the person's work", async () => {
    const machine = useMachine();
    machine.commit({ a: "before" });
    writeFiles(machine.project, { a: "mine" });
    machine.git("stash");
    const guard = guardIn(machine);
    await guard.pretend("cat a");
    await guard.pretend("git stash; git stash pop", () => [machine.git("stash"), machine.git("stash", "pop")]);
    expect(await guard.rule("git checkout a")).toBe("lose-work");
  });

  test("a diff in /tmp that is applied backwards drops the edits that it names", async () => {
    const { machine, guard } = setUp();
    writeFiles(guard.places.temporary, { mine: machine.git("diff"), other: "+++ b/README.md\n" });
    expect(await guard.rule("git apply -R /tmp/mine")).toBe("lose-work");
    expect(await guard.rule("git apply -R /tmp/other")).toBe("allow");
  });

  test("a backup can be put back, until the person changes the file", async () => {
    const { guard, at, write } = setUp();
    await guard.pretend("cp notes.txt /tmp/b");
    await guard.pretend("sed -i s/u/x/ notes.txt", write({ "notes.txt": "changed" }));
    expect(await guard.rule("cp /tmp/b notes.txt")).toBe("allow");
    expect(await guard.rule("cp /tmp/b src/edited.js")).toBe("lose-work");
    appendFileSync(at("notes.txt"), "the person's");
    expect(await guard.rule("cp /tmp/b notes.txt")).toBe("lose-work");
  });

  test("a script's file is the session's own beside a git command that brings back no files", async () => {
    const { guard, write } = setUp();
    await guard.pretend("git checkout -b t && python gen.py", write({ "made.txt": "" }));
    expect(await guard.rule("rm made.txt")).toBe("allow");
  });

  test("work that is moved into a build folder is still work", async () => {
    const { guard, at } = setUp();
    await guard.pretend("mv drafts dist/", () => renameSync(at("drafts"), at("dist/drafts")));
    expect(await guard.rule("rm -rf dist")).toBe("lose-work");
    expect(await guard.rule("rm dist/app.js")).toBe("allow");
  });

  test.each([
    ["cat notes.txt", "allow"],
    ["cd . && ls && cat notes.txt", "allow"],
    ["sed -n '1,200p' notes.txt", "allow"],
    ["head -n 3 notes.txt", "allow"],
    ["head -2 notes.txt", "lose-work"],
    ["tail -n +3 notes.txt", "lose-work"],
    ["sed -n 2,200p notes.txt", "lose-work"],
    ["head notes.txt | wc", "lose-work"],
    ["true || cat notes.txt", "lose-work"],
    ["false && cat notes.txt; true", "lose-work"],
    ["if false; then cat notes.txt; fi", "lose-work"],
    ["cat notes.txt; seq 3000", "lose-work", true],
  ])("after `%s`, replacing the file is: %s", async (command, rule, isCut) => {
    const { guard, write } = setUp();
    write({ "notes.txt": "1\n2\n3\n" })();
    await guard.pretend(command, undefined, isCut);
    expect(await guard.rule(...overwrite("notes.txt"))).toBe(rule);
  });
});

describe("what can be built again", () => {
  test("includes ignored programs and coverage data, but not other ignored files", async () => {
    const machine = useMachine();
    machine.commit({ ".gitignore": "/app\n*.test\n*.gcda\n/data\n" });
    copyFileSync("/bin/sh", join(machine.project, "app"));
    writeFiles(machine.project, { "pkg.test": "", "main.gcda": "" });
    expect(await guardIn(machine).rule("rm -f app; git clean -fdx")).toBe("allow");
    writeFiles(machine.project, { data: "mine" });
    expect(await guardIn(machine).rule("git clean -fdx")).toBe("lose-work");
  });

  test("does not include edits to a committed node_modules", async () => {
    const machine = useMachine();
    machine.commit({ "lib/node_modules/a/index.js": "a" });
    const { rule } = guardIn(machine);
    writeFiles(machine.project, { "lib/node_modules/b/index.js": "installed" });
    expect(await rule("rm -rf lib/node_modules")).toBe("allow");
    writeFiles(machine.project, { "lib/node_modules/a/index.js": "patched" });
    for (const command of ["rm -rf lib", "rm -rf lib/node_modules", "rm lib/node_modules/a/*", "git checkout ."])
      expect(await rule(command), command).toBe("lose-work");
  });
});
