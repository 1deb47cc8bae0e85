import { rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { resolveCall } from "../../../src/features/guard/index.ts";
import { useMachine, writeFiles } from "../../support/index.ts";
import { furnish, guardIn, shareProject } from "./project.ts";

const shared = shareProject();

test.each([
  ["read", "README.md", "allow"],
  ["read", "~/.pi/agent/skills/a/SKILL.md", "allow"],
  ["read", ".env", "credential"],
  ["read", "node_modules/keys/id_ed25519", "credential"],
  ["read", "file:///etc/shado%77", "credential"],
  ["read", "file://%", "unparsed"],
  ["read", 7, "unparsed"],
  ["edit", ".env", "credential"],
  ["edit", "notes.txt", "allow"],
  ["edit", "~/.gitconfig", "write-outside"],
  ["write", "README.md", "allow"],
  ["write", "/tmp/scratch.py", "allow"],
  ["write", "data/app.db", "lose-work"],
  ["write", "node_modules/outside/new", "write-outside"],
  ["write", ".git/hooks/pre-push", "settings"],
  ["write", "~/.pi/agent/belay/config.json", "settings"],
  ["grep", undefined, "allow"],
  ["grep", "~/.aws", "credential"],
  ["ls", "~/.config", "read-private"],
  ["find", "~", "allow"],
])("%s %s: %s", async (tool, path, rule) => {
  expect(await guardIn(shared).rule(tool, { path })).toBe(rule);
});

test.each([
  ["mcp__docs__search", { readOnlyHint: true, openWorldHint: true }, "allow", true],
  ["todo", undefined, "allow", false],
  ["codemode", undefined, "allow", true],
  ["mcp__db__drop", { destructiveHint: true }, "ask", false],
  ["mcp__mail__send", { destructiveHint: false, openWorldHint: true }, "ask", false],
  ["mcp__shop__close", undefined, "ask", false],
  ["mcp__shop__close", { destructiveHint: false }, "ask", false],
  ["mcp__shop__note", { destructiveHint: false, openWorldHint: false }, "allow", false],
  ["powershell", undefined, "ask", false],
])("the tool %s with %j: %s", async (tool, annotations, verdict, readOnly) => {
  expect(await guardIn(shared).judgeCall({ tool, input: {}, cwd: shared.project, annotations })).toMatchObject({
    verdict,
    readOnly,
  });
});

test("a search never returns a credential file's lines", async () => {
  const guard = guardIn(shared);
  const open = ["project/.env.test:1: KEY=test", "project/README.md:1: see .env:1: here"];
  const hidden = [
    "project/.env:1: KEY=made-up",
    "project/.env-2- B=2",
    ".aws/credentials:1: made-up",
    ".bash_history:1: ls",
  ];
  const text = await guard.filterSearch(guard.callOf("grep", { path: "~" }), [...hidden, ...open].join("\n"));
  expect(text.split("\n")).toEqual([...open, "[Belay left out the lines of private files.]"]);
});

test("Pi is handed the real path that was judged", () => {
  const machine = furnish(useMachine());
  const { places, callOf } = guardIn(machine);
  const resolved = (tool, path) => {
    const call = resolveCall(places, callOf(tool, { path }));
    expect(resolveCall(places, call)).toEqual(call);
    return call.input.path;
  };
  writeFiles(machine.project, { "Shot 1\u202fPM.png": "" });
  symlinkSync(join(machine.home, ".ssh/id_ed25519"), join(machine.project, "it\u2019s"));
  const pasted = `/tmp/pi-clipboard-${process.pid}.png`;
  writeFileSync(pasted, "");
  onTestFinished(() => rmSync(pasted));

  expect(resolved("read", "Shot 1 PM.png")).toBe(join(machine.project, "Shot 1\u202fPM.png"));
  expect(resolved("read", "it's")).toBe(join(machine.home, ".ssh/id_ed25519"));
  expect(resolved("write", "it's")).toBe(join(machine.project, "it's"));
  expect(resolved("read", pasted)).toBe(pasted);
  expect(resolved("write", pasted)).toBe(join(places.temporary, pasted.slice(5)));
  expect(resolved("ls", undefined)).toBe(machine.project);
});
