// What Belay really registers with Pi.
import * as host from "@earendil-works/pi-coding-agent";
import * as v from "valibot";
import { userSchema } from "../../src/base/config/index.ts";
import { activate } from "../../src/interfaces/pi/index.ts";
import { createMachine, writeFiles } from "../../test/support/machine.ts";

export const FEATURES = Object.keys(v.parse(userSchema, {}).features);

/** For each list of features, starts an attended session in a made-up repository with only those on. */
export async function registeredWith(lists) {
  const machine = createMachine();
  const before = { ...process.env };
  Object.assign(process.env, machine.env);
  try {
    machine.commit({ "README.md": "" });
    const results = [];
    for (const on of lists) {
      const features = Object.fromEntries(FEATURES.map((name) => [name, on.includes(name)]));
      writeFiles(machine.state, { "config.json": { features } });
      results.push(await inSession(machine));
    }
    return results;
  } finally {
    for (const name of Object.keys(machine.env)) delete process.env[name];
    Object.assign(process.env, before);
    machine.remove();
  }
}

async function inSession({ project: cwd, agent: agentDir }) {
  const extensionFactories = [host.createToolSearchExtension(), (pi) => activate(pi, host)];
  const resourceLoader = new host.DefaultResourceLoader({ cwd, agentDir, noExtensions: true, extensionFactories });
  await resourceLoader.reload();
  const sessionManager = host.SessionManager.inMemory(cwd);
  const { session } = await host.createAgentSession({ cwd, agentDir, resourceLoader, sessionManager });
  const known = session.getAllTools().map(({ name }) => name);
  const runner = session.extensionRunner;
  const fail = (error) => {
    throw new Error(error.error ?? error);
  };
  const notify = (message, level) => level === "error" && fail(message);
  await session.bindExtensions({ mode: "rpc", uiContext: { ...runner.getUIContext(), notify }, onError: fail });
  const active = session.getActiveToolNames();
  const tools = session.getAllTools().filter(({ name }) => !known.includes(name));
  const commands = runner.getRegisteredCommands();
  await runner.emit({ type: "session_shutdown", reason: "quit" });
  session.dispose();
  return { tools, commands, active };
}
