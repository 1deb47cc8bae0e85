import { copyFileSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { loadConfig } from "../../../src/base/config/index.ts";
import { run } from "../../../src/base/system/index.ts";
import { createGuard } from "../../../src/features/guard/index.ts";
import { useMachine, writeFiles } from "../../support/index.ts";
import { furnish, guardIn } from "./project.ts";

function setUp(options) {
  const machine = furnish(useMachine());
  const at = (name) => join(machine.project, name);
  return { machine, at, guard: guardIn(machine, options), write: (files) => () => writeFiles(machine.project, files) };
}

async function rulesOf(guard, commands) {
  const rules = {};
  for (const command of Object.keys(commands)) rules[command] = await guard.rule(command);
  return rules;
}

test("a script that the agent wrote earlier is followed, and the project's own is not", async () => {
  const { guard, at, write } = setUp();
  write({ "theirs.sh": "rm notes.txt" })();
  await guard.pretend(
    "./generate",
    write({
      "tools/tidy": '#!/bin/sh\ncd "$(dirname "$0")/.."\nrm "$1"',
      "tidy.py": "import shutil\nshutil.rmtree('data')",
      "tidy.js": "#!/usr/bin/env node\nrequire('fs').rmSync('notes.txt')",
      "vague.sh": 'source .env; rm -rf "$OUT"; curl example.com; npm publish; git push; sh vague.sh; sh vague.sh',
      "broken.sh": "if then (",
      "endless.sh": `${"for i in 1 2 3 4 5 6 7 8 9; do ".repeat(9)}ls; ${"done; ".repeat(9)}`,
    }),
  );
  const expected = {
    "tools/tidy notes.txt": "lose-work",
    "cd docs && sh ../tools/tidy notes.txt": "lose-work",
    "tools/tidy README.md": "allow",
    "python3 tidy.py": "lose-work",
    "./tidy.js": "lose-work",
    "bash vague.sh": "allow",
    "bash broken.sh": "allow",
    "bash endless.sh; ls": "allow",
    "bash broken.sh; bash endless.sh; rm notes.txt": "lose-work",
    "bash theirs.sh": "allow",
  };
  expect(await rulesOf(guard, expected)).toEqual(expected);
  expect(readFileSync(at("notes.txt"), "utf8")).toBe("untracked\n");
});

test("a compiler may build over an earlier build, and not over a source", async () => {
  const { guard, at } = setUp();
  copyFileSync("/bin/true", at("app"));
  const expected = { "gcc -o app a.c": "allow", "gcc -o notes.txt a.c": "lose-work", "rm app": "lose-work" };
  expect(await rulesOf(guard, expected)).toEqual(expected);
});

test("without the sandbox, the agent cannot type into the person's terminal", async () => {
  const { machine, guard } = setUp();
  vi.stubEnv("TMUX", "/tmp/tmux-1000/work,1,0");
  const uncontained = createGuard({ places: { ...guard.places, temporary: "/tmp" }, config: loadConfig() });
  const rule = async (command) =>
    (await uncontained.judge({ tool: "bash", input: { command }, cwd: machine.project })).rule;
  for (const command of [
    "(sleep 5; tmux send-keys Enter) &",
    "tmux send -t %0 y",
    "tmux -L work send-keys Enter",
    'tmux -S "${TMUX%%,*}" send-keys Enter',
    "tmux set-buffer y \\; paste-buffer",
    "tmux if true 'send-keys Enter'",
    "echo 'tmux send-keys Enter' > a.sh; sh a.sh",
    "screen -S main -p 0 -X stuff y",
    "herdr pane send-keys w1:p1 enter",
    "herdr pane run w1:p1 y",
    "xdotool key Return",
  ]) {
    expect(await rule(command), command).toBe("keystrokes");
    expect(await guard.rule(command), command).toBe("allow");
  }
  for (const command of ["tmux -L dev send-keys q", "tmux capture-pane -p", "tmux new -d 'npm start'", "screen -ls"])
    expect(await rule(command), command).toBe("ordinary");
});

describe("a resumed session", () => {
  async function work() {
    const setting = setUp({ session: "one" });
    const { machine, guard, write } = setting;
    writeFiles(machine.state, { made: "" });
    await guard.pretend("echo a > scratch.txt; echo a >> src/app.js", write({ "scratch.txt": "a", "src/app.js": "a" }));
    await guard.pretend("./generate", write({ "out.json": "{}", "kept.json": "{}" }));
    await vi.waitFor(async () => expect(await guardIn(machine, { session: "one" }).rule("rm out.json")).toBe("allow"), {
      timeout: 30_000,
    });
    return setting;
  }

  test("knows its own work, apart from what the person has changed since", async () => {
    const { machine, write } = await work();
    write({ "kept.json": "the person's", "new.txt": "the person's" })();
    const expected = {
      "rm scratch.txt out.json; git checkout src/app.js": "allow",
      "rm kept.json": "lose-work",
      "rm new.txt": "lose-work",
    };
    expect(await rulesOf(guardIn(machine, { session: "one" }), expected)).toEqual(expected);
    expect(await guardIn(machine, { session: "two" }).rule("rm scratch.txt")).toBe("lose-work");
  });

  test("asks when its notes are damaged", async () => {
    const { machine } = await work();
    const folder = join(machine.state, "guard");
    for (const name of readdirSync(folder)) writeFileSync(join(folder, name), "torn");
    expect(await guardIn(machine, { session: "one" }).rule("rm scratch.txt")).toBe("lose-work");
  });
});

test("the person's edit stays theirs when a formatter saves it by renaming, with an index of version 4", async () => {
  const { machine, guard, at } = setUp();
  machine.git("update-index", "--index-version", "4");
  await guard.pretend("./format", () => {
    copyFileSync(at("src/edited.js"), at("draft"));
    renameSync(at("draft"), at("src/edited.js"));
  });
  expect(await guard.rule("rm src/edited.js")).toBe("lose-work");
});

test("a small folder of committed files and the session's own is judged without starting git", async () => {
  const runGit = vi.fn(run);
  const { machine, guard, write } = setUp({ runGit });
  machine.git("commit", "--quiet", "--message", "What was staged");
  await guard.pretend("./generate", write({ "docs/made.html": "", "docs/__pycache__/a.pyc": "" }));
  expect([await guard.rule("rm -r docs scripts"), runGit.mock.calls]).toEqual(["allow", []]);
  write({ "docs/deep/theirs.md": "the person's" })();
  expect(await guard.rule("rm -r docs scripts")).toBe("lose-work");
});
