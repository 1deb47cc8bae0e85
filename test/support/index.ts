import { onTestFinished, vi } from "vitest";
import { createMachine } from "./machine.ts";
import { startModel } from "./scripted-model.ts";

export * from "./machine.ts";
export * from "./scripted-model.ts";

/** A machine that lasts for one test. Code that runs in the test's own process sees its home folder too. */
export function useMachine() {
  const machine = createMachine();
  vi.stubEnv("HOME", machine.home);
  vi.stubEnv("PI_CODING_AGENT_DIR", machine.agent);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    machine.remove();
  });
  return machine;
}

/** A scripted model that lasts for one test, as the default model of the machine's Pi. */
export async function useModel(machine, script) {
  const model = await startModel(script);
  model.install(machine.agent);
  onTestFinished(model.close);
  return model;
}
export * from "./rpc.ts";
export * from "./sample.ts";
