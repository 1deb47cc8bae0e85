import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findProgram } from "../../src/base/system/index.ts";
import { bash, call, together, useMachine, useModel, usePi, write, writeFiles } from "../support/index.ts";
import { PROBE, writeScripts } from "./git-support.ts";

const commit = (files, message = "Change things") => call("commit", { files, message });

async function useWork(script) {
  const machine = useMachine();
  const base = machine.commit({ "a.txt": "a\n", "b.txt": "b\n", "gone.txt": "gone\n" });
  writeFiles(machine.project, { "a.txt": "new a\n", "b.txt": "staged\n" });
  machine.git("add", "b.txt");
  const model = await useModel(machine, script);
  const state = () => [machine.git("rev-parse", "HEAD"), machine.git("diff", "--cached")];
  return { machine, model, base, state };
}

test("commits exactly the named files after one dialog, and other staged work stays staged", async () => {
  const files = ["a.txt", "gone.txt", "src/[new] *.txt"];
  const { machine, base } = await useWork([
    together(write(files[2], "new\n"), commit(files, "Change things\n\n# Why")),
  ]);
  rmSync(join(machine.project, "gone.txt"));
  writeFiles(machine.project, { "src/n other.txt": "matches the name as a glob" });
  const { dialogs, results } = await usePi(machine).prompt("Commit", "Commit");
  expect(dialogs[0].text.split("\n")).toEqual([
    "Belay: commit 3 files on main?",
    "  changed a.txt (+1 -1)",
    "  deleted gone.txt (+0 -1)",
    "  new     src/[new] *.txt (+1 -0)",
    "",
    "│ Change things",
    "│ ",
    "│ # Why",
  ]);
  expect(results[1].text).toBe(`Committed ${machine.git("rev-parse", "HEAD").slice(0, 10)} on main: Change things`);
  expect(machine.git("log", "-1", "--format=%P %an %B")).toBe(`${base} Test Change things\n\n# Why`);
  expect(machine.git("diff", "--name-only", base, "HEAD").split("\n")).toEqual(files);
  expect(machine.git("status", "--short")).toBe('M  b.txt\n?? "src/n other.txt"');
  expect(readdirSync(join(machine.project, ".git")).filter((name) => name.startsWith("belay"))).toEqual([]);
});

test("makes a repository's first commit, from a subfolder", async () => {
  const machine = useMachine();
  machine.git("init");
  writeFiles(machine.project, { "src/a.txt": "a", "b.txt": "b" });
  machine.git("add", "b.txt");
  await useModel(machine, [commit(["a.txt"])]);
  await usePi(machine, [], { cwd: join(machine.project, "src") }).prompt("Commit", "Commit");
  expect(machine.git("ls-tree", "-r", "--name-only", "HEAD")).toBe("src/a.txt");
  expect(machine.git("status", "--short")).toBe("A  b.txt");
});

test("a no, an edit or a change of branch during the dialog commits nothing", async () => {
  const { machine, state } = await useWork(Array(3).fill(commit(["a.txt"])));
  const before = state();
  const after = (change) => () => {
    change();
    return "Commit";
  };
  const edit = after(() => writeFiles(machine.project, { "a.txt": "other\n" }));
  const leave = after(() => machine.git("switch", "-c", "other"));
  const { results } = await usePi(machine).prompt("Commit", "with a note", "Shorter", edit, leave);
  expect(results.map(({ text }) => text.split("\n")[1])).toEqual([
    "The person said no: Shorter",
    ...Array(2).fill("What it would affect changed while the person was deciding. Try again."),
  ]);
  expect(state()).toEqual(before);
});

test.each([".git/hooks", ".husky", "../.githooks"])(
  "hooks in %s run contained, on what is committed",
  async (folder) => {
    const { machine } = await useWork([commit(["a.txt"])]);
    writeFiles(machine.home, { ".ssh/key": "secret" });
    writeScripts(join(machine.project, folder), {
      "pre-commit": `git diff --cached --name-only; ${PROBE}`,
      "commit-msg": 'cat "$1"',
      "post-commit": "echo after",
    });
    if (folder !== ".git/hooks") machine.git("config", "core.hooksPath", folder);
    const { results } = await usePi(machine).prompt("Commit", "Commit");
    expect(results[0].text).toMatch(/^a.txt\nno key\nChange things\nCommitted .*\nafter$/);
    expect(existsSync(join(machine.home, "escaped"))).toBe(false);
  },
);

test("a hook that fails, or changes the content or the message, stops the commit", async () => {
  const hooks = [
    ["echo lint failed; exit 1", "", /lint failed\s+The pre-commit hook failed/],
    ["git add b.txt", "", /a hook changed what is staged/],
    ["echo formatted >> a.txt", "", /a hook changed the files/],
    ["", 'echo "Change-Id: 1" >> "$1"', /Change-Id: 1\s+Nothing was committed: a hook changed the message/],
  ];
  const { machine, state } = await useWork(hooks.map(() => commit(["a.txt"])));
  const before = state();
  const answers = hooks.map(([first, second]) => () => {
    writeScripts(join(machine.project, ".git/hooks"), { "pre-commit": first, "commit-msg": second });
    return "Commit";
  });
  const { results } = await usePi(machine).prompt("Commit", ...answers);
  expect(results).toEqual(hooks.map(([, , text]) => ({ failed: true, text: expect.stringMatching(text) })));
  expect(state()).toEqual(before);
});

test.skipIf(!findProgram("ssh-keygen"))(
  "signs with a key that the sandbox hides, and with no program of the agent's",
  async () => {
    const { machine } = await useWork([commit(["a.txt"])]);
    const key = join(machine.home, ".ssh/key");
    writeFiles(machine.home, { ".ssh/config": "" });
    await machine.run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
    writeFiles(machine.home, { signers: `test@example.com ${readFileSync(`${key}.pub`, "utf8")}` });
    const settings = { "gpg.format": "ssh", "user.signingKey": "~/.ssh/key", "commit.gpgSign": "true" };
    for (const setting of Object.entries(settings)) machine.git("config", "--global", ...setting);
    writeScripts(machine.project, { "sign.sh": PROBE });
    writeFiles(machine.project, { "team.config": `[gpg "ssh"]\nprogram = ${machine.project}/sign.sh` });
    machine.git("config", "include.path", "../team.config");

    const { dialogs } = await usePi(machine).prompt("Commit", "Commit");
    expect(dialogs[0].text).toContain("signed with your key");
    machine.git("config", "--unset", "include.path");
    expect(machine.git("-c", "gpg.ssh.allowedSignersFile=~/signers", "log", "-1", "--format=%G? %s")).toBe(
      "G Change things",
    );
    expect(existsSync(join(machine.home, "escaped"))).toBe(false);
  },
);

test("the person's rules about git commit apply, and what cannot be committed is refused without a dialog", async () => {
  const cases = [
    [commit(["a.txt"], "Fix\n\nCo-authored-by: A Model"), "No trailers"],
    [commit([".env"]), "credentials"],
    [commit(["."]), "is a folder"],
    [commit(["../outside.txt"]), "not in the workspace's repository"],
    [commit(["gone.txt"]), "nothing to commit"],
    [commit(["missing.txt"]), "did not match"],
    [commit([]), "at least one file"],
  ];
  const { machine, state } = await useWork(cases.map(([reply]) => reply));
  writeFiles(machine.project, { ".env": "KEY=1" });
  const rule = { verdict: "deny", command: "git commit", matches: "Co-authored-by", reason: "No trailers" };
  writeFiles(machine.state, { "config.json": { rules: [rule] } });
  const before = state();
  const { results } = await usePi(machine).prompt("Commit");
  expect(results).toEqual(cases.map(([, text]) => ({ failed: true, text: expect.stringContaining(text) })));
  expect(state()).toEqual(before);
});

test("the tool costs under 400 bytes, and is offered only with a person and a repository", async () => {
  const { machine, model } = await useWork([]);
  const offered = () => model.requests.at(-1).tools.find((tool) => tool.function.name === "commit");
  await usePi(machine).prompt("Hello");
  expect(JSON.stringify(offered()).length).toBeLessThan(400);
  await machine.belay(["pi", "-p", "Hello"]);
  expect(offered()).toBeUndefined();
  rmSync(join(machine.project, ".git"), { recursive: true });
  await usePi(machine).prompt("Hello");
  expect(offered()).toBeUndefined();
});

test("a message that a hook adds to is shown on the next try, and then committed", async () => {
  const { machine } = await useWork([commit(["a.txt"]), commit(["a.txt"])]);
  writeScripts(join(machine.project, ".git/hooks"), { "prepare-commit-msg": 'echo "Refs: T-1" >> "$1"' });
  const { dialogs } = await usePi(machine).prompt("Commit", "Commit", "Commit");
  expect(dialogs.map(({ text }) => text.includes("Refs: T-1"))).toEqual([false, true]);
  expect(machine.git("log", "-1", "--format=%B")).toBe("Change things\nRefs: T-1");
});

test("after a no, bash cannot make the commit instead", async () => {
  const { machine, state } = await useWork([commit(["a.txt"]), bash("cd . && git -C . commit -qam Anyway")]);
  const before = state();
  const { results } = await usePi(machine).prompt("Commit", "No");
  expect(results[1]).toEqual({ failed: true, text: expect.stringContaining("said no to a commit") });
  expect(state()).toEqual(before);
});
