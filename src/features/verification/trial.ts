import { lstatSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { WITHOUT_HUSKY, withoutRepository } from "../../base/git/index.ts";
import { createRedactor } from "../../base/secrets/index.ts";
import type { Run } from "../../base/system/index.ts";
import { formatDuration, shellWord } from "../../base/text/index.ts";
import { keepingNodeOptions } from "./node-options.ts";
import type { Plan } from "./plan.ts";
import { reportingEnvironment, resultsInOutput, resultsInReports, type TestResult } from "./results.ts";

/** Of a command that prints more, only the end is read. Tests that were named before it then count as not run. */
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
const KEPT_OUTPUT_LENGTH = 6000;
/** Far more is masked than is kept: a secret that was cut in two would no longer be known for one. */
const MASKED_OUTPUT_LENGTH = 200_000;
/** Set by a test runner that started Belay. The project's runner would take itself for that one's child. */
const RUNNER_VARIABLE =
  /^(NODE_TEST_.*|VITEST.*|JEST_WORKER_ID|FORCE_COLOR|npm_(package|lifecycle)_.*|npm_config_local_prefix|INIT_CWD)$/;

/** A fresh checkout of one commit, and the sandbox in which its commands run. */
export interface Checkout {
  folder: string;
  /** A folder beside it that its commands can write. */
  temporary: string;
  run: Run;
  /** What its set-up and checks need in their environment. */
  variables: Record<string, string>;
  /** Runs the checks, where those run apart from the rest. */
  check?: Run;
  /** A check that prints nothing for this long is stopped, and fails. */
  silenceMs: number;
  /** Why the sandbox stopped something since this was last called, if it did. */
  blocked(): string | undefined;
  /** Spares the set-up some or all of its work. Both numbers count the commands that are done. */
  setupCache: { restore(): Promise<number>; save(done: number): Promise<void> };
  /** Told of each set-up command and check. */
  observer: { starting(command: string): void; finished(result: CommandResult): void };
}

export interface CommandResult {
  command: string;
  exitCode: number;
  ms: number;
  /** The end of what it printed. */
  output: string;
}

/** What happened when the set-up and the checks ran on one commit. */
export interface Trial {
  /** The set-up command that failed. No check ran after it. */
  failedSetup?: CommandResult;
  checks: CommandResult[];
  tests: TestResult[];
  /** The watched files that were written to while all this ran. */
  rewritten: string[];
}

export async function runTrial(checkout: Checkout, plan: Plan, watched: string[]): Promise<Trial> {
  const changeTimes = (): (bigint | undefined)[] => watched.map((path) => changeTime(join(checkout.folder, path)));
  const before = changeTimes();
  const trial: Trial = { failedSetup: await runSetup(checkout, plan), checks: [], tests: [], rewritten: [] };
  for (const [index, command] of (trial.failedSetup ? [] : plan.checks).entries()) {
    const reports = join(checkout.temporary, `.reports-${index}`);
    const { result, output } = await runCommand(checkout, command, reports);
    const reported = resultsInReports(await readReports(checkout, reports), checkout.folder);
    trial.checks.push(result);
    trial.tests = [...trial.tests, ...reported, ...resultsInOutput(output, checkout.folder, reported.length > 0)];
  }
  const after = changeTimes();
  return { ...trial, rewritten: watched.filter((_, index) => before[index] !== after[index]) };
}

/** The check may have left links or pipes there, so only the names are read outside its sandbox. */
async function readReports(checkout: Checkout, folder: string): Promise<string> {
  if ((await readdir(folder).catch(() => [])).length === 0) return "";
  const files = await checkout.run(shell(checkout, `for file in ${shellWord(folder)}/*; do cat "$file"; echo; done`));
  return files.stdout.toString();
}

/** Returns the command that failed, if one did. */
export async function runSetup(checkout: Checkout, { setup }: Plan): Promise<CommandResult | undefined> {
  let done = await checkout.setupCache.restore();
  for (const command of setup.slice(done)) {
    const { result } = await runCommand(checkout, command);
    if (result.exitCode !== 0) return result;
    await checkout.setupCache.save(++done);
  }
  return undefined;
}

async function runCommand(
  checkout: Checkout,
  command: string,
  reports?: string,
): Promise<{ result: CommandResult; output: string }> {
  checkout.observer.starting(command);
  const started = performance.now();
  const chunks: Buffer[] = [];
  let bytes = 0;
  const hung = new AbortController();
  const silence = reports ? setTimeout(() => hung.abort(), checkout.silenceMs).unref() : undefined;
  const onOutput = (chunk: Buffer): void => {
    silence?.refresh();
    chunks.push(chunk);
    bytes += chunk.length;
    while (bytes > MAX_OUTPUT_BYTES) bytes -= chunks.shift()?.length ?? 0;
  };
  const { argv, cwd, env } = shell(checkout, reports ? keepingNodeOptions(command) : command);
  // One pipe keeps the two streams in order. Test results and their context are often split across them.
  const prepare = ["sh", "-c", `${reports ? `mkdir -p ${shellWord(reports)}; ` : ""}exec "$@" 2>&1`, "sh"];
  const start = (reports && checkout.check) || checkout.run;
  const { exitCode } = await start({
    argv: [...prepare, ...argv],
    cwd,
    env: reports ? { ...env, ...reportingEnvironment(env, reports) } : env,
    onOutput,
    signal: hung.signal,
  });
  clearTimeout(silence);
  const output = stripVTControlCharacters(Buffer.concat(chunks).toString());
  const tail = createRedactor()(output.slice(-MASKED_OUTPUT_LENGTH)).slice(-KEPT_OUTPUT_LENGTH).toWellFormed().trim();
  const stopped =
    hung.signal.aborted &&
    `Belay stopped it after ${formatDuration(checkout.silenceMs)} with no output (--max-silence).`;
  const kept = [tail, stopped, checkout.blocked()].filter(Boolean).join("\n");
  const result = { command, exitCode, ms: Math.round(performance.now() - started), output: kept };
  checkout.observer.finished(result);
  return { result, output };
}

function shell(
  { folder, variables }: Checkout,
  command: string,
): { argv: string[]; cwd: string; env: NodeJS.ProcessEnv } {
  const inherited = Object.entries(withoutRepository(process.env)).filter(([name]) => !RUNNER_VARIABLE.test(name));
  return {
    // With pipefail, `npm test | tee log` fails when the tests do.
    argv: ["bash", "-o", "pipefail", "-c", command],
    cwd: folder,
    // A checkout runs no git hooks, and its config is read-only.
    env: { ...Object.fromEntries(inherited), ...variables, CI: "true", ...WITHOUT_HUSKY },
  };
}

/** Unlike the time of modification, a program cannot set this back. */
function changeTime(path: string): bigint | undefined {
  try {
    return lstatSync(path, { bigint: true }).ctimeNs;
  } catch {
    return undefined;
  }
}
