import { attemptStream } from "../../base/envelope/index.ts";
import { Ledger } from "../../base/ledger/index.ts";
import { createRedactor } from "../../base/secrets/index.ts";
import { BelayError, workFolder } from "../../base/system/index.ts";
import { countOf, formatCost, formatDuration, listOf, oneLine, printable, shellWord } from "../../base/text/index.ts";
import {
  type Attempt,
  describeFinding,
  describeGround,
  describeProgress,
  draftOrder,
  type Finding,
  runAttempt,
  surveyGround,
  verifyWorkspace,
  type Watcher,
} from "../../flows/attempt/index.ts";
import type { RunFlags, VerifyFlags } from "./run.ts";
import { paint, personAtTerminal, printJson } from "./terminal.ts";

const REPEAT_MS = 2000;
const COLOURS = { verified: "green", "needs-review": "yellow", failed: "red", blocked: "red" } as const;

export async function runCommand({
  check,
  maxTime,
  maxSilence,
  maxCost,
  json,
  yes,
  ...flags
}: RunFlags): Promise<void> {
  const order = await draftOrder(process.cwd(), {
    ...flags,
    checks: check,
    maxTimeMs: maxTime,
    maxSilenceMs: maxSilence,
    maxCostUsd: maxCost,
  });
  using ledger = new Ledger();
  const attempt = await runAttempt(ledger, order, personAtTerminal(yes), watchFromTerminal());
  process.exitCode = attempt?.verdict === "verified" ? 0 : 1;
  if (json) printJson({ attempts: attempt ? [attempt] : [] });
  else if (attempt) printFinding(attempt, attempt.branch ?? "no branch", describeAttempt(attempt));
  else console.log("Nothing was started.");
}

export async function verifyCommand({ check, setup, scope, maxTime, json }: VerifyFlags): Promise<void> {
  const ground = await surveyGround(process.cwd(), { checks: check, setup, scope, maxTimeMs: maxTime });
  console.error(describeGround(ground).map(printable).join("\n"));
  using ledger = new Ledger();
  const result = await verifyWorkspace(ledger, ground, watchFromTerminal());
  process.exitCode = result.verdict === "verified" ? 0 : 1;
  if (json) printJson(result);
  else printFinding(result, "uncommitted work", [`Receipt   ${result.receipt}`]);
}

/** Shows progress on stderr, and turns Ctrl-C, a closed terminal or SIGTERM into an orderly stop. */
function watchFromTerminal(): Watcher {
  const stop = new AbortController();
  const redact = createRedactor();
  const started = performance.now();
  // On a terminal, a running command's line is replaced by its result.
  const erase = process.stderr.isTTY ? "\r\x1b[K" : "";
  let stoppedAt = Infinity;
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(name, () => {
      // npm and other launchers pass on the signal that they got too, which is no second Ctrl-C.
      if (name === "SIGINT" && performance.now() - stoppedAt > REPEAT_MS) {
        console.error(`${erase}Not waiting. Any clone is still in ${workFolder()}/attempts.`);
        process.exit(1);
      }
      if (stop.signal.aborted) return;
      stoppedAt = performance.now();
      console.error(`${erase}Stopping, and saving what there is …`);
      stop.abort(new BelayError(name === "SIGINT" ? "It was stopped with Ctrl-C." : `It was stopped by ${name}.`));
    });
  }
  return {
    signal: stop.signal,
    onProgress(progress) {
      const [where, what] = describeProgress(progress, redact);
      const seconds = Math.floor((performance.now() - started) / 1000);
      const label = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`.padStart(6);
      const prefix = paint(
        where === "guard" || where === "warning" ? "yellow" : "dim",
        `${label}  ${where.padEnd(7)} `,
        process.stderr,
      );
      if (erase && progress.kind === "starting")
        process.stderr.write(`${erase}${prefix}${what.slice(0, Math.max(10, process.stderr.columns - 24))}`);
      else if (progress.kind !== "starting") process.stderr.write(`${erase}${prefix}${what}\n`);
    },
  };
}

function printFinding(finding: Finding, subject: string, more: string[]): void {
  const heading = `${paint(["bold", COLOURS[finding.verdict]], finding.verdict)}  ${printable(subject)}`;
  console.log(["", heading, ...[...describeFinding(finding), ...more].map(printable)].join("\n"));
}

function describeAttempt(attempt: Attempt): string[] {
  const { report, refusals, costUsd, turns, ms, receipt, kept } = attempt;
  return [
    ...(kept
      ? [`Kept      ${kept.folder}`, `          It holds work that is on no branch: ${listOf(kept.holds)}`]
      : []),
    ...(refusals.length > 0 ? [`Refused   ${countOf(refusals.length, "call")}`] : []),
    ...(report ? [`Report    "${oneLine(report, 300)}" (the worker's own words)`] : []),
    `Cost      ${formatCost(costUsd)}, ${countOf(turns, "turn")}, ${formatDuration(ms)}`,
    `Receipt   ${receipt}`,
    `Next      ${nextCommand(attempt)}`,
  ];
}

function nextCommand({ verdict, branch, base, attempt }: Attempt): string {
  if (!branch) return `belay log ${attemptStream(attempt)}`;
  return verdict === "verified"
    ? `git merge ${shellWord(branch)}`
    : `git diff ${base.slice(0, 10)} ${shellWord(branch)}`;
}
