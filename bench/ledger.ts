// A synced ledger append against a bare append of the same bytes with fdatasync, on the same disk.
import { fdatasyncSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { Ledger } from "../src/base/ledger/index.ts";
import { auditEvidence } from "../src/base/receipt/index.ts";
import { createMachine } from "../test/support/machine.ts";
import { race, showRatio } from "./measure.ts";

const machine = createMachine();
const ledger = new Ledger(machine.state);
const file = openSync(join(machine.state, "bare.jsonl"), "a");
const call = (summary) => ({
  call: "toolu_01A09q90qw90lq917835lq9",
  tool: "bash",
  summary,
  inputDigest: "5f".repeat(32),
  verdict: "allow",
  rule: "ordinary",
  reason: "Nothing can be lost or leave the machine.",
});
const COMMAND = "cd packages/cart && npm test -- --grep 'rounds to the nearest cent' 2>&1 | tail -n 40\n";

/** Long enough to include SQLite's checkpoints, and for neither side to pay for what the other left unsynced. */
const BATCH = 300;
const batch = (append) => () => {
  for (let n = 0; n < BATCH; n++) append();
};

async function compare(label, payload) {
  const { belay, bare } = await race(
    {
      belay: batch(() => ledger.append("session:0198c0de-7a11-7000-8000-00000000be1a", "call.judged", payload)),
      bare: batch(() => {
        writeSync(file, `${JSON.stringify(payload)}\n`);
        fdatasyncSync(file);
      }),
    },
    { rounds: 15, warmUp: 2 },
  );
  showRatio(label, belay / BATCH, bare / BATCH, 1.5);
}

await compare("append: a typical call, new ledger", call(COMMAND));
await compare("append: the longest summary, new ledger", call(COMMAND.repeat(24).slice(0, 2000)));
ledger.transaction(() => {
  for (let n = 0; n < 500_000; n++) ledger.append(`session:${n % 2000}`, "call.judged", call(COMMAND));
});
await compare("append: a typical call, after 500,000 events", call(COMMAND));
const started = performance.now();
const { events } = await auditEvidence(ledger);
console.log(`audit: ${events} events in ${((performance.now() - started) / 1000).toFixed(1)} s`);
ledger.close();
machine.remove();
