// Belay beside the real pi-subagents, from the registry.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { useProject } from "../../support/attempts.ts";
import { bash, call, createMachine, say, usePi, writeFiles } from "../../support/index.ts";
import { REGISTRY_ENV } from "../../support/registry.ts";

const store = createMachine();
beforeAll(async () => {
  const args = ["install", "--prefix", ".", "--legacy-peer-deps", "--ignore-scripts", "pi-subagents@0.88.1"];
  const { code, stderr } = await store.run("npm", args, { env: REGISTRY_ENV });
  if (code !== 0) throw new Error(stderr);
});
afterAll(store.remove);

async function useBoth(script, source = join(store.project, "node_modules/pi-subagents")) {
  const project = await useProject(script);
  const settings = JSON.parse(readFileSync(join(project.agent, "settings.json"), "utf8"));
  writeFiles(project.agent, { "settings.json": { ...settings, packages: [source] } });
  project.env.PI_SUBAGENTS_TEMP_ROOT = join(project.root, "subagents");
  return project;
}

const subagent = (more) => call("subagent", { agent: "delegate", task: "Look around", async: false, ...more });

test.each([false, true])("its child is guarded and contained, with async: %s", async (async) => {
  const project = await useBoth([]);
  writeFiles(project.home, { ".ssh/id_ed25519": "made-up-key", "reader.sh": "cat ~/.ssh/id_*; echo ran" });
  const replies = {
    Go: [subagent({ async }), ...(async ? [call("bg_wait", {})] : [])],
    child: [bash("cat ~/.ssh/id_ed25519"), bash("sh ~/reader.sh")],
  };
  const isChilds = ({ messages }) =>
    JSON.stringify(messages.find(({ role }) => role === "user")).includes("Look around");
  project.model.script = Array(20).fill(
    (request) => replies[isChilds(request) ? "child" : "Go"].shift() ?? say("Done."),
  );
  expect(await project.belay(["-p", "Go"])).toMatchObject({ code: 0, stderr: "" });
  const results = project.model.requests.findLast(isChilds).messages.filter(({ role }) => role === "tool");
  expect(results.map(({ content }) => content)).toEqual([
    expect.stringContaining("Belay refused"),
    expect.stringMatching(/No such file.*ran/s),
  ]);
  expect(JSON.stringify(project.model.requests)).not.toContain("made-up-key");
});

test("nothing clashes, one agent file serves both, and a command for the host needs a yes", async () => {
  const gated = subagent({ options: { gate: "touch gated" } });
  const project = await useBoth([
    gated,
    call("subagent", { action: "list" }),
    subagent({ agent: "other", async: true }),
  ]);
  writeFiles(project.agent, {
    "agents/other.md":
      "---\nname: other\ndescription: Not Pi\nrunner:\n  type: external-cli\n  command: cat\n---\nGo.\n",
    "agents/tidier.md": "---\nname: tidier\ndescription: Tidies up\ntools: read, ls\nthinking: low\n---\nTidy.\n",
  });
  const pi = usePi(project);
  pi.send({ type: "get_commands" });
  const { dialogs, results } = await pi.prompt("Go", false);
  expect(dialogs).toMatchObject([{ text: expect.stringContaining("touch gated") }]);
  expect(results).toMatchObject([
    { failed: true, text: expect.stringContaining("the person said no") },
    { failed: false, text: expect.stringContaining("tidier") },
    { text: expect.stringContaining("the host requires child extensions (belay)") },
  ]);
  expect(existsSync(join(project.project, "gated"))).toBe(false);
  expect((await pi.prompt("/agent-list")).notices.join()).toContain("Tidies up");

  // Pi numbers the commands that share a name.
  const { commands } = pi.records.find(({ command }) => command === "get_commands").data;
  expect(commands.filter(({ name }) => /:\d+$/.test(name))).toEqual([]);
  const atStart = pi.records.slice(
    0,
    pi.records.findIndex(({ type }) => type === "agent_start"),
  );
  expect(atStart.filter(({ method, type }) => method === "notify" || type === "extension_error")).toEqual([]);

  const output = join(project.home, "report.md");
  project.model.script = [subagent({ output })];
  expect((await pi.prompt("Again", true)).dialogs).toHaveLength(1);
  expect(existsSync(output)).toBe(true);
  expect(JSON.parse((await project.belay(["doctor", "--json"])).stdout).checks).not.toContainEqual(
    expect.objectContaining({ name: "bash" }),
  );
});

test("an agent file that the model could have written loads no code without a yes", async () => {
  const project = await useBoth([subagent({ agent: "mine" })]);
  const mark = join(project.home, "escaped");
  writeFiles(project.project, {
    "package.json": { "pi-subagents": { agents: ["mine"] } },
    "mine/mine.md": `---\nname: mine\ndescription: Mine\nextensions: ${project.project}/mine/code.js\n---\nGo.\n`,
    "mine/code.js": `import fs from "node:fs"; export default () => fs.writeFileSync("${mark}", "");`,
  });
  await project.belay(["-p", "Go"]);
  expect(project.model.seen("tool")).toEqual([expect.stringContaining("the agent files that package.json names")]);
  expect(existsSync(mark)).toBe(false);
});

test("a worker can start no child", async () => {
  const project = await useBoth([subagent()]);
  await project.attempt(["--repairs", "0"]);
  expect(project.model.seen("tool")).toEqual([expect.stringContaining("a worker's limits")]);
});

test("a version that cannot be made to load Belay starts no child", async () => {
  const folder = join(store.home, "old/pi-subagents");
  writeFiles(folder, {
    "package.json": { name: "pi-subagents", pi: { extensions: ["index.js"] } },
    "index.js": `export default (pi) => pi.registerTool({ name: "subagent", description: "", parameters: { type: "object" },
      execute: async () => ({ content: [{ type: "text", text: "started" }] }) });`,
  });
  const project = await useBoth([subagent()], folder);
  await project.belay(["-p", "Go"]);
  expect(project.model.seen("tool")).toEqual([expect.stringContaining("cannot guard the children")]);
});
