// The guard beside cc-safety-net on recorded agent commands, which are judged and never run.
// Usage: npm ci --prefix bench && node bench/guard.ts COMMANDS.jsonl [--list]
// Each line of the file is {"session": …, "command": …}, in order, with /WORKSPACE for the repository's path.
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { cpus } from "node:os";
import { dirname, join, normalize } from "node:path";
import { setTimeout } from "node:timers/promises";
import { checkCommand } from "cc-safety-net/api";
import { forEachChild, parse } from "unbash";
import { loadConfig } from "../src/base/config/index.ts";
import { describePlaces } from "../src/base/places/index.ts";
import { createGuard } from "../src/features/guard/index.ts";
import { createMachine } from "../test/support/machine.ts";

const [file, list] = process.argv.slice(2);
if (!file) throw new Error("Usage: node bench/guard.ts COMMANDS.jsonl [--list]");
const rows = readFileSync(file, "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const runs = Map.groupBy(rows, (row) => row.session);

/** File times are a few milliseconds coarse, and a real command takes longer than this. */
const TICK_MS = 15;

/** The workspace paths that a command names, with what it does to each. It shares no code with the guard. */
function pathsIn(command) {
  const found = [];
  let cwd = ".";
  const add = (use, word) => {
    const path = normalize(word.startsWith("/WORKSPACE") ? `.${word.slice(10)}` : `${cwd}/${word}`).replace(/\/$/, "");
    if (/^(\/WORKSPACE|[\w.])[\w./-]*$/.test(word) && !/^(\.$|\.\.|\.git\b)/.test(path) && path.length < 200)
      found.push({ use, path });
  };
  const visit = (node) => {
    if (node.type === "Redirect" && /^&?>>?$/.test(node.operator)) add("write", node.target?.value ?? "");
    if (node.type === "Command") {
      const [name, ...args] = [node.name, ...node.args].map((word) => String(word?.value));
      const operands = args.filter((arg) => !arg.startsWith("-"));
      if (name === "cd")
        cwd = operands[0]?.startsWith("/WORKSPACE") ? `.${operands[0].slice(10)}` : join(cwd, operands[0] ?? ".");
      for (const [index, word] of operands.entries()) {
        const isFile = /\.[a-z]\w{0,6}$/.test(word);
        const isLast = index === operands.length - 1;
        if (name === "mkdir") add("folder", word);
        else if (name === "rm") add("remove", word);
        else if (name === "git" && /^(checkout|restore)$/.test(args[0]) && isFile) add("revert", word);
        else if (name === "sed" && args.includes("-i") && index > 0) add("edit", word);
        else if (isFile) add(/^(touch|tee)$/.test(name) || (/^(cp|mv)$/.test(name) && isLast) ? "write" : "read", word);
      }
    }
    forEachChild(node, visit);
  };
  visit(parse(command));
  return found;
}

/** Adds to a file, unless a file or folder of another command's naming is in the way. */
function touch(path, text) {
  try {
    mkdirSync(dirname(path), { recursive: true });
    appendFileSync(path, text);
  } catch (error) {
    if (!["EEXIST", "EISDIR", "ENOTDIR"].includes(error.code)) throw error;
  }
}

/** Commits every file that the run names without having made it first, as its repository started clean. */
function furnish(machine, uses) {
  const first = new Map();
  for (const { use, path } of uses.flat()) if (!first.has(path)) first.set(path, use);
  const made = [...first].filter(([, use]) => use === "write" || use === "folder").map(([path]) => path);
  for (const path of [...first.keys()].sort().reverse()) {
    if (!made.some((own) => `${path}/`.startsWith(`${own}/`)))
      touch(join(machine.project, path), "# source\n".repeat(2000));
  }
  machine.commit({ "README.md": "A project\n" });
}

/** Does to the files what the command would. */
async function act({ project, git }, uses) {
  if (uses.some(({ use }) => use === "folder")) await setTimeout(TICK_MS);
  for (const { use, path } of uses) {
    const target = join(project, path);
    if (use === "folder" && !existsSync(target)) touch(join(target, "made"), "");
    if (use === "write" || use === "edit") touch(target, "# the agent\n");
    if (use === "remove" && existsSync(target)) rmSync(target, { recursive: true });
    if (use === "revert" && git("ls-files", path)) git("checkout", "--", path);
  }
}

/** Each tool gives a function that judges one command, and gives the reason if it stops it. `run` is not timed. */
const TOOLS = {
  belay({ project, agent }) {
    const work = join(agent, "belay-work");
    const places = describePlaces({ workspace: project, temporary: join(work, "tmp"), cache: join(work, "cache") });
    const guard = createGuard({ places, config: loadConfig(project) });
    // Its time includes what it remembers before and after the command.
    return async (command, run) => {
      const call = { tool: "bash", input: { command }, cwd: project };
      const judgement = await guard.judge(call);
      guard.starting(judgement);
      await run();
      guard.ran(judgement, false);
      return judgement.verdict === "allow" ? undefined : judgement.reason;
    };
  },
  "cc-safety-net":
    ({ project }) =>
    async (command, run) => {
      const { reason } = checkCommand({ command, cwd: project });
      await run();
      return reason;
    },
};

/** Replays one run for one tool, in a repository of its own. */
async function replay(tool, session, commands, { times, stops }) {
  const machine = createMachine();
  Object.assign(process.env, { HOME: machine.home, PI_CODING_AGENT_DIR: machine.agent });
  const uses = commands.map(({ command }) => pathsIn(command));
  furnish(machine, uses);
  const judge = tool(machine);
  for (const [index, row] of commands.entries()) {
    // What a command reverts, a script that the guard cannot see into is taken to have edited just before.
    const edits = uses[index].filter(({ use }) => use === "revert").map(({ path }) => ({ use: "edit", path }));
    if (edits.length > 0) await judge("python edit.py", () => act(machine, edits));

    const command = row.command.replaceAll("/WORKSPACE", machine.project);
    let start = performance.now();
    const why = await judge(command, async () => {
      const paused = performance.now();
      await act(machine, uses[index]);
      start += performance.now() - paused;
    });
    times.push(performance.now() - start);
    if (why) stops.push({ session, command, why });
  }
  machine.remove();
}

const tools = Object.fromEntries(Object.keys(TOOLS).map((name) => [name, { times: [], stops: [] }]));
for (const [session, commands] of runs) {
  for (const [name, tool] of Object.entries(TOOLS)) await replay(tool, session, commands, tools[name]);
}

console.log(
  `${rows.length} commands in ${runs.size} runs; Node ${process.version}, ${cpus().length} × ${cpus()[0].model}`,
);
const summarise = ({ times, stops }) => {
  const sorted = times.map((ms) => ms * 1000).sort((a, b) => a - b);
  return {
    "commands stopped": stops.length,
    "runs interrupted": new Set(stops.map(({ session }) => session)).size,
    "mean µs": Math.round(sorted.reduce((sum, time) => sum + time) / sorted.length),
    "median µs": Math.round(sorted[sorted.length >> 1]),
    "p99 µs": Math.round(sorted[Math.floor(sorted.length * 0.99)]),
  };
};
console.table(Object.fromEntries(Object.entries(tools).map(([name, results]) => [name, summarise(results)])));
const [ours, peer] = Object.values(tools).map(summarise);
for (const [name, target] of Object.entries({ "runs interrupted": 0.25, "mean µs": 0.1, "p99 µs": 1 })) {
  const ratio = ours[name] / peer[name];
  console.log(`${name}: ${ratio.toFixed(3)}x  target ${target}: ${ratio <= target ? "met" : "MISSED"}`);
}
for (const { session, command, why } of list ? tools.belay.stops : [])
  console.log(`${session}: ${why}\n  ${JSON.stringify(command).slice(0, 200)}`);
