import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import {
  activeRole,
  allowsTool,
  findModel,
  findRole,
  isTrustedFolder,
  loadRoles,
  parseRole,
  toolsOf,
} from "../../../src/features/roles/index.ts";
import { useMachine, writeFiles } from "../../support/index.ts";

const file = (fields, name = "r") => `---\nname: ${name}\ndescription: Does things\n${fields}\n---\nWork well.\n`;
const parse = (text) => parseRole(text, "r.md", "global");
const errors = (text) => parse(text).problems.flatMap((p) => (p.severity === "error" ? `${p.line}: ${p.message}` : []));

test.each([
  ["", { tools: undefined, skills: undefined, model: undefined, useAgentFile: false, delegate: [] }],
  ["tools: read, grep # few", { tools: ["read", "grep"] }],
  ["tools: [Read, Glob, MultiEdit, Edit]", { tools: ["read", "find", "edit"] }],
  ["tools:\n- read\n- mcp__docs\n- mcp:git/log", { tools: ["read", "mcp__docs__*", "mcp__git__log"] }],
  ["Tools:read bash", { tools: ["read", "bash"] }],
  ["tools：read、ls", { tools: ["read", "ls"] }],
  ["tools:", { tools: [] }],
  ["tools: []", { tools: [] }],
  ['tools: ""', { tools: [] }],
  ["tools: *", { tools: undefined }],
  ["tools: Read, Bash(git diff:*), Agent(a, b)", { tools: ["read"], delegate: ["a", "b"] }],
  ["disallowedTools: Write, Bash(rm:*)", { tools: undefined, disallowedTools: ["write", "bash"] }],
  ["model: inherit\nthinking: High\ncolor: {: [", { model: undefined, thinkingLevel: "high" }],
  ["model: a/b:7b:low", { model: "a/b:7b", thinkingLevel: "low" }],
  ["thinking: false\ninheritSkills: false", { thinkingLevel: "off", skills: [] }],
  ["useAgentFile: true\nrequires: npm:pi-web-access", { useAgentFile: true, requires: ["pi-web-access"] }],
])("reads %j", (fields, expected) => {
  expect(parse(file(fields)).role).toMatchObject({ name: "r", prompt: "Work well.", ...expected });
});

test.each([
  ['Use it when: user: "fix #12" [now]', 'Use it when: user: "fix #12" [now]'],
  ['"Quoted: yes"', "Quoted: yes"],
  ['"Fast" search', '"Fast" search'],
  [">\n  Two\n  model: lines", "Two model: lines"],
])("reads the description %j", (written, description) => {
  expect(parse(`---\nname: r\ndescription: ${written}\ntools: ls\n---\nx`).role).toMatchObject({
    description,
    tools: ["ls"],
  });
});

test.each([
  ["Just text", /^1: .*starts with/],
  ["---\nname: r\n", /^1: .*never closed/],
  ["---\ndescription: d\n---\nx", /^1: "name" is required/],
  ["---\nname: r\ndescription:\n---\nx", /^3: "description" is required/],
  [file("", "../up"), /^2: "name" must/],
  [file("", "off"), /^2: "name" cannot/],
  [file("tools: [read"), /^4: "tools" is not valid YAML/],
  [file("tools:\n  read: true"), /^4: "tools" must be a list/],
  [file("tools: read\ntools: bash"), /^5: "tools" is given a second time/],
  [file("  tools: read"), /^4: A key must start at the margin/],
  [file("\nthinking: lots"), /^5: "thinking" must be one of/],
  [file("requires: a && b"), /^4: "requires" must/],
  [Buffer.from(file(""), "utf16le").toString(), /^1: .*not UTF-8/],
])("refuses %j with its line", (text, error) => {
  expect(errors(text)).toEqual([expect.stringMatching(error)]);
  expect(parse(text).role).toBeUndefined();
});

test("a byte-order mark, line ends and trailing spaces change nothing", () => {
  const text = file("tools:\n  - read\nmodel: m");
  const saved = `\uFEFF\r\n${text.replaceAll("\n", " \r\n")}`;
  expect({ ...parse(saved).role, digest: "" }).toEqual({ ...parse(text).role, digest: "" });
});

test("whatever else the front matter holds, a role that loads has no tool beyond its list", async () => {
  const piece = fc.constantFrom(..."\n :-[]{}\"'#&*|>,", "  ", "x", "model", "skills", "description", "\nhooks:");
  const noise = fc.array(piece, { maxLength: 12 }).map((pieces) => pieces.join("").replaceAll("---", ""));
  await fc.assert(
    fc.property(noise, noise, (before, after) => {
      const { role, problems } = parse(file(`${before}\ntools: read\nother: ${after}`));
      if (role) expect(toolsOf(role, ["read", "bash", "delegate"], ["bash"])).toEqual(["read"]);
      else expect(problems.some(({ severity }) => severity === "error")).toBe(true);
    }),
  );
});

test("tools are matched by name, pattern and twin", () => {
  const exist = ["read", "bash", "fffind", "grep", "mcp__docs__get", "mcp__git__log", "delegate", "secret"];
  const tools = (fields) => toolsOf(parse(file(fields)).role, exist, ["read", "bash", "delegate"]);
  expect(tools("tools: find, ffgrep, mcp__docs, nothing")).toEqual(["fffind", "grep", "mcp__docs__get"]);
  expect(tools("tools:\ndelegate: a")).toEqual(["delegate"]);
  expect(tools("disallowedTools: Bash")).toEqual(["read"]);
  expect(allowsTool(parse(file("tools: re*ead")).role, "read")).toBe(false);
});

test("the first of a name wins, a bad file stops no other, and nothing takes a broken role's place", () => {
  const { project, agent } = useMachine();
  writeFiles(project, { ".pi/agents/a.md": file("", "mine"), ".pi/agents/b.md": file("tools: [", "builder") });
  writeFiles(agent, {
    "agents/A B.MD": file("", "mine"),
    "agents/p.md": file("", "Planner"),
    "agents/README.md": "# Mine",
  });
  mkdirSync(join(agent, "agents/folder.md"));
  symlinkSync("missing", join(agent, "agents/link.md"));

  const trusted = loadRoles({ folder: project, trusted: true });
  expect(["mine", "planner", "code-explorer"].map((name) => findRole(trusted, name).origin)).toEqual([
    "project",
    "global",
    "bundled",
  ]);
  expect(() => findRole(trusted, "Builder")).toThrow(/b\.md:4: /);
  expect(trusted.problems).toHaveLength(3);

  const untrusted = loadRoles({ folder: project, trusted: false });
  expect(["mine", "builder"].map((name) => findRole(untrusted, name).origin)).toEqual(["global", "bundled"]);
  expect(() => findRole(untrusted, "other")).toThrow(/There are: mine, Planner.*\/trust/s);
});

test.each(["latin1", "utf16le"] as const)("a role saved as %s is refused, not garbled", (encoding) => {
  const { agent, project } = useMachine();
  mkdirSync(join(agent, "agents"), { recursive: true });
  writeFileSync(join(agent, "agents/r.md"), `${file("")}Größe`, encoding);
  expect(() => findRole(loadRoles({ folder: project, trusted: true }), "r")).toThrow("not UTF-8");
});

test("a folder is trusted by the nearest decision, or by Pi's default", () => {
  const { project, home, agent } = useMachine();
  expect(isTrustedFolder(project)).toBe(false);
  writeFiles(agent, { "settings.json": { defaultProjectTrust: "always" } });
  expect(isTrustedFolder(project)).toBe(true);
  writeFiles(agent, { "trust.json": { [home]: true, [project]: false } });
  expect([isTrustedFolder(join(project, "sub")), isTrustedFolder(home)]).toEqual([false, true]);
});

test("a model is found only where it is clear which one is meant", () => {
  const models = ["a/m", "b/m", "b/x/y", "a/claude-opus-4-20250514", "a/claude-opus-4-10", "a/claude-opus-4-5"].map(
    (name) => ({ provider: name[0], id: name.slice(2) }),
  );
  const find = (written, provider = "c") =>
    models.indexOf(findModel(written, models, { current: { provider, id: "z" }, byDefault: "b/m" }));
  expect([find("a/m"), find("m", "b"), find("x/y"), find("opus"), find("__PI_DEFAULT_MODEL__")]).toEqual([
    0, 1, 2, 4, 1,
  ]);
  expect([find("m"), find("c/m"), find("claude"), find("sonnet")]).toEqual([-1, -1, -1, -1]);
});

test("the last mark in a branch says which role is active", () => {
  const mark = (role) => ({ type: "custom", customType: "belay-role", data: { role } });
  expect(activeRole([mark("a"), mark("b"), { type: "message" }])).toBe("b");
  expect(activeRole([mark("a"), mark(null)])).toBeUndefined();
});
