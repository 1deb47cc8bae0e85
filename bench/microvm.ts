// A job from the snapshot against the same job after a cold boot of the same guest. Needs QEMU and a C compiler.
import { Ledger } from "../src/base/ledger/index.ts";
import { saveTarget } from "../src/features/microvm/index.ts";
import { ACCELERATORS, openTarget, runJob } from "../src/flows/microvm/index.ts";
import { createMachine } from "../test/support/machine.ts";
import { median, race, showRatio } from "./measure.ts";

const ROUNDS = 3;
const machine = createMachine();
Object.assign(process.env, machine.env);
try {
  machine.commit({ "a.txt": "a\n" });
  saveTarget({});
  const onProgress = (step) => console.error(`vm: ${step}`);
  const { accelerator } = await openTarget({}).prepare({}, onProgress);
  using ledger = new Ledger();
  const untilExit = { snapshot: [], cold: [] };
  const job = (start) => async () => {
    const request = { ledger, cwd: machine.project, command: ["cat", "a.txt"], cold: start === "cold", onProgress };
    const { stdout, ms, teardown } = await runJob(request);
    if (stdout !== "a\n" || !teardown.clean) throw new Error(`The job went wrong: ${stdout}`);
    untilExit[start].push(ms);
  };
  const whole = await race({ snapshot: job("snapshot"), cold: job("cold") }, { rounds: ROUNDS, warmUp: 1 });
  const [snapshot, cold] = Object.values(untilExit).map((times) => median(times.slice(1)));
  console.log(`Under ${ACCELERATORS[accelerator]}:`);
  showRatio("a job from the snapshot, teardown and receipt too, against a cold boot", whole.snapshot, whole.cold, 0.33);
  showRatio("the same, up to the command's exit", snapshot, cold);
} finally {
  machine.remove();
}
