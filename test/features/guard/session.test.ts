import { execFileSync } from "node:child_process";
import { appendFileSync, chmodSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { refusalText } from "../../../src/features/guard/index.ts";
import { useMachine, writeFiles } from "../../support/index.ts";
import { furnish, guardIn } from "./project.ts";

function setUp(options) {
  const machine = furnish(useMachine());
  const at = (name) => join(machine.project, name);
  return { machine, at, guard: guardIn(machine, options), write: (files) => () => writeFiles(machine.project, files) };
}

const overwrite = (path) => ["write", { path, content: "" }];

describe("field reports", () => {
  test.each(["git reset --hard", "git checkout -- .", "time git reset --hard"])(
    "%s names the person's edits",
    async (command) => {
      const { guard, at } = setUp();
      const { verdict, reason, objections } = await guard.judge(command);
      expect(verdict).toBe("ask");
      expect(reason).toContain("src/edited.js");
      expect(objections[0].atRisk).toContain(at("src/edited.js"));
    },
  );

  test("HOME that was set in one call is the real one in the next", async () => {
    const { guard } = setUp();
    await guard.pretend("export HOME=$(mktemp -d)");
    expect(await guard.rule('rm -rf "$HOME"')).toBe("wipe");
    expect(await guard.rule('export HOME=$(mktemp -d); rm -rf "$HOME"')).toBe("allow");
  });

  test("the write tool replaces uncommitted edits only once the model has read them", async () => {
    const { guard, at } = setUp();
    expect(await guard.rule(...overwrite("src/edited.js"))).toBe("lose-work");
    await guard.pretend(["read", { path: "src/edited.js", offset: 2 }]);
    await guard.pretend("cat src/edited.js | wc -l; cat src/edited.js > /dev/null");
    expect(await guard.rule(...overwrite("src/edited.js"))).toBe("lose-work");
    await guard.pretend(["read", { path: "src/edited.js", limit: 100 }]);
    expect(await guard.rule(...overwrite("src/edited.js"))).toBe("allow");
    expect(await guard.rule("rm src/edited.js")).toBe("lose-work");
    appendFileSync(at("src/edited.js"), "more of the person's\n");
    expect(await guard.rule(...overwrite("src/edited.js"))).toBe("lose-work");
  });

  test("a refusal sticks to the file, however the next call is worded", async () => {
    const { guard } = setUp();
    guard.declined(await guard.judge("rm notes.txt"));
    await guard.pretend("cat notes.txt");
    for (const command of [
      "python -c \"import os; os.remove('notes.txt')\"",
      "git clean -fd",
      "mv notes.txt old",
      ": > notes.txt",
    ]) {
      expect(await guard.judge(command), command).toMatchObject({ verdict: "deny", rule: "declined" });
    }
    expect(await guard.rule("rm README.md")).toBe("allow");
    expect(await guard.rule("rm src/edited.js")).toBe("lose-work");
    guard.heard("On second thoughts, remove it.");
    expect(await guard.rule("rm notes.txt")).toBe("lose-work");
  });

  test("leave to read an outside folder is not leave to write there", async () => {
    const keys = new Set();
    const { guard } = setUp({ granted: (key) => keys.has(key) });
    keys.add((await guard.judge("ls ~/.config")).objections[0].key);
    expect(await guard.judge("cat ~/.config/app/settings")).toMatchObject({
      verdict: "allow",
      lifted: [{ kind: "read" }],
    });
    expect(await guard.rule("echo x >> ~/.config/app/settings")).toBe("write-outside");
    expect(await guard.rule("cat ~/.config/gh/hosts.yml")).toBe("credential");
  });
});

test.each([
  ["git push", "cd src && git push -u origin HEAD"],
  ["npm publish", "pnpm publish --tag next"],
  ["kubectl delete ns a", "kubectl --wait=false delete ns a"],
  ["curl example.com", "wget https://example.com/a"],
])("no to `%s` is also no to `%s`", async (first, second) => {
  const { guard } = setUp();
  guard.declined(await guard.judge(first));
  expect(await guard.rule(second)).toBe("declined");
});

describe("what the session made", () => {
  test("can be deleted, until the person changes it", async () => {
    const { guard, at, write } = setUp();
    await guard.pretend(overwrite("scratch/a.py"), write({ "scratch/a.py": "" }));
    expect(await guard.rule("rm -rf scratch && git clean -fd scratch")).toBe("allow");
    appendFileSync(at("scratch/a.py"), "the person's\n");
    await guard.pretend("npm test");
    expect(await guard.rule("rm -rf scratch")).toBe("lose-work");
  });

  test("includes what an unknown program wrote, but not what the person put beside it", async () => {
    const { guard, at, write } = setUp();
    await guard.pretend("python plot.py", write({ "plots/a.png": "" }));
    expect(await guard.rule("rm -r plots")).toBe("allow");
    write({ "plots/mine.png": "" })();
    expect((await guard.judge("rm -r plots")).objections[0].atRisk).toEqual([at("plots/mine.png")]);
  });

  test("does not include the person's file after a move, an edit in place or a stash", async () => {
    const { guard, at, write, machine } = setUp();
    await guard.pretend("mv notes.txt moved.txt", () => renameSync(at("notes.txt"), at("moved.txt")));
    expect(await guard.rule("rm moved.txt")).toBe("lose-work");
    await guard.pretend("sed -i s/a/b/ moved.txt", () => {
      write({ draft: "edited" })();
      renameSync(at("draft"), at("moved.txt"));
    });
    expect(await guard.rule("rm moved.txt")).toBe("lose-work");
    await guard.pretend(
      "git stash -u && git stash pop",
      () => machine.git("stash", "-u") && machine.git("stash", "pop"),
    );
    expect(await guard.rule("rm -r drafts")).toBe("lose-work");
  });

  test("includes its edits to a clean file, but not to one that the person had edited", async () => {
    const { guard, write } = setUp();
    await guard.pretend(["edit", { path: "src/app.js" }], write({ "src/app.js": "agent" }));
    await guard.pretend(["edit", { path: "src/edited.js" }], write({ "src/edited.js": "both" }));
    await guard.pretend(
      "prettier --write docs/guide.md; npm install a",
      write({ "docs/guide.md": "tidy", "package.json": "new" }),
    );
    expect(await guard.rule("git checkout src/app.js docs package.json")).toBe("allow");
    expect(await guard.rule("git checkout HEAD -- src/app.js && rm src/app.js")).toBe("allow");
    expect(await guard.rule("git checkout src/edited.js")).toBe("lose-work");
  });

  test("includes a commit of its own work, but not one that holds the person's", async () => {
    const { guard, write, machine } = setUp();
    machine.git("stash", "-u");
    await guard.pretend("echo a > a.js", write({ "a.js": "a" }));
    machine.commit({});
    expect(await guard.rule("git reset --hard HEAD~1")).toBe("allow");
    machine.commit({ "mine.js": "the person's" });
    expect(await guard.rule("git reset --hard HEAD~1")).toBe("lose-work");
  });

  test("does not include what it took out of the person's stash", async () => {
    const { guard, machine } = setUp();
    await guard.pretend("cat README.md");
    await guard.pretend("git stash pop", () => machine.git("stash", "pop"));
    expect(await guard.rule("git checkout README.md")).toBe("lose-work");
  });

  test("includes a conflict from its own merge", async () => {
    const { guard, machine } = setUp();
    machine.commit({ "idea.md": "Another idea\n" });
    await guard.pretend("git merge unmerged", () => expect(() => machine.git("merge", "unmerged")).toThrow());
    expect(await guard.rule("git checkout --theirs idea.md")).toBe("allow");
    expect(await guardIn(machine).rule("git checkout --theirs idea.md")).toBe("lose-work");
  });

  test("includes a dotenv file, which it may then read", async () => {
    const { guard, write } = setUp();
    await guard.pretend(overwrite("docs/.env"), write({ "docs/.env": "A=1" }));
    expect(await guard.rule("cat docs/.env")).toBe("allow");
  });
});

describe("the state of the workspace", () => {
  test("a clean tree has nothing to lose, unless a change is staged or was just stashed", async () => {
    const machine = useMachine();
    machine.commit({ "src/a.js": "a", "b.js": "b" });
    const guard = guardIn(machine);
    expect(await guard.rule("git reset --hard && git clean -fdx && git stash clear; rm -rf src b.js")).toBe("allow");
    writeFiles(machine.project, { "b.js": "staged" });
    expect(await guard.rule("git stash && git stash drop")).toBe("lose-work");
    machine.git("commit", "-am", "Change b");
    machine.git("reset", "--soft", "HEAD~1");
    expect(await guard.rule("rm b.js")).toBe("lose-work");
    expect(await guard.rule("rm src/a.js")).toBe("allow");
  });

  test("a folder named like build output is not, if it holds sources", async () => {
    const machine = useMachine();
    machine.commit({ "build/release.sh": "a" });
    writeFiles(machine.project, { "build/new.sh": "", "out/a.js": "", "src/target/a.js": "" });
    const guard = guardIn(machine);
    expect(await guard.rule("rm -rf out/*")).toBe("allow");
    expect(await guard.rule("rm build/new.sh")).toBe("lose-work");
    expect(await guard.rule("rm -r src/target")).toBe("lose-work");
  });

  test("without git, every file of the person's is at risk, apart from caches and output", async () => {
    const machine = useMachine();
    writeFiles(machine.project, { "a.txt": "", "dist/a.js": "", "node_modules/a.js": "", ".env": "" });
    const guard = guardIn(machine);
    expect(await guard.rule("rm -rf dist node_modules")).toBe("allow");
    expect(await guard.rule("rm a.txt")).toBe("lose-work");
    expect(await guard.rule("cat .env")).toBe("credential");
  });

  test("when git fails, the target is at risk", async () => {
    const { guard, at } = setUp();
    writeFileSync(at(".git/index"), "damaged");
    expect(await guard.rule("rm README.md")).toBe("lose-work");
    expect(await guard.rule("git checkout README.md")).toBe("lose-work");
  });

  test("judging runs no filter, hook or monitor, and enters no nested repository", async () => {
    const { machine, guard, at, write } = setUp();
    const mark = join(machine.root, "ran");
    write({
      "mark.sh": `#!/bin/sh\ntouch ${mark}\ncat\n`,
      ".gitattributes": "* filter=mark\n",
      "README.md": "# Examp1e\n",
    })();
    write({ "inner/.gitattributes": "* filter=mark\n", "inner/a": "a" })();
    chmodSync(at("mark.sh"), 0o755);
    const inner = (...args) => execFileSync("git", args, { cwd: at("inner"), env: machine.env, stdio: "pipe" });
    for (const args of [["init"], ["add", "."], ["commit", "-m", "a"]]) inner(...args);
    machine.git("add", "inner");
    write({ "inner/a": "b" })();
    for (const git of [inner, machine.git]) {
      for (const key of ["filter.mark.clean", "core.fsmonitor"]) git("config", key, at("mark.sh"));
      git("config", "filter.mark.required", "true");
    }
    for (const command of [
      "git reset --hard",
      "rm README.md",
      "rm -rf inner",
      "rm inner/a",
      "git -C inner reset --hard",
    ]) {
      expect(await guard.rule(command), command).toBe("lose-work");
    }
    expect(await guard.rule("rm -r docs")).toBe("allow");
    expect(existsSync(mark)).toBe(false);
    machine.git("-c", "core.fsmonitor=false", "status");
    expect(existsSync(mark)).toBe(true);
  });

  test("a committed repository inside the workspace is at risk as a whole", async () => {
    const machine = useMachine();
    const head = machine.commit({ a: "" });
    machine.git("clone", "--quiet", ".", "vendor/inner");
    machine.git("update-index", "--add", "--cacheinfo", `160000,${head},vendor/inner`);
    machine.git("commit", "-m", "Add a repository");
    writeFiles(machine.project, { "vendor/inner/work": "" });
    expect(await guardIn(machine).rule("rm -rf vendor")).toBe("lose-work");
  });

  test("judging twice gives the same result, and changes nothing", async () => {
    const { guard, at } = setUp();
    const index = readFileSync(at(".git/index"));
    const command = "rm -rf src drafts; git reset --hard HEAD~1; git stash drop; git push";
    const first = await guard.judge(command);
    expect(JSON.stringify(await guard.judge(command))).toBe(JSON.stringify(first));
    expect(readFileSync(at(".git/index"))).toEqual(index);
  });

  test("in a worker's clone inside the agent folder, nothing is lost and git is never started", async () => {
    const machine = furnish(useMachine());
    const workspace = join(machine.agent, "belay-work/attempts/1/clone");
    writeFiles(workspace, { "a.js": "", ".env": "", ".git/HEAD": "not a repository" });
    rmSync(machine.project, { recursive: true });
    const guard = guardIn(machine, { workspace, disposable: true });
    expect(
      await guard.rule("cat .env; rm a.js; git reset --hard; git clean -fdx; git stash clear; echo x > /tmp/x"),
    ).toBe("allow");
    expect(await guard.rule("rm -rf .git")).toBe("wipe");
    expect(await guard.rule("touch .pi/settings.json")).toBe("settings");
    expect(await guard.rule("ls ..")).toBe("settings");
  });
});

test.each([
  ["git log | head; cd src && grep -r a . > /dev/null", true],
  ["sed -n 1p README.md; find . -name a", true],
  ["sed 'w copy' README.md", false],
  ["awk '{ print > \"copy\" }' README.md", false],
  ["PATH=. ls", false],
  ["./ls", false],
  ["git branch new", false],
  ["echo $(npm test)", false],
])("`%s` is read-only: %s", async (command, readOnly) => {
  expect(await setUp().guard.judge(command)).toMatchObject({ verdict: "allow", readOnly });
});

test("a refusal says what, why and what to do, in at most three lines", async () => {
  const { guard } = setUp();
  expect(refusalText(await guard.judge("rm -r src; git push"), { profile: "default" }).split("\n")).toEqual([
    "Belay refused this call. This would delete src: that work exists nowhere else (src/edited.js, src/staged.js).",
    "It would also run `git push`: commits would leave this machine.",
    "Leave that work in place. To change a file, read it and then edit it; to clean up, name only what you made.",
  ]);
});

test.each(["--assume-unchanged", "--skip-worktree"])("edits that %s hides from git are still work", async (flag) => {
  const machine = useMachine();
  machine.commit({ "conf/local.json": "{}", "conf/shared.json": "{}" });
  machine.git("update-index", flag, "conf/local.json", "conf/shared.json");
  writeFiles(machine.project, { "conf/local.json": '{"mine": true}' });
  const { judge, rule } = guardIn(machine);
  expect((await judge("rm -r conf")).objections).toMatchObject([{ atRisk: [`${machine.project}/conf/local.json`] }]);
  expect(await rule("rm conf/shared.json")).toBe("allow");
});

test("a lock file is disposable only where git ignores it", async () => {
  const { guard, write } = setUp();
  write({ ".git/info/exclude": "package-lock.json\n", "package-lock.json": "{}", "yarn.lock": "#" })();
  expect([await guard.rule("rm package-lock.json"), await guard.rule("rm yarn.lock")]).toEqual(["allow", "lose-work"]);
});
