// Preloaded into every Node process of a check. Where that process is a test runner that Belay knows, it makes the
// runner also write each test's name and result to a file, whatever the project's own reporter prints.
import { ChildProcess, spawnSync } from "node:child_process";
import { EventEmitter } from "node:events";
import { appendFileSync, readFileSync } from "node:fs";
import { basename, relative } from "node:path";
import type { TestEvent } from "node:test/reporters";
import { isMainThread } from "node:worker_threads";
import { keepingNodeOptions } from "./node-options.ts";

const { env, argv } = process;
const report = `${env.BELAY_REPORTS}/${process.pid}-${Date.now()}`;

function write(runner: string, file: string | undefined, names: string[], status: string, wholeFile = false): void {
  appendFileSync(`${report}.jsonl`, `${JSON.stringify({ runner, file, names, status, wholeFile })}\n`);
}

/** A reporter for `node --test`. */
export default async function* reporter(events: AsyncIterable<TestEvent>): AsyncGenerator<string> {
  const names: string[] = [];
  for await (const event of events) {
    if (event.type === "test:start") names.splice(event.data.nesting, Infinity, event.data.name);
    if ((event.type !== "test:pass" && event.type !== "test:fail") || event.data.details.type === "suite") continue;
    const { file = "", name, nesting, skip, todo } = event.data;
    const status =
      skip !== undefined || todo !== undefined ? "skipped" : event.type === "test:pass" ? "passed" : "failed";
    // A file that reports no test is itself reported as one, which passes if its process exits with 0.
    const wholeFile = nesting === 0 && (name === file || name === relative(process.cwd(), file));
    write("node", file, wholeFile ? [] : [...names.slice(0, nesting), name], status, wholeFile);
  }
  yield "";
}

const MOCHA_EVENTS = new Map([
  ["pass", "passed"],
  ["fail", "failed"],
  ["pending", "skipped"],
]);

/** Every version of Mocha emits these events, whichever reporter listens and whatever wrapper started it. */
function listenToMocha(): void {
  const { emit } = EventEmitter.prototype;
  EventEmitter.prototype.emit = function (this: EventEmitter, name: string | symbol, ...args: unknown[]): boolean {
    const test = args[0] as { file?: string; type?: string; fullTitle?(): string } | undefined;
    const status = MOCHA_EVENTS.get(name as string);
    if (name === "start" && "suite" in this) env.BELAY_RUNNER = "mocha";
    if (status && test?.fullTitle) write("mocha", test.file, [test.fullTitle()], status, test.type === "hook");
    return emit.call(this, name, ...args);
  };
}

/** Node has read its options before this runs, so it is started again with one more reporter. */
function restartWithReporter(): never {
  const [, ...args] = readFileSync("/proc/self/cmdline", "utf8").split("\0").slice(0, -1);
  const given = [...args, env.NODE_OPTIONS].join(" ");
  const options = [`--test-reporter=${__filename}`, "--test-reporter-destination=stderr"];
  if (!given.includes("--test-reporter")) options.push("--test-reporter=spec");
  if (!given.includes("--test-reporter-destination")) options.push("--test-reporter-destination=stdout");
  process.exit(spawnSync(process.execPath, [...options, ...args], { stdio: "inherit" }).status ?? 1);
}

/** A package manager runs each script as `sh -c SCRIPT`. */
function followScripts(): void {
  const prototype = ChildProcess.prototype as unknown as { spawn(options: { args: string[] }): unknown };
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    const args = options.args.map((arg, index, all) => (all[index - 1] === "-c" ? keepingNodeOptions(arg) : arg));
    return spawn.call(this, { ...options, args });
  };
}

const choosesFile = argv.some((arg) => arg.startsWith("--outputFile"));
const RUNNER_OPTIONS: Record<string, string[]> = {
  jest: choosesFile ? [] : ["--json", `--outputFile=${report}.json`],
  vitest: choosesFile ? [] : ["--reporter=default", "--reporter=json", `--outputFile.json=${report}.json`],
};

// A runner that the tests themselves start is their subject, and is left alone.
if (isMainThread && !env.BELAY_RUNNER) {
  const program = basename(argv[1] ?? "").replace(/^_|\.[cm]?js$/g, "");
  if (process.execArgv.includes("--test")) {
    env.BELAY_RUNNER = "node";
    restartWithReporter();
  } else if (Object.hasOwn(RUNNER_OPTIONS, program)) {
    env.BELAY_RUNNER = program;
    argv.splice(argv.includes("--") ? argv.indexOf("--") : argv.length, 0, ...(RUNNER_OPTIONS[program] ?? []));
  } else if (/^(npm(-cli)?|pnpm|yarn.*)$/.test(program)) followScripts();
  else if (argv.some((arg) => /(^|\/)_?mocha(\.js|\/lib\/cli\/cli\.c?js)?$/.test(arg))) listenToMocha();
}
