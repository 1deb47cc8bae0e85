// What Belay adds to Pi's memory, with everything on, at the start, right after stretches of work, and at rest.
// V8 doubles its young generation in steps of tens of megabytes while it works, and gives that back at rest.
import { readdirSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { BELAY, createMachine } from "../test/support/machine.ts";
import { SAMPLE } from "../test/support/sample.ts";
import { bash, call, startModel, write } from "../test/support/scripted-model.ts";
import { median } from "./measure.ts";

const ROUNDS = 3;
const PROMPTS = [10, 40];
const REST_MS = 30_000;
const TARGET_MB = 30;

/** A process's resident memory, and what is private to the processes under it, such as the sandbox's holder. */
function megabytesOf(pid, fields = /^Rss: +(\d+)/gm) {
  const kilobytes = [...readFileSync(`/proc/${pid}/smaps_rollup`, "utf8").matchAll(fields)].map(([, size]) => +size);
  const children = readdirSync(`/proc/${pid}/task`).flatMap(
    (task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [],
  );
  const below = children.map((child) => megabytesOf(child, /^Private_(?:Clean|Dirty): +(\d+)/gm));
  return [...kilobytes.map((size) => (size * 1024) / 1e6), ...below].reduce((sum, each) => sum + each, 0);
}

const workOf = (n) => [
  call("read", { path: "src/price.js" }),
  bash("ls -R src test; git status --short"),
  write(`src/part${n}.js`, `export const part = ${n};\n`),
  call("edit", { path: `src/part${n}.js`, edits: [{ oldText: "part =", newText: "piece =" }] }),
  bash(`sort src/part${n}.js > out.txt && rm out.txt src/part${n}.js`),
];

async function session(machine, model, program, args) {
  const pi = machine.run(program, [...args, "--mode", "rpc"], { keepInput: true });
  const lines = createInterface({ input: pi.child.stdout })[Symbol.asyncIterator]();
  async function prompt(script) {
    model.script = script;
    pi.child.stdin.write(`${JSON.stringify({ type: "prompt", message: "Go" })}\n`);
    for (let line = ""; !line.startsWith('{"type":"agent_settled"'); line = (await lines.next()).value)
      if (line.includes('"isError":true') || line.includes('"method":"select"')) throw new Error(line);
  }
  const settled = () => sleep(500).then(() => megabytesOf(pi.child.pid));
  await prompt([]);
  const sizes = { "after one answer": await settled() };
  for (let n = 1; n <= PROMPTS.at(-1); n++) {
    await prompt(workOf(n));
    if (PROMPTS.includes(n)) sizes[`after ${n * workOf(n).length} calls`] = await settled();
  }
  // The next session works while this one rests.
  const rested = sleep(REST_MS).then(async () => {
    sizes["at rest"] = megabytesOf(pi.child.pid);
    pi.child.stdin.end();
    await pi;
  });
  return { sizes, rested };
}

for (const count of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1000, 10_000]) {
  const machine = createMachine();
  const model = await startModel();
  model.install(machine.agent);
  const files = Array.from({ length: count }, (_, n) => [`lib/${n % 10}/${n % (count / 10)}/${n}.js`, `// ${n}\n`]);
  machine.commit({ ...SAMPLE, ...Object.fromEntries(files) });
  const [bare, ours] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    bare.push(await session(machine, model, "pi", []));
    ours.push(await session(machine, model, process.execPath, [BELAY, "pi"]));
  }
  await Promise.all([...bare, ...ours].map(({ rested }) => rested));
  for (const moment of Object.keys(bare[0].sizes)) {
    const [without, withBelay] = [bare, ours].map((samples) =>
      Math.round(median(samples.map(({ sizes }) => sizes[moment]))),
    );
    const verdict = `target ${TARGET_MB}: ${withBelay - without <= TARGET_MB ? "met" : "MISSED"}`;
    console.log(
      `${count} files, ${moment}: ${withBelay} MB against ${without} MB  +${withBelay - without}  ${verdict}`,
    );
  }
  model.close();
  machine.remove();
}
