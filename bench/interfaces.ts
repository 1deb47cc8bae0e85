// Each job through each interface, in a project of a usual size and in one of ten times that. There is no peer: this
// finds what can be felt, and what grows faster than its input. Usage: node bench/interfaces.ts [SCALE]...
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { BELAY, createMachine, writeFiles } from "../test/support/machine.ts";
import { boardOf, playWorkers } from "../test/support/night.ts";
import { SAMPLE } from "../test/support/sample.ts";
import { call, startModel } from "../test/support/scripted-model.ts";
import { said, writeSession } from "../test/support/transcripts.ts";
import { median } from "./measure.ts";
import { writePiSources } from "./sources.ts";

const USUAL = { files: 300, cards: 50, attempts: 3, sessions: 20, turns: 100, paragraphs: 50 };
const REPEATS = 3;

const TOOLS = [
  ["read", { path: "src/price.js" }],
  ["write", { path: "notes.txt", content: "A note\n" }],
  ["bash", { command: "echo $RANDOM >> notes.txt" }],
  ["board_show", {}],
  ["history_search", { text: "needle" }],
  ["history_trace", { cite: "current" }],
  ["review_code", { base: "HEAD" }],
  ["review_prose", { paths: ["GUIDE.md"] }],
  ["scan", { paths: ["GUIDE.md"] }],
  ["delegate", { agent: "planner", task: "Plan" }],
];
const SLASH_COMMANDS = ["/undo --list", "/board list", "/review code", "/constraint list", "/jobs", "/verify true"];
const COMMANDS = [
  ...["--version", "check -- rm -rf lib", "grants list", "undo --list", "board list", "board add More", "board pulse"],
  ...["status", "report", "search needle", "why notes.txt", "graph", "log", "audit", "request", "handover"],
  ...["review code", "review prose GUIDE.md", "scan GUIDE.md", "verify --check true"],
];

const many = (count, make) => Array.from({ length: count }, (_, n) => make(n));

async function fill(machine, model, scale) {
  const sources = join(machine.root, "sources");
  writePiSources(sources);
  const texts = globSync(`${sources}/**/*.ts`)
    .sort()
    .map((file) => readFileSync(file, "utf8"));
  const files = many(USUAL.files * scale, (n) => [`lib/${n % 97}/${n}.ts`, `${texts[n % texts.length]}// ${n}\n`]);
  const guide = many(USUAL.paragraphs * scale, (n) => `In order to set up part ${n}, please run it and wait.\n`);
  const cards = many(USUAL.cards * scale, (n) => ({ id: `c${n}` }));
  machine.commit({ ...SAMPLE, ...Object.fromEntries(files), "GUIDE.md": guide.join("\n") });
  writeFiles(machine.project, { "TASKS.md": boardOf(cards) });
  for (let session = 0; session < USUAL.sessions * scale; session++) {
    const turns = many(USUAL.turns, (n) => [
      said.call(`c${n}`, "bash", { command: `cat ${n}` }),
      said.result(`c${n}`, "bash", texts[(session + n) % texts.length].slice(0, 1500)),
    ]);
    writeSession(machine, `past-${session}`, [said.user("Find the needle"), ...turns.flat()]);
  }
  playWorkers(model);
  const ids = cards.slice(0, USUAL.attempts * scale).map(({ id }) => id);
  const { code, stderr } = await machine.belay(["run", "--yes", ...ids]);
  if (code !== 0) throw new Error(stderr);
  model.script = [];
}

function startPi(machine) {
  const pi = machine.run(process.execPath, [BELAY, "pi", "--mode", "rpc"], { keepInput: true });
  const lines = createInterface({ input: pi.child.stdout })[Symbol.asyncIterator]();
  const send = (record) => pi.child.stdin.write(`${JSON.stringify(record)}\n`);
  async function prompt(message) {
    send({ type: "prompt", message });
    for (let record = {}; record.type !== (message.startsWith("/") ? "response" : "agent_settled"); ) {
      record = JSON.parse((await lines.next()).value);
      if (record.isError || record.notifyType === "error") throw new Error(JSON.stringify(record));
      if (["select", "confirm"].includes(record.method))
        send({ type: "extension_ui_response", id: record.id, cancelled: true });
    }
  }
  return { prompt, stop: () => pi.child.stdin.end() && pi };
}

async function measure(scale) {
  const machine = createMachine();
  const model = await startModel();
  model.install(machine.agent);
  await fill(machine, model, scale);
  const times = new Map();
  async function time(name, work) {
    const samples = [];
    for (let round = 0; round <= REPEATS; round++) {
      const started = performance.now();
      await work();
      samples.push(performance.now() - started);
    }
    times.set(name, { first: samples[0], later: median(samples.slice(1)) });
  }

  const pi = startPi(machine);
  await pi.prompt("Hello");
  for (const [name, input] of TOOLS) {
    model.script = [call("tool_search", { query: name })];
    await pi.prompt("Look");
    await time(`a prompt with ${name}`, () => {
      model.script = [call(name, input)];
      return pi.prompt("Go");
    });
  }
  for (const command of SLASH_COMMANDS) await time(command, () => pi.prompt(command));
  await pi.stop();

  for (const command of COMMANDS) {
    await time(`belay ${command}`, async () => {
      const { code, stderr } = await machine.belay(command.split(" "));
      if (code > 1) throw new Error(`belay ${command}: ${stderr}`);
    });
  }
  await time("belay view, to its first page", async () => {
    const viewer = machine.belay(["view"]);
    const { value: url } = await createInterface({ input: viewer.child.stdout })[Symbol.asyncIterator]().next();
    await (await fetch(url)).text();
    viewer.child.kill();
    await viewer;
  });
  model.close();
  machine.remove();
  return times;
}

const scales = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1, 10];
const results = [];
for (const scale of scales) results.push(await measure(scale));
const cell = (ms) => String(Math.round(ms)).padStart(7);
console.log(`${"ms, first and later".padEnd(36)}${scales.map((scale) => `${scale}x`.padStart(14)).join("")}`);
for (const name of results[0].keys())
  console.log(
    name.padEnd(36) + results.map((times) => cell(times.get(name).first) + cell(times.get(name).later)).join(""),
  );
