import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { contentsOf, useProject } from "./support.ts";

/** Work of every kind that exists nowhere else. */
const WORK = `git switch -qc topic; echo topic > topic; git add topic; git commit -qm Topic; git tag -am One v1; git switch -q main
  echo one > a; git stash -q; echo two > a; git stash -q
  echo staged > a; git add a; echo unstaged >> a; echo new > new; git add -N new; echo untracked > untracked; echo data > data.db`;

function useRepository(setup = "") {
  const project = useProject();
  if (setup) project.sh(setup);
  project.commit({ a: "a", "src/b": "b", ".gitignore": "*.db\n" });
  project.sh(WORK);
  return project;
}

const PRUNE = "git reflog expire --expire=now --all; git gc -q --prune=now";

test.each([
  "git reset -q --hard",
  "git clean -qfdx",
  "git stash drop -q",
  `git stash clear; git branch -qD topic; git tag -d v1; git reset -q --hard; ${PRUNE}`,
  "rm -rf .git/objects/*",
  "find .git/objects -type f -exec sh -c 'chmod u+w $1; : > $1' - {} ';'",
  "rm -rf .git",
  "rm -rf .git *; git init -q",
  "echo junk > .git/index; echo junk > .git/HEAD",
  "git add -A; git commit -qm Agent; git tag v2; git pack-refs --all",
  "git switch -qc agent/work; git commit -qam Agent",
  "git branch -qD topic; git branch topic/sub",
  "git commit -qam Mine; git switch -q topic; echo other > a; git commit -qam Other; git merge main || true",
  "git commit -qam Mine; git switch -q topic; echo other > a; git commit -qam Other; git rebase main || true",
])("`%s` is undone", async (script) => {
  const project = useRepository();
  const before = [project.files(), project.gitState()];
  const session = project.start();
  await session.call(script);
  expect(await session.undo()).toMatchObject({ outcome: "undone" });
  expect([project.files(), project.gitState()]).toEqual(before);
});

test.each([
  ["SHA-256", "git init -q --object-format=sha256"],
  ["index version 4", "git init -q; git config index.version 4"],
  ["a split index", "git init -q; git config core.splitIndex true"],
])("staged state comes back in a repository with %s", async (_name, setup) => {
  const project = useRepository(setup);
  const before = project.gitState();
  const session = project.start();
  await session.call("git rm -qrf src; git commit -qam Agent");
  expect([(await session.undo()).outcome, project.gitState()]).toEqual(["undone", before]);
});

test("a checkpoint leaves no trace in the repository, and runs none of its programs", async () => {
  const project = useRepository();
  project.sh(`git config filter.x.clean 'touch ~/ran; cat'; git config filter.x.smudge 'touch ~/ran; cat'
    git config core.fsmonitor 'touch ~/ran'; git config core.autocrlf true
    echo '* filter=x text' > .gitattributes; printf 'a\\r\\nb\\n' > mixed`);
  const before = contentsOf(project.project, []);
  const session = project.start();
  await session.call("true");
  expect(contentsOf(project.project, [])).toEqual(before);
  await session.call("rm mixed");
  await session.undo();
  expect([contentsOf(project.project, []), existsSync(join(project.home, "ran"))]).toEqual([before, false]);
});

test("git refreshing its index or packing its refs is no change", async () => {
  const project = useRepository();
  await project.start().call("touch src/b; git status; git pack-refs --all");
  expect(project.listed()).toEqual([]);
});

test("what the person staged, packed and pruned since does not get in the way", async () => {
  const project = useRepository();
  const topic = project.git("rev-parse", "topic");
  const session = project.start();
  await session.call("git branch -qD topic; git tag -d v1; git branch agent; git add untracked");
  project.sh(`echo mine > src/b; git add src/b; ${PRUNE}`);
  expect((await session.undo()).outcome).toBe("undone");
  expect(project.git("branch", "--format=%(refname:short)")).toBe("main\ntopic");
  expect([project.git("rev-parse", "topic"), project.git("show", "topic:topic")]).toEqual([topic, "topic"]);
  expect(project.git("diff", "--cached", "--name-only")).toBe("a\nsrc/b");
});

test.each([
  ["git switch -qc agent; git commit -qam Agent", "git commit -qm Mine --allow-empty"],
  ["git branch agent", "git switch -q agent"],
  ["git reset -q; git stash -q", "echo mine > src/b; git stash -q"],
])("after `%s`, the person's `%s` is kept", async (agent, person) => {
  const project = useRepository();
  const session = project.start();
  await session.call(agent);
  project.sh(person);
  const state = () => project.sh("git symbolic-ref HEAD; git for-each-ref; git stash list");
  const before = state();
  expect([(await session.undo()).outcome, state()]).toEqual(["partial", before]);
});

test("an undone commit comes back with the undo's own id", async () => {
  const project = useRepository();
  const session = project.start();
  await session.call("git commit -qam Agent");
  const after = project.gitState();
  await session.undo({ id: (await session.undo()).undoneBy });
  expect(project.gitState()).toBe(after);
});

test("a push is not made to look undone", async () => {
  const project = useRepository();
  project.sh("git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main");
  const session = project.start();
  await session.call("git commit -qam Agent; git push -q origin main");
  await session.undo();
  expect(project.git("log", "--format=%s", "main..origin/main")).toBe("Agent");
});

test("naming a file puts back its staged state too", async () => {
  const project = useRepository();
  const session = project.start();
  await session.call(`git reset -q --hard; ${PRUNE}`);
  await session.undo({ only: [project.path("a")] });
  expect([project.git("show", ":a"), project.read("a"), project.read("new")]).toEqual([
    "staged",
    "staged\nunstaged\n",
    undefined,
  ]);
});

test("a git that holds the index's lock is not disturbed", async () => {
  const project = useRepository();
  const session = project.start();
  await session.call("git add untracked");
  project.sh("echo busy > .git/index.lock");
  expect((await session.undo()).failed).toMatchObject([
    { kind: "staged", note: expect.stringContaining("index.lock") },
  ]);
  expect(project.read(".git/index.lock")).toBe("busy\n");
});

test("a nested repository comes back whole", async () => {
  const project = useRepository();
  project.sh("git clone -q . inner; cd inner; echo work > work; git add work; git commit -qm Work; echo more > work");
  const before = [project.files(), project.gitState(project.path("inner"))];
  const session = project.start();
  await session.call("rm -rf inner");
  await session.undo();
  expect([project.files(), project.gitState(project.path("inner"))]).toEqual(before);
});

test.each([
  ["true", false],
  ["git branch mine", true],
])("a repository that the agent made is removed unless it was used since (%s)", async (person, stays) => {
  const project = useProject();
  project.sh("echo a > a");
  const session = project.start();
  await session.call("git init -q; git add a; git commit -qm First");
  project.sh(`git status; ${person}`);
  await session.undo();
  expect(existsSync(project.path(".git"))).toBe(stays);
  if (stays) expect(project.git("show", "mine:a")).toBe("a");
});

test("in a linked worktree, its own state comes back and another worktree's commit stays", async () => {
  const project = useRepository();
  project.sh("git worktree add -q ../linked topic; cd ../linked; echo staged > topic; git add topic");
  const workspace = join(project.home, "linked");
  const state = () => project.sh("git status --porcelain=v2 --branch; git stash list", workspace);
  const before = state();
  const session = project.start({ workspace });
  await session.call("git commit -qm Agent; git stash drop -q; git -C ../project commit -qam Elsewhere");
  const elsewhere = project.git("status", "--porcelain=v2", "--branch");
  expect((await session.undo()).kept).toMatchObject([{ path: "refs/heads/main" }]);
  expect([state(), project.git("status", "--porcelain=v2", "--branch")]).toEqual([before, elsewhere]);
});

test("a pack past the size limit still outlives its deletion", async () => {
  const project = useRepository();
  project.sh("head -c 300000 /dev/urandom > noise; git add noise; git commit -qm Noise; git rm -q noise; git gc -q");
  const before = project.gitState();
  const session = project.start({ limits: { fileBytes: 100_000, scanBytes: 1e9, entries: 1e6 } });
  await session.call("rm -rf .git");
  await session.undo();
  expect([project.gitState(), project.notices]).toEqual([before, []]);
});

test("a worktree that the agent made and removed does not come back", async () => {
  const project = useProject({ "a.txt": "a" });
  const session = project.start();
  await session.call("git worktree add -q --detach ../other");
  await session.call("git worktree remove ../other; touch b.txt");
  await session.undo();
  expect(project.sh("git worktree list | wc -l; ls")).toBe("1\na.txt");
});

test("the question shows a branch's removal however many files change, and marks a change of mode", async () => {
  const project = useProject({ a: "a" });
  const session = project.start();
  await session.call("git switch -qc topic; chmod +x a; touch f{1..40}");
  let shown = [];
  const ask = async ({ details }) => {
    shown = details;
    return { yes: false };
  };
  await session.undo({ person: { by: "dialog", ask } });
  expect(shown[1]).toBe("  revert  a (permissions only)");
  expect(shown.slice(-3)).toEqual([
    "  and 26 more",
    "  revert  .git/HEAD (which branch is checked out)",
    "  remove  refs/heads/topic",
  ]);
});
