import { expect } from "vitest";
import { useMachine, useModel } from "./index.ts";
import { SAMPLE } from "./sample.ts";

/** A machine with a committed project and a scripted model. `attempt` runs `belay run` and gives its one attempt. */
export async function useProject(script, files = SAMPLE) {
  const machine = useMachine();
  const model = await useModel(machine, script);
  const base = machine.commit(files);
  const start = (args = [], options = {}) =>
    machine.belay(["run", "--yes", "--json", "--task", "Mend the rounding bug", ...args], options);
  const attempt = async (args, options) => attemptOf(await start(args, options));
  return { ...machine, model, base, start, attempt };
}

export function attemptOf({ code, stdout, stderr }) {
  expect(stdout, stderr).not.toBe("");
  const [attempt] = JSON.parse(stdout).attempts;
  expect(code).toBe(attempt.verdict === "verified" ? 0 : 1);
  return attempt;
}
