import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { findProgram } from "../../../src/base/system/index.ts";
import { createMachine, writeFiles } from "../../support/index.ts";

export const canBoot = process.arch === "x64" && ["qemu-system-x86_64", "cc"].every((name) => findProgram(name));

/** Generous, since emulation on a busy machine is slow. No test waits for it. */
export const SLOW = 900_000;

/** A made-up machine with a guest. Preparing one is costly, so many tests share it, each with a project of its own. */
export async function machineWithGuest() {
  const machine = createMachine();
  const args = ["--memory", "384M", "--accelerator", "tcg", "--json", "--yes"];
  const prepared = await machine.belay(["vm", "prepare", ...args]);
  expect(prepared.code, prepared.stderr).toBe(0);
  let projects = 0;

  function project(files = { "a.txt": "a\n" }, name = "project") {
    const cwd = join(machine.home, `${name} ${++projects}`);
    const git = (...words) => execFileSync("git", words, { cwd, env: machine.env, encoding: "utf8", stdio: "pipe" });
    mkdirSync(cwd);
    writeFiles(cwd, files);
    git("init", "--quiet");
    git("add", "--all");
    git("commit", "--quiet", "--message", "Add files");
    const belay = (words, options = {}) => machine.belay(words, { cwd, ...options });
    async function job(line, flags = [], options = {}) {
      const { code, stdout, stderr } = await belay(["vm", "run", "--json", ...flags, "--", line], options);
      expect(stdout, stderr).not.toBe("");
      return { code, ...JSON.parse(stdout) };
    }
    return { cwd, git, belay, job, read: (path) => readFileSync(join(cwd, path), "utf8") };
  }

  const runs = join(machine.agent, "belay-work/vm");
  return { ...machine, prepared, newProject: project, runFolders: () => (existsSync(runs) ? readdirSync(runs) : []) };
}
