// The session's own work in git, each case beside a twin that would lose the person's.
import { execSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { useMachine } from "../../support/index.ts";
import { furnish, guardIn, shareProject } from "./project.ts";

const EDIT = "echo 1 >> src/app.js";
const MOVE = "git mv src/app.js src/b.js";
const HIDDEN_STAGING = "person: echo 9 >> src/app.js; git add src/app.js; echo app > src/app.js";
const UNSTAGE = "person: git reset -q";

test.each([
  ["allow", [EDIT, "git stash push src/app.js", "git stash drop"]],
  ["allow", [UNSTAGE, EDIT, "echo 1 > new.js", "git stash push -u src/app.js new.js", "git stash drop"]],
  ["lose-work", [EDIT, "git stash push src/app.js src/staged.js", "git stash drop"]],
  ["lose-work", [EDIT, "git stash", "git stash drop"]],
  ["lose-work", [EDIT, "git stash push -u src/app.js notes.txt", "git stash drop"]],
  ["lose-work", [EDIT, "person: echo 2 >> src/app.js", "git stash push src/app.js", "git stash drop"]],
  ["lose-work", [HIDDEN_STAGING, EDIT, "git stash push src/app.js", "git stash drop"]],
  ["lose-work", ["cat README.md", "git stash push README.md", "git stash drop"]],
  ["lose-work", ["cat README.md", "git stash pop && git stash push README.md", "git stash drop"]],
  ...[
    "git stash clear",
    "git stash drop stash@{1}",
    "git stash drop; git stash drop",
    "git stash pop && git stash drop",
    "while git stash drop; do :; done",
    "seq 2 | xargs -I{} git stash drop",
  ].map((last) => ["lose-work", [UNSTAGE, EDIT, "git stash push src/app.js", last]]),

  ["allow", [MOVE, "echo 1 >> src/b.js", "git rm -f src/b.js"]],
  ["allow", [EDIT, MOVE, "git mv src/b.js src/c.js", "rm src/c.js"]],
  ["allow", ["mv src/app.js src/b.js", "echo 1 >> src/b.js", "rm src/b.js"]],
  ["lose-work", ["git mv src/edited.js src/b.js", "git rm -f src/b.js"]],
  ["lose-work", ["git mv src/staged.js src/b.js", "git rm -f src/b.js"]],
  ["lose-work", [HIDDEN_STAGING, MOVE, "git rm -f src/b.js"]],
  ["lose-work", [MOVE, "person: echo 1 >> src/b.js", "echo 2 >> src/b.js", "rm src/b.js"]],
  ["lose-work", [MOVE, "mv notes.txt src/b.js", "rm src/b.js"]],
  ["lose-work", ["mv -n src/app.js notes.txt || true", "rm notes.txt"]],
  ["lose-work", ["git stash pop && git mv README.md b.md", "rm b.md"]],

  ["allow", [UNSTAGE, "git revert --no-edit HEAD", "git reset --keep HEAD~1"]],
  ["lose-work", [UNSTAGE, "git revert --no-edit HEAD", "git reset --keep HEAD~2"]],
  ["lose-work", [UNSTAGE, "person: git revert --no-edit HEAD", "git reset --keep HEAD~1"]],
  ["lose-work", ["git revert -n HEAD && git commit -am x", "git reset --keep HEAD~1"]],

  ["lose-work", ["person: git checkout --detach", "git merge unmerged && git branch -D unmerged"]],
  ["lose-work", ["person: git update-index --assume-unchanged src/edited.js", "git commit -am x && git checkout ."]],
  ["allow", ["person: git branch base unmerged", "git rebase --onto main base unmerged"]],
])("%s: %j", async (expected, commands) => {
  const machine = furnish(useMachine());
  const guard = guardIn(machine);
  const run = (command) => execSync(command, { cwd: machine.project, env: machine.env, stdio: "pipe" });
  for (const command of commands.slice(0, -1)) {
    if (command.startsWith("person: ")) run(command.slice("person: ".length));
    else await guard.pretend(command, () => run(command));
  }
  expect(await guard.rule(commands.at(-1))).toBe(expected);
});

describe("in one call", () => {
  const machine = shareProject();

  test.each([
    "git checkout merged && git merge --no-ff -m x unmerged && git branch -D unmerged",
    "git add -A && git commit -m x && git checkout -- .",
    "git commit -am x && git restore .",
    "git add src && git commit -m x && git checkout -- .",
    "git rebase --onto main unmerged~1 unmerged",
    "git rebase --onto unmerged merged",
    "git rebase --onto merged main unmerged",
  ])("%s is allowed", async (command) => {
    expect(await guardIn(machine).rule(command)).toBe("allow");
  });

  test.each([
    "git merge unmerged; git branch -D unmerged",
    "git merge --squash unmerged && git branch -D unmerged",
    "git merge merged && git branch -D unmerged",
    "git checkout --detach && git merge unmerged && git branch -D unmerged",
    "git merge unmerged && git reset --keep main && git branch -D unmerged",
    "git merge unmerged && git branch -D unmerged && git reset --keep main",
    "git checkout merged && git merge unmerged && git branch -D unmerged && git checkout main && git branch -D merged",
    "git add -A; git commit -m x; git checkout -- .",
    "git add docs && git commit -m x && git checkout -- .",
    "git add -N . && git commit -m x && git checkout -- .",
    "git add -A && git commit -m x && git reset HEAD~1 && git checkout -- .",
    "git add -A && git commit -m x && git stash pop && git checkout -- .",
    "git rebase --onto HEAD~1 HEAD",
    "git rebase --onto=main HEAD unmerged; git rebase --onto main unmerged unmerged",
  ])("%s loses work", async (command) => {
    expect(await guardIn(machine).rule(command)).toBe("lose-work");
  });
});
