// A made-up machine: a throwaway home folder with Pi's agent folder in it, for the tests, the benchmarks and the demo.
import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export const CHECKOUT = join(import.meta.dirname, "../..");
export const BELAY = join(CHECKOUT, "bin/belay.js");

export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), typeof content === "string" ? content : JSON.stringify(content, null, 2));
  }
}

export function createMachine() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "belay-machine-")));
  const home = join(root, "home");
  const agent = join(home, ".pi/agent");
  const project = join(home, "project");
  const env = { PATH: process.env.PATH, HOME: home, PI_CODING_AGENT_DIR: agent, PI_OFFLINE: "1", LANG: "C.UTF-8" };
  mkdirSync(project, { recursive: true });
  writeFiles(home, { ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n" });

  const git = (...args) => execFileSync("git", args, { cwd: project, env, encoding: "utf8", stdio: "pipe" }).trimEnd();

  /** Starts a program in the project. The promise also carries the `child`, and gives all that it printed. */
  function run(program, args, options = {}) {
    const child = spawn(program, args, { cwd: options.cwd ?? project, env: { ...env, ...options.env } });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    if (!options.keepInput) child.stdin.end(options.input);
    const done = new Promise((resolve, reject) => {
      child.on("error", reject).on("close", (code, signal) => resolve({ code, signal, ...output }));
    });
    return Object.assign(done, { child, output });
  }

  return {
    root,
    home,
    agent,
    state: join(agent, "belay"),
    project,
    env,
    git,
    run,
    belay: (args, options) => run(process.execPath, [BELAY, ...args], options),
    /** Writes files into the project and commits everything, making the repository if need be. */
    commit(files) {
      writeFiles(project, files);
      git("init", "--quiet");
      git("add", "--all");
      git("commit", "--quiet", "--message", "Add files");
      return git("rev-parse", "HEAD");
    },
    remove() {
      // Without root, a folder that a test left read-only cannot be emptied.
      if (process.getuid() !== 0) execFileSync("chmod", ["-R", "u+rwX", root]);
      rmSync(root, { recursive: true, force: true });
    },
  };
}
