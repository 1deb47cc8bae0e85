import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { crashAndResume, WORK } from "./crash.ts";

const args = ["-e", fileURLToPath(import.meta.resolve("./killer.ts"))];

/** Kills Pi at each step in turn, from `first` until the turn has ended. */
async function sweep(work, first, stride = 1) {
  const stages = [];
  for (let step = first; !stages.some((stage) => stage.startsWith("at turn_end")); step += stride) {
    const { killed, stage, outcomes } = await crashAndResume([work], { args, env: { KILL_AT: String(step) } });
    if (!killed) break;
    stages.push(`${stage}: ${outcomes.join(" ")}`);
  }
  return stages;
}

test("a call gets a true answer after a kill at any stage of its path", { timeout: 400_000 }, async () => {
  expect(await sweep(WORK.single, 1)).toEqual([
    "before request.started: NOT_ASKED",
    "after request.started: NOT_ASKED",
    "before request.finished: NOT_ASKED",
    "after request.finished: NOT_ASKED",
    "at tool_call: NOT_STARTED",
    "before call.started: NOT_STARTED",
    "after call.started: OUTCOME_UNKNOWN",
    "at tool_result: OUTCOME_UNKNOWN",
    "before call.finished: OUTCOME_UNKNOWN",
    "after call.finished: FINISHED",
    "at turn_end: FINISHED",
  ]);
});

test("so does a script, after a kill at any stage of the call nested in it", { timeout: 400_000 }, async () => {
  const stages = await sweep(WORK.nested, 10, 2);
  expect(new Set(stages.map((stage) => stage.split(": ")[1]))).toEqual(new Set(["OUTCOME_UNKNOWN", "FINISHED"]));
});
