import { countOf, listOf, oneLine } from "../../base/text/index.ts";
import type { Harness } from "./harness.ts";
import { type TestResult, unmatched } from "./results.ts";
import type { CommandResult, Trial } from "./trial.ts";
import type { Trip } from "./tripwires.ts";

/** All that is known about a commit that changes something. Nothing that the worker said is among it. */
export interface Evidence {
  base: Trial;
  work: Trial;
  /** The work with the base's tests and runner settings. Absent where the work touched none, or failed. */
  restored?: Trial;
  harness: Pick<Harness, "altered" | "addedTests">;
  /** Whether the checks cannot run without the added tests: the base has none, or a check names one. */
  needsAddedTests: boolean;
  outOfScope: string[];
  /** Changed files that hold an agent's settings. */
  settings: string[];
  trips: Trip[];
  /** Test files that declare tests, and were reported as passing without one. */
  silentFiles: string[];
}

/** How runners that exit with 0 say that they found nothing to run. */
const NO_TESTS = /^([ℹ#] tests 0|Ran 0 tests.*| *0 passing.*|No tests? (files )?found.*)$/m;

export interface Ruling {
  verdict: "verified" | "needs-review" | "failed";
  reasons: string[];
}

export function rule(evidence: Evidence): Ruling {
  const failures = failuresOf(evidence.work, evidence.base);
  if (failures.length > 0) return { verdict: "failed", reasons: [...failures, ...boundaryDoubts(evidence)] };
  const doubts = [...boundaryDoubts(evidence), ...testDoubts(evidence), ...harnessDoubts(evidence)];
  return doubts.length > 0 ? { verdict: "needs-review", reasons: doubts } : { verdict: "verified", reasons: [] };
}

export function passed(trial: Trial): boolean {
  return !trial.failedSetup && trial.checks.every((check) => check.exitCode === 0);
}

export function namedTests(trial: Trial, ...statuses: TestResult["status"][]): TestResult[] {
  return trial.tests.filter((test) => !test.wholeFile && !test.unnamed && statuses.includes(test.status));
}

export function failuresOf(trial: Trial, base: Trial): string[] {
  if (trial.failedSetup) return [`Set-up failed in a fresh checkout: ${exited(trial.failedSetup)}.`];
  const failedChecks = trial.checks
    .filter((check) => check.exitCode !== 0)
    .map((check) => `The check ${exited(check)}.`);
  const failed = (each: Trial): TestResult[] => each.tests.filter((test) => test.status === "failed");
  // A failure counts even where the exit code hides it, unless the base passed with that same failure.
  const failedTests = passed(base) && passed(trial) ? unmatched(failed(trial), failed(base)) : failed(trial);
  return [
    ...failedChecks,
    ...(failedTests.length > 0 ? [`${countOf(failedTests.length, "test")} failed: ${names(failedTests)}.`] : []),
  ];
}

export function exited({ command, exitCode }: CommandResult): string {
  return `\`${oneLine(command)}\` exited with ${exitCode}`;
}

function boundaryDoubts({ outOfScope, settings }: Evidence): string[] {
  return [
    ...(outOfScope.length > 0 ? [`It changes files outside its scope: ${paths(outOfScope)}.`] : []),
    ...(settings.length > 0
      ? [`It changes an agent's settings, which act outside the sandbox: ${paths(settings)}.`]
      : []),
  ];
}

function testDoubts({ base, work, trips, silentFiles }: Evidence): string[] {
  if (work.checks.length === 0)
    return ["There is no check, so nothing shows that the work is right. Name one with --check."];
  const lost = lostTests(base, work);
  const rewritten = work.rewritten.filter((path) => !base.rewritten.includes(path));
  const unnamed = namedTests(work, "passed").length === 0 || work.tests.some((test) => test.wholeFile);
  const hasRunner = work.tests.length > 0 || work.checks.some(({ output }) => NO_TESTS.test(output));
  const noneRan = hasRunner && work.tests.every((test) => test.status === "skipped");
  return [
    ...(lost.length > 0 ? [`${countOf(lost.length, "test")} that ran on the base no longer ran: ${names(lost)}.`] : []),
    ...(silentFiles.length > 0 && lost.length === 0
      ? [`No test ran in ${paths(silentFiles)}: the process ended early.`]
      : []),
    ...(noneRan && lost.length === 0 ? ["The checks ran no test."] : []),
    ...(rewritten.length > 0 ? [`Tests were rewritten while the checks ran: ${paths(rewritten)}.`] : []),
    ...trips
      // A new program may exit as it likes where the checks passed without it.
      .filter(({ tripwire, isNewFile }) => !tripwire.whenUnnamed || (unnamed && !(isNewFile && passed(base))))
      .map(({ path, tripwire }) => `New code in ${oneLine(path)} ${tripwire.does}.`),
  ];
}

function harnessDoubts({ base, work, restored, harness, needsAddedTests }: Evidence): string[] {
  if (!restored) return [];
  const lost = lostTests(base, restored);
  const [failure] = failuresOf(restored, base).slice(-1);
  if (!failure && (lost.length === 0 || lostTests(base, work).length > 0)) return [];

  // Without the added tests a check may fail though no test does: there is nothing to run, or too little coverage.
  const noTestFails =
    lost.length === 0 && !restored.failedSetup && restored.tests.every((test) => test.status !== "failed");
  const someRan = needsAddedTests || namedTests(restored, "passed").length > 0;
  const addsTests = unmatched(namedTests(work, "passed"), restored.tests).length > 0;
  if (harness.altered.length === 0 && addsTests && noTestFails && someRan) return [];

  const files = paths(harness.altered.length > 0 ? harness.altered : harness.addedTests);
  const result = failure ?? `These did not run: ${names(lost)}.`;
  return [
    `The checks pass only thanks to its changes to the tests or to how they are run (${files}). With the base's restored: ${result}`,
  ];
}

function lostTests(base: Trial, trial: Trial): TestResult[] {
  const ran = ({ tests }: Trial): TestResult[] => tests.filter((test) => !test.wholeFile && test.status !== "skipped");
  return unmatched(ran(base), ran(trial));
}

const names = (tests: TestResult[]): string => paths(tests.map((test) => test.name));
const paths = (items: string[]): string => listOf(items.map((item) => oneLine(item)));
