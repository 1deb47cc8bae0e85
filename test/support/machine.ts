// A made-up machine: a throwaway home folder with Pi's agent folder in it, for the tests and the benchmarks.
import { execFileSync, spawn } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { makeHome, writeFiles } from "../../src/flows/demo/home.ts";

export const CHECKOUT = join(import.meta.dirname, "../..");
export const BELAY = join(CHECKOUT, "bin/belay.js");

export { writeFiles };

export function createMachine() {
  const { root, home, agent, project, env } = makeHome();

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
