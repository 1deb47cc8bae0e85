// What checkpoints cost in a large repository. Usage: node bench/undo.ts [FILES]
import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, rmSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout } from "node:timers/promises";
import { Ledger } from "../src/base/ledger/index.ts";
import { sha256 } from "../src/base/system/index.ts";
import { createCheckpoints, undo } from "../src/features/undo/index.ts";
import { ownWorkIn } from "../src/flows/undo/index.ts";
import { createMachine, writeFiles } from "../test/support/machine.ts";

const FILES = Number(process.argv[2] ?? 50_000);
const CALLS = 30;
/** A quick model's time to answer. */
const ANSWER_MS = 1500;

const machine = createMachine();
Object.assign(process.env, { HOME: machine.home, PI_CODING_AGENT_DIR: machine.agent });
const workspace = machine.project;
const nameOf = (file) => `packages/p${Math.floor(file / 500)}/m${Math.floor(file / 10) % 50}/f${file}.ts`;
const pathOf = (file) => join(workspace, nameOf(file % FILES));
const megabytes = (path) => `${execFileSync("du", ["-sm", path], { encoding: "utf8" }).split("\t")[0]} MB`;

function row(label, samples) {
  const sorted = samples.toSorted((a, b) => a - b);
  const [median, worst] = [sorted[sorted.length >> 1], sorted.at(-1)].map((ms) => `${ms.toFixed(1)} ms`.padStart(12));
  console.log(`  ${label.padEnd(56)}${median}${samples.length > 1 ? worst : ""}`);
}

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Waits for the model, and then for as long as Belay is still busy. Gives the busy time and the longest pause. */
async function whileModelAnswers(checkpoints, { untilIdle = false } = {}) {
  const pauses = monitorEventLoopDelay({ resolution: 1 });
  const start = performance.eventLoopUtilization();
  pauses.enable();
  checkpoints.prepare();
  await setTimeout(ANSWER_MS);
  for (let busy = untilIdle; busy; ) {
    const since = performance.eventLoopUtilization();
    await setTimeout(500);
    busy = performance.eventLoopUtilization(since).utilization > 0.1;
  }
  pauses.disable();
  return { busy: performance.eventLoopUtilization(start).active, pause: pauses.max / 1e6 };
}

/** One changing call. Gives the time for which it was held up. */
async function call(checkpoints, file, paths) {
  const start = performance.now();
  const change = await checkpoints.before({ paths, doomed: [] });
  const ms = performance.now() - start;
  appendFileSync(pathOf(file), "// the agent\n");
  return ms + (await timed(change.done));
}

try {
  for (let file = 0; file < FILES; file++) {
    const line = (number) => `export const value${number} = "${sha256(`${file} ${number}`).slice(0, 16)}";\n`;
    writeFiles(workspace, { [nameOf(file)]: Array.from({ length: 10 + (file % 120) }, (_, at) => line(at)).join("") });
  }
  machine.git("init", "--quiet");
  machine.git("config", "gc.auto", "0");
  machine.commit({ ".gitignore": "node_modules\n", "node_modules/library/index.js": "" });
  machine.git("gc", "--quiet");
  console.log(`${FILES} files, ${megabytes(workspace)} with .git. Node ${process.version}, ${cpus().length} cores.`);
  machine.git("status");
  row("git status, for scale", [await timed(() => machine.git("status"))]);

  const ledger = new Ledger();
  const options = { workspace, gitFolders: [join(workspace, ".git")], ledger, stream: "bench", notify: console.error };
  for (const title of ["The first session ever", "A later session"]) {
    console.log(title);
    const checkpoints = createCheckpoints(options);
    const { busy, pause } = await whileModelAnswers(checkpoints, { untilIdle: true });
    row("background: the first scan", [busy]);
    row("background: longest pause of the event loop", [pause]);
    row("felt: the first command, after that scan", [await call(checkpoints, 0)]);
    await checkpoints.close();
  }

  console.log(`${"A later session, with a model that answers in 1.5 s".padEnd(64)}median       worst`);
  const checkpoints = createCheckpoints(options);
  await whileModelAnswers(checkpoints);
  row("felt: the first command", [await call(checkpoints, 0)]);
  const samples = { command: [], next: [], edit: [], busy: [], pause: [] };
  for (let turn = 1; turn <= CALLS; turn++) {
    const { busy, pause } = await whileModelAnswers(checkpoints);
    samples.busy.push(busy);
    samples.pause.push(pause);
    appendFileSync(pathOf(turn * 1009), "// the person, at the last moment\n");
    samples.command.push(await call(checkpoints, turn));
    samples.edit.push(await call(checkpoints, turn, [pathOf(turn)]));
    await call(checkpoints, turn);
    samples.next.push(await call(checkpoints, turn));
  }
  row("felt: a command", samples.command);
  row("felt: a command straight after another", samples.next);
  row("felt: a file tool straight after a command", samples.edit);
  row("background: work in each turn", samples.busy);
  row("background: longest pause of the event loop", samples.pause);

  checkpoints.prompt("Remove a package");
  const { done } = await checkpoints.before({ doomed: [] });
  rmSync(join(workspace, "packages/p0"), { recursive: true });
  done();
  await checkpoints.close();
  const person = { by: "flag", ask: async () => ({ yes: true }) };
  row("undo of 500 deleted files", [
    await timed(() => undo({ ...options, own: ownWorkIn(ledger, workspace), person })),
  ]);
  if (!existsSync(pathOf(0))) throw new Error("The undo did not bring the files back.");
  console.log(`The store holds ${megabytes(join(machine.state, "undo"))}.`);
  ledger.close();
} finally {
  machine.remove();
}
