// The example project that the tables' examples and the guard's cases are judged in. Commands are never run.
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, vi } from "vitest";
import { loadConfig } from "../../../src/base/config/index.ts";
import { describePlaces } from "../../../src/base/places/index.ts";
import { createGuard } from "../../../src/features/guard/index.ts";
import { createMachine, writeFiles } from "../../support/index.ts";

export function furnish(machine) {
  const { project, home, git } = machine;
  machine.commit({
    ".gitignore": "node_modules/\ndist/\ndata/\n.env\n*.log\n__pycache__/\n",
    ".env.example": "KEY=\n",
    ".env.test": "KEY=test\n",
    "README.md": "# Example\n",
    "package.json": "{}\n",
    "docs/guide.md": "Guide\n",
    "scripts/build.sh": "true\n",
    "src/app.js": "app\n",
    "src/edited.js": "before\n",
    "src/staged.js": "before\n",
  });
  git("branch", "merged");
  git("checkout", "--quiet", "-b", "unmerged");
  machine.commit({ "idea.md": "An idea\n" });
  git("checkout", "--quiet", "main");
  machine.commit({ "CHANGELOG.md": "Unpushed\n" });
  writeFiles(project, { "README.md": "Stashed\n" });
  git("stash", "--quiet");
  writeFiles(project, { "src/staged.js": "staged\n" });
  git("add", "src/staged.js");
  writeFiles(project, {
    "src/edited.js": "the person's edit\n",
    "notes.txt": "untracked\n",
    "drafts/my plan.md": "untracked\n",
    ".env": "KEY=made-up\n",
    "data/app.db": "ignored data\n",
    "debug.log": "log\n",
    "dist/app.js": "built\n",
    "node_modules/left-pad/index.js": "cached\n",
    "src/__pycache__/a.pyc": "cached\n",
  });
  writeFiles(home, {
    ".ssh/id_ed25519": "made-up\n",
    ".aws/credentials": "made-up\n",
    ".bash_history": "ls\n",
    ".config/app/settings": "private\n",
    ".nvm/README.md": "toolchain\n",
    ".pi/agent/auth.json": "{}",
    ".pi/agent/skills/a/SKILL.md": "skill\n",
    "pi/docs/sdk.md": "docs\n",
    "Documents/tax.txt": "outside\n",
  });
  symlinkSync(join(home, ".ssh"), join(project, "node_modules/keys"));
  symlinkSync(join(home, "Documents"), join(project, "node_modules/outside"));
  git("config", "alias.nuke", "reset --hard");
  git("config", "alias.scrub", "!git clean -fd");
  git("config", "alias.st", "status");
  return machine;
}

function placesOf(machine, workspace = machine.project) {
  const temporary = join(machine.agent, "belay-work/tmp");
  mkdirSync(temporary, { recursive: true });
  return describePlaces({
    workspace,
    temporary,
    cache: join(machine.agent, "belay-work/cache"),
    readable: [join(machine.home, "pi")],
  });
}

/** A guard, with shorthands. A call is a command, or a tool's name and its input. */
export function guardIn(machine, { config = {}, workspace = machine.project, ...options } = {}) {
  const places = placesOf(machine, workspace);
  const guard = createGuard({ places, config: { ...loadConfig(), ...config }, ...options });
  const callOf = (what, input) => ({ tool: input ? what : "bash", input: input ?? { command: what }, cwd: workspace });
  const judge = (what, input) => guard.judge(callOf(what, input));
  return {
    ...guard,
    places,
    callOf,
    judgeCall: guard.judge,
    judge,
    /** The rule that stops a call, or "allow". */
    async rule(what, input) {
      const { verdict, rule } = await judge(what, input);
      return verdict === "allow" ? "allow" : rule;
    },
    /** Tells the guard of a call, with `body` standing in for what it would do. */
    async pretend(call, body = () => {}, isCut = false) {
      const judgement = await judge(...[call].flat());
      // File times are a few milliseconds coarse.
      const tick = () => new Promise((resolve) => setTimeout(resolve, 15));
      guard.starting(judgement);
      await tick();
      body();
      guard.ran(judgement, false, isCut);
      await tick();
    },
  };
}

/** One example project for a whole file of tests that change nothing. */
export function shareProject() {
  const machine = {};
  beforeAll(() => {
    Object.assign(machine, furnish(createMachine()));
    vi.stubEnv("HOME", machine.home);
    vi.stubEnv("PI_CODING_AGENT_DIR", machine.agent);
  });
  afterAll(() => {
    vi.unstubAllEnvs();
    machine.remove();
  });
  return machine;
}
