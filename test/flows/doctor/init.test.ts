import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../../src/base/config/index.ts";
import { initProject } from "../../../src/flows/doctor/index.ts";
import { useMachine, writeFiles } from "../../support/index.ts";

const person = (...answers) => ({ by: "terminal", ask: async () => ({ yes: answers.shift() }) });
const outcomes = ({ files }) => files.map(({ outcome }) => outcome);
const read = ({ project }, path) => readFileSync(join(project, path), "utf8");

test("belay init writes both files at the top of the project, with its own commands, and only on a yes", async () => {
  const machine = useMachine();
  machine.commit({
    "package.json": '\uFEFF{"scripts":{"test":"node --test"}}\r\n',
    "package-lock.json": {},
    "src/a": "",
  });
  const cwd = join(machine.project, "src");
  expect(await machine.belay(["init"], { cwd })).toMatchObject({ code: 2, stderr: expect.stringContaining("--yes") });
  expect(machine.git("status", "--short")).toBe("");
  const { code, stdout } = await machine.belay(["init", "--yes", "--json"], { cwd });
  expect([code, outcomes(JSON.parse(stdout))]).toEqual([0, ["created", "created"]]);
  expect(JSON.parse(read(machine, ".pi/belay.json"))).toEqual({ setup: ["npm ci"], check: ["npm test"], rules: [] });
  expect(read(machine, "AGENTS.md")).toMatch(/tasks small.*Test for real.*what agents claim.* {4}npm test\n$/s);
});

test("each file is a question of its own, and an empty folder gets a valid config", async () => {
  const { project } = useMachine();
  expect(outcomes(await initProject(project, person(true, false)))).toEqual(["created", "declined"]);
  expect(readdirSync(project)).toEqual([".pi"]);
  expect(loadConfig(project).rules).toEqual([]);
});

test("files that exist are left alone, also one that appears during the question", async () => {
  const machine = useMachine();
  writeFiles(machine.project, { ".pi/belay.json": "{} // mine" });
  const ask = async () => {
    writeFiles(machine.project, { "AGENTS.md": "Mine" });
    return { yes: true };
  };
  expect(outcomes(await initProject(machine.project, { by: "terminal", ask }))).toEqual(["kept", "kept"]);
  expect([read(machine, ".pi/belay.json"), read(machine, "AGENTS.md")]).toEqual(["{} // mine", "Mine"]);
});

test("nothing is written through a link", async () => {
  const { home, project } = useMachine();
  const elsewhere = join(home, "elsewhere");
  mkdirSync(elsewhere);
  symlinkSync(elsewhere, join(project, ".pi"));
  symlinkSync(join(elsewhere, "new.md"), join(project, "AGENTS.md"));
  expect(outcomes(await initProject(project, person(true, true)))).toEqual(["kept", "kept"]);
  expect(readdirSync(elsewhere)).toEqual([]);
});

test("a CLAUDE.md is not hidden behind a new AGENTS.md", async () => {
  const { project } = useMachine();
  writeFiles(project, { "CLAUDE.md": "Mine" });
  const { files } = await initProject(project, person(false, true));
  expect(files[1]).toMatchObject({ outcome: "kept", reason: expect.stringContaining("CLAUDE.md") });
});

test("the home folder is no project", async () => {
  const { home } = useMachine();
  await expect(initProject(home, person(true, true))).rejects.toThrow("is not a project");
  expect(readdirSync(home)).not.toContain("AGENTS.md");
});
