import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findProgram } from "../../../src/base/system/index.ts";
import { CHECKOUT, call, ESC, fail, usePi, write, writeFiles } from "../../support/index.ts";
import { useTerminal } from "../../support/terminal.ts";
import { addExtension, eventsOf, promptIn, role, toolsIn, useRoles } from "./support.ts";

const skill = (name) => `---\nname: ${name}\ndescription: About ${name}\n---\nSteps.\n`;
const said = async (turn) => (await turn).notices.join("\n");

test("with everything on, a plain session's request grows by at most 1,500 bytes, and the hint leads to tools", async () => {
  const { machine, model } = await useRoles();
  await machine.run("pi", ["-p", "Go"]);
  model.script = [call("tool_search", { query: "write a new tool", limit: 3 })];
  await usePi(machine).prompt("Go");
  const [bare, ours] = model.requests;
  const added = Buffer.byteLength(JSON.stringify(ours)) - Buffer.byteLength(JSON.stringify(bare));
  expect(added).toBeLessThanOrEqual(1500);
  expect(toolsIn(ours)).toEqual(["bash", "commit", "delegate", "edit", "read", "tool_search", "write"]);
  expect(promptIn(ours)).toMatch(/tool_search .*board, journeys.*history.*constraints, reviews/);
});

test("a role replaces the prompt, tools, model and thinking level, and off puts them back", async () => {
  const { machine, model } = await useRoles({
    sage: "tools: Read, Glob, Nothing\nmodel: thinker\nthinking: high\nskills: one\ndelegate: builder",
    heir: "useAgentFile: true",
  });
  writeFiles(machine.agent, { "skills/one/SKILL.md": skill("one"), "skills/two/SKILL.md": skill("two") });
  writeFiles(machine.project, { ".pi/skills/local/SKILL.md": skill("local") });
  const pi = usePi(machine, ["--approve"]);
  const send = async () => (await pi.prompt("Go")) && model.requests.at(-1);
  const plain = await send();

  expect(await said(pi.prompt("/agent sage"))).toMatch(/on scripted\/thinker.*not here: Nothing/s);
  const sage = await send();
  expect(sage).toMatchObject({ model: "thinker", reasoning_effort: "high" });
  expect(toolsIn(sage)).toEqual(["delegate", "find", "read"]);
  expect(promptIn(sage)).toMatch(/^You are sage\./);
  for (const part of ["About one", "About local", "- builder: Carries", machine.project])
    expect(promptIn(sage)).toContain(part);
  expect(promptIn(sage)).toMatch(/Date: \d{4}-\d\d-\d\d/);
  expect(promptIn(sage)).not.toMatch(/About two|Project lore|inside pi|tool_search|planner/);
  expect(await said(pi.prompt("/agent-prompt"))).toBe(promptIn(sage));
  expect(await said(pi.prompt("/agent-tools"))).toMatch(/3 tools\.(\n {2}(read|find|delegate)){3}$/);

  await pi.prompt("/agent heir");
  const heir = await send();
  expect(heir.model).toBe("model");
  expect(toolsIn(heir)).toEqual(toolsIn(plain).filter((name) => name !== "delegate"));
  expect(promptIn(heir)).toMatch(/About two.*Project lore/s);

  await pi.prompt("/agent sage");
  await pi.prompt("/agent off");
  const after = await send();
  expect([after.model, after.reasoning_effort, toolsIn(after)]).toEqual(["model", undefined, toolsIn(plain)]);
  expect(promptIn(after).split("\n").sort()).toEqual(promptIn(plain).split("\n").sort());
  expect(eventsOf(machine, "role.changed").map(({ payload }) => payload.role)).toEqual(["sage", "heir", "sage", null]);
});

test("the list holds against tools that are added later, and against calls nested in codemode", async () => {
  const { machine, model } = await useRoles({ narrow: "tools: read, codemode, wanted, grep", none: "tools: []" });
  addExtension(
    machine,
    "pushy",
    `tool("lurker", { exposure: "deferred" }); tool("ffgrep"); tool("wanted", { defaultActive: false });
     pi.on("before_agent_start", () => tool("late"));
     pi.on("turn_end", () => tool("later"));`,
  );
  const pi = usePi(machine);
  await pi.prompt("/agent narrow");
  model.script = [
    call("late", {}),
    call("later", {}),
    write("b.txt", "x"),
    call("codemode", { code: "return await tools.lurker({})" }),
    call("wanted", {}),
  ];
  const { results } = await pi.prompt("Go");
  for (const request of model.requests)
    expect(toolsIn(request)).toEqual(["codemode", "ffgrep", "grep", "read", "wanted"]);
  expect(results.map(({ failed }) => failed)).toEqual([true, true, true, true, true, false]);
  expect(results[3].text).toContain("the role narrow does not have the tool lurker");
  expect(machine.git("status", "--porcelain")).toBe("?? wanted.ran");

  await pi.prompt("/agent none");
  await pi.prompt("Go");
  expect(toolsIn(model.requests.at(-1))).toEqual([]);
  await pi.prompt("/agent off");
  await pi.prompt("Go");
  expect(toolsIn(model.requests.at(-1))).toEqual(expect.arrayContaining(["late", "later", "bash"]));
  expect(toolsIn(model.requests.at(-1))).not.toContain("wanted");
});

test("a tool that an extension writes into the provider's request is taken out", async () => {
  const { machine, model } = await useRoles({ narrow: "tools: read" });
  addExtension(
    machine,
    "native",
    `pi.on("before_provider_request", (e) => void e.payload.tools.push({ type: "web" }));`,
  );
  const extensions = [join(machine.agent, "extensions/native/index.js"), join(CHECKOUT, "extension.ts")];
  await machine.run("pi", [...extensions.flatMap((path) => ["-e", path]), "-p", "Go"], {
    env: { PI_DEFAULT_AGENT: "narrow" },
  });
  expect(model.requests.map(toolsIn)).toEqual([["read"]]);
});

test("the role survives a resume, and so does its end", async () => {
  const { machine, model, print } = await useRoles({ sage: "tools: read\nmodel: scripted/thinker" });
  await print(["/agent sage", "Go"]);
  writeFiles(machine.agent, {
    "agents/sage.md": role("sage", "tools: ls\nmodel: scripted/thinker").replace("You are", "Now"),
  });
  const resumed = await print(["--continue", "Again", "/agent-prompt first", "/agent off"]);
  expect(resumed.stderr).toMatch(/^You are sage\./);
  await print(["--continue", "Once more"], { PI_DEFAULT_AGENT: "planner" });
  expect(model.requests.map((request) => [request.model, promptIn(request).slice(0, 9), toolsIn(request)])).toEqual([
    ["thinker", "You are s", ["read"]],
    ["thinker", "Now sage.", ["ls"]],
    ["model", "You are a", ["bash", "delegate", "edit", "read", "tool_search", "write"]],
  ]);
});

test("the default role comes from the environment, then from /agent-default, then from pi-agents", async () => {
  const { machine, model, print } = await useRoles({ one: "", two: "", old: "model: __PI_DEFAULT_MODEL__" });
  writeFiles(machine.home, { ".pi/pi-agents.json": { defaultAgent: "old" } });
  const first = await print(["--model", "thinker", "Go", "/agent-default one", "/agent-default nobody"]);
  expect(first.stderr).toMatch(/start in the role one.*no role named "nobody"/s);
  await print(["Go"]);
  await print(["Go", "/agent-default off"], { PI_DEFAULT_AGENT: "two" });
  await print(["Go"]);
  expect(model.requests.map((request) => promptIn(request).split(" ", 3)[2].slice(0, 3))).toEqual([
    "old",
    "one",
    "two",
    "a",
  ]);
  expect(model.requests[0].model).toBe("model");
});

test("nothing is sent without a role that the session must have", async () => {
  const { machine, model, print } = await useRoles({ far: "model: other/model", gone: "tools: read" });
  for (const [name, cause] of [
    ["nobody", /no role named "nobody"/],
    ["far", /needs the model other\/model/],
  ]) {
    const { code, stderr } = await print(["Go"], { PI_DEFAULT_AGENT: name });
    expect([code, stderr]).toEqual([1, expect.stringMatching(cause)]);
  }
  expect((await print(["/agent nobody", "Go"])).code).toBe(1);
  expect(model.requests).toEqual([]);
  await usePi(machine, ["--no-session"], { env: { PI_DEFAULT_AGENT: "far" } }).prompt("Go", true);
  expect(promptIn(model.requests.pop())).toMatch(/^You are far/);

  await print(["/agent gone", "Go"]);
  rmSync(join(machine.agent, "agents/gone.md"));
  const pi = usePi(machine, ["--continue"]);
  expect(await said(pi.prompt("Again"))).toContain('no role named "gone"');
  expect(model.requests).toHaveLength(1);
  await pi.prompt("/agent off");
  await pi.prompt("Again");
  expect(toolsIn(model.requests[1])).toContain("bash");
});

test("a missing model is asked about, a missing package is refused, and a no changes nothing", async () => {
  const { machine, model } = await useRoles({ far: "model: fable\ntools: ls", web: "requires: pi-web-access" });
  const pi = usePi(machine);
  await pi.prompt("/agent planner");
  expect(await said(pi.prompt("/agent web"))).toContain("pi install npm:pi-web-access");
  expect(await said(pi.prompt("/agent far", false))).toContain("needs the model fable");
  await pi.prompt("Go");
  expect(toolsIn(model.requests[0])).toEqual(["delegate", "find", "grep", "ls", "read"]);
  expect((await pi.prompt("/agent far", true)).dialogs[0].text).toContain("Use scripted/model in its place?");
  await pi.prompt("Go");
  expect(toolsIn(model.requests[1])).toEqual(["ls"]);
});

test("a project's roles need trust that somebody gave, and the list and the selector go by origin", async () => {
  const { machine } = await useRoles({ mine: "", bad: "thinking: lots" });
  writeFiles(machine.project, { ".pi/agents/planner.md": role("planner", "color: red") });
  const pi = usePi(machine);
  expect(await said(pi.prompt("/agent-list"))).toMatch(
    /trust in Pi\.\nGlobal\n {2}mine.*bad\.md:4: "thinking".*\/trust/s,
  );
  expect(await said(pi.prompt("/agent planner"))).toContain("planner (bundled)");
  writeFiles(machine.agent, { "trust.json": { [machine.project]: true } });
  expect(await said(pi.prompt("/agent-list"))).toMatch(/^Project\n.*Global.*Bundled.*planner \(overridden\).*"color"/s);
  expect(await said(pi.prompt("/agent", ESC))).not.toContain("Role:");
  expect(await said(pi.prompt("/agent", "Project: planner"))).toContain("planner (project)");
  expect(await said(pi.prompt("/agent", "off"))).toContain("The role is off.");
});

test("with roles switched off there is no command, tool or default", async () => {
  const { machine, model, print } = await useRoles({}, [write("b.txt", "x")]);
  writeFiles(machine.state, { "config.json": { features: { roles: false } } });
  await print(["/agent planner"]);
  expect(toolsIn(model.requests[0])).not.toContain("delegate");
  expect(existsSync(join(machine.project, "b.txt"))).toBe(true);
});

test("the role follows the branch through the session's tree", async () => {
  const { machine, model } = await useRoles({ sage: "tools: read\nmodel: thinker" });
  addExtension(
    machine,
    "jump",
    `pi.registerCommand("jump", { handler: (n, ctx) =>
       ctx.navigateTree(ctx.sessionManager.getEntries().filter((e) => e.message?.role === "assistant")[n].id) });`,
  );
  const pi = usePi(machine);
  for (const message of ["Go", "/agent sage", "Go", "/jump 0", "Go", "/jump 1", "Go", "/agent off", "Go"])
    await pi.prompt(message);
  const [plain, sage, ...rest] = model.requests.map((request) => [request.model, toolsIn(request)]);
  expect([sage, ...rest]).toEqual([["thinker", ["read"]], plain, sage, plain]);
});

test.skipIf(!findProgram("tmux"))(
  "Alt+A opens the selector, which groups, filters and fits a small terminal",
  async () => {
    const names = Array.from({ length: 30 }, (_, index) => [`role-${index + 10}`, "tools: ls"]);
    const { machine } = await useRoles(Object.fromEntries(names));
    const { see, press } = useTerminal(machine, "50", "20");
    await see("belay: default");
    press("M-a");
    expect(await see("→ role-10")).toMatch(/Choose a role\n Global\n/);
    press("Up");
    await see("→ off");
    press("p", "l", "a", "n");
    expect(await see("Choose a role: plan")).toMatch(/Bundled with Belay\n → planner/);
    press("Enter");
    await see("Role: planner (bundled)");
    press("M-a");
    await see("→ planner *");
  },
);

test.each(["anthropic-messages", "openai-responses", "google-generative-ai"])(
  "what was sent is read from a request in the format %s",
  async (api) => {
    const { machine, model, print } = await useRoles({ narrow: "tools: read" }, [fail(400, "No")]);
    const file = join(machine.agent, "models.json");
    writeFileSync(file, readFileSync(file, "utf8").replace("openai-completions", api));
    addExtension(
      machine,
      "signer",
      `pi.on("before_provider_request", ({ payload }) => {
         Object.assign(payload, JSON.parse(JSON.stringify({ ...payload, config: undefined }).replace("are narrow", "are changed")), 
           payload.config && { config: { ...payload.config, systemInstruction: "You are changed." } });
       });`,
    );
    const { stderr } = await print(["/agent narrow", "Go", "/agent-prompt", "/agent-tools"]);
    expect(stderr).toMatch(/\nYou are changed\..*had 1 tool\.\n {2}read\n/s);
    expect(JSON.stringify(model.requests[0].tools)).toContain('"read"');
  },
);

test("a file that would have made Pi ask about trust is no answer when it appears later", async () => {
  const { machine } = await useRoles({}, [write(".pi/skills/.drafts/x/SKILL.md", skill("x"))]);
  writeFiles(machine.project, { ".pi/agents/local.md": role("local") });
  addExtension(machine, "anew", `pi.registerCommand("anew", { handler: (_args, ctx) => ctx.newSession() });`);
  const pi = usePi(machine);
  expect((await pi.prompt("Go")).results[0].failed).toBe(false);
  expect(await said(pi.prompt("/agent local"))).toContain("/trust");
  await pi.prompt("/anew");
  expect(await said(pi.prompt("/agent local"))).toContain("/trust");
});

test("a session that pi-agents left in a role resumes in it, and a name counts in any case", async () => {
  const { machine, model, print } = await useRoles({ sage: "tools: read\nmodel: thinker" });
  addExtension(
    machine,
    "old",
    `pi.registerCommand("old", { handler: async (name) => pi.appendEntry("nerisma-agents/active", { name }) });`,
  );
  await machine.run("pi", ["-p", "Go", "/old sage"]);
  await print(["--continue", "Go", "/agent off", "Go", "/agent Sage", "Go"]);
  const [, resumed, off, again] = model.requests.map((request) => [request.model, toolsIn(request)]);
  expect([resumed, again]).toEqual(Array(2).fill(["thinker", ["read"]]));
  expect(off).toEqual(["model", expect.arrayContaining(["bash", "write"])]);
});
