import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { furnish } from "../../features/guard/project.ts";
import { useMachine, writeFiles } from "../../support/index.ts";

test("explains a verdict, and runs and records nothing", async () => {
  const machine = furnish(useMachine());
  expect(await machine.belay(["check", "--", "rm", "drafts/my plan.md"])).toMatchObject({
    code: 1,
    stdout: "ask    This would delete drafts/my plan.md: that work exists nowhere else. [lose-work]\n",
  });
  const allowed = await machine.belay(["check", "--json", "--", "touch made && ls"]);
  expect([allowed.code, JSON.parse(allowed.stdout)]).toMatchObject([0, { verdict: "allow", rule: "ordinary" }]);
  const held = await machine.belay([
    "check",
    "--json",
    "--profile",
    "strict",
    "--message",
    "What if we did?",
    "--",
    "touch made",
  ]);
  expect([held.code, JSON.parse(held.stdout)]).toMatchObject([1, { verdict: "hold", rule: "strict-00" }]);
  expect([join(machine.project, "made"), machine.state].filter(existsSync)).toEqual([]);
});

test("a batch gives one line for each line, and only a session remembers", async () => {
  const machine = furnish(useMachine());
  const write = { tool: "write", input: { path: "notes.txt", content: "" } };
  const lines = [
    [{ command: "rm edited.js", cwd: "src" }, "ask"],
    [{ command: "echo \u2028" }, "allow"],
    [{ command: "cat notes.txt", session: "a" }, "allow"],
    [write, "ask"],
    [{ ...write, session: "b" }, "ask"],
    [{ ...write, session: "a" }, "allow"],
    [{ command: 3 }, "deny"],
    [{}, "deny"],
  ];
  const input = `${lines.map(([line]) => JSON.stringify(line)).join("\n")}\n\nnot JSON`;
  const { code, stdout } = await machine.belay(["check", "--batch"], { input });
  const verdicts = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line).verdict);
  expect([code, verdicts]).toEqual([1, [...lines.map(([, verdict]) => verdict), "deny", "deny"]]);
});

test("bad usage, and a rule that fails its example, exit 2", async () => {
  const machine = useMachine();
  expect((await machine.belay(["check"])).code).toBe(2);
  const rule = { verdict: "deny", command: "make", reason: "Use npm.", examples: { match: "cmake" } };
  writeFiles(machine.state, { "config.json": { rules: [rule] } });
  expect(await machine.belay(["check", "--", "ls"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('its example "cmake"'),
  });
});
