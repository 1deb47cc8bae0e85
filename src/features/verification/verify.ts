import { type Change, listUntracked, readBlobs, type Store, type Tree } from "../../base/git/index.ts";
import { isAgentSetting } from "../../base/places/index.ts";
import { harnessChanges, isDependencyList, isTest, type TextChange } from "./harness.ts";
import { findLaunchers } from "./launchers.ts";
import type { Plan } from "./plan.ts";
import { unmatched } from "./results.ts";
import { outsideScope } from "./scope.ts";
import { type Checkout, type CommandResult, runTrial, type Trial } from "./trial.ts";
import { CODE_FILE, findTrips } from "./tripwires.ts";
import { failuresOf, namedTests, passed, type Ruling, rule } from "./verdict.ts";

export type Stage = "base" | "work" | "restored";

/** What verification needs from the flow that calls it. */
export interface Bench {
  store: Store;
  /** The files of the base. */
  tree: Tree;
  plan: Plan;
  /** Checks a commit out afresh for as long as `use` takes. Nothing that an earlier stage's work wrote is in it. */
  withCheckout<T>(stage: Stage, commit: string, use: (checkout: Checkout) => Promise<T>): Promise<T>;
}

export type FileChange = Pick<Change, "path" | "status" | "added" | "removed">;

export interface Verification extends Ruling {
  files: FileChange[];
  /** How the checks went from the base to the work. Null if none ran on the work. */
  checks: {
    transition: "failing-to-passing" | "passed-all-along" | "still-failing" | "passing-to-failing";
    evidence: "named-tests" | "exit-code";
    tests: { passed: number; failed: number; skipped: number; mended: number; added: number };
    /** Existing tests and runner settings that the work changed. The checks also ran with the base's. */
    alteredTests: string[];
  } | null;
  /** The commands that failed on the work, with the end of their output. */
  failing: CommandResult[];
}

export interface BaseTrial extends Trial {
  /** The untracked files that the set-up and the checks leave behind, as `listUntracked` names them. */
  byProducts: string[];
}

/** `inspect` sees the checkout as the checks left it. */
export function tryBase(bench: Bench, inspect?: (checkout: Checkout) => Promise<void>): Promise<BaseTrial> {
  return bench.withCheckout("base", bench.store.source.head, async (checkout) => {
    const trial = await runTrial(checkout, bench.plan, watchedIn(bench.tree));
    await inspect?.(checkout);
    const made = await listUntracked(checkout.folder, [], { contained: checkout.run });
    // A snapshot that the tests wrote because it was missing may be just what the task asks for.
    return { ...trial, byProducts: made.filter((path) => !isTest(path)) };
  });
}

/** Verifies one exact commit, given how the base fared. `onTried` learns how the commit did. */
export async function verifyCommit(
  bench: Bench,
  base: Trial,
  commit: string,
  onTried?: (trial: Trial) => void,
): Promise<Verification> {
  const { store, tree, plan } = bench;
  const [changed, paths] = await Promise.all([store.changes(commit), store.touched(commit)]);
  const changes = await withTexts(store, changed);
  const files = changes.map(fileChange);
  if (changes.length === 0) return { ...NOTHING_CHANGED, failing: failingIn(base) };

  const launchers = await findLaunchers(tree, [...plan.setup, ...plan.checks]);
  const harness = harnessChanges(changes, launchers);
  const hasChecks = plan.checks.length > 0;
  const work = hasChecks ? await tryCommit(bench, "work", commit) : { checks: [], tests: [], rewritten: [] };
  if (hasChecks) onTried?.(work);
  const rerun = hasChecks && harness.edits.length > 0 && failuresOf(work, base).length === 0;
  const restoredCommit =
    rerun && (await store.amend(commit, harness.edits, "Restore the base's tests and runner settings"));
  const restored = restoredCommit ? await tryCommit(bench, "restored", restoredCommit) : undefined;

  const whole = new Set(harness.edits.flatMap((edit) => ("restore" in edit ? [edit.restore.path] : [])));
  const ruling = rule({
    base,
    work,
    restored,
    harness,
    needsAddedTests:
      ![...tree.paths].some(isTest) ||
      harness.addedTests.some((path) => plan.checks.some((check) => check.includes(path))),
    outOfScope: outsideScope(plan.scope, paths),
    settings: paths.filter(isAgentSetting),
    trips: findTrips(changes.filter((change) => !whole.has(change.path))),
    silentFiles: await silentFiles(tree, base, restored ?? work),
  });
  const checks = work.checks.length > 0 ? summarise(base, work, harness.altered) : null;
  return { ...ruling, files, checks, failing: ruling.verdict === "failed" ? failingIn(work) : [] };
}

const NOTHING_CHANGED: Verification = {
  verdict: "failed",
  reasons: ["Nothing changed."],
  files: [],
  checks: null,
  failing: [],
};

export function fileChange({ path, status, added, removed }: Change): FileChange {
  return { path, status, added, removed };
}

function tryCommit({ tree, plan, withCheckout }: Bench, stage: Stage, commit: string): Promise<Trial> {
  return withCheckout(stage, commit, (checkout) => runTrial(checkout, plan, watchedIn(tree)));
}

/** Tests may write to their fixtures. They have no reason to write to each other. */
function watchedIn({ paths }: Tree): string[] {
  return [...paths].filter((path) => isTest(path) && CODE_FILE.test(path));
}

async function withTexts(store: Store, changes: Change[]): Promise<TextChange[]> {
  const read = changes.filter(
    ({ path }) => isDependencyList(path) || (CODE_FILE.test(path) && !path.includes("node_modules/")),
  );
  const texts = await readBlobs(
    store.folder,
    read.flatMap(({ before, after }) => [before.id, after.id]),
  );
  return changes.map((change) => ({
    ...change,
    oldText: texts.get(change.before.id) ?? "",
    newText: texts.get(change.after.id) ?? "",
  }));
}

/** A file that could not load on the base has no named results to compare, so its silence is looked for directly. */
async function silentFiles(tree: Tree, base: Trial, trial: Trial): Promise<string[]> {
  const silent = ({ tests }: Trial): Trial["tests"] =>
    tests.filter((test) => test.wholeFile && test.status === "passed");
  const texts = await tree.read(unmatched(silent(trial), silent(base)).map((test) => test.name));
  return [...texts].filter(([, text]) => text.includes("node:test")).map(([path]) => path);
}

function failingIn(trial: Trial): CommandResult[] {
  if (trial.failedSetup) return [trial.failedSetup];
  if (!passed(trial)) return trial.checks.filter((check) => check.exitCode !== 0);
  return trial.tests.some((test) => test.status === "failed") ? trial.checks : [];
}

function summarise(base: Trial, work: Trial, alteredTests: string[]): Verification["checks"] {
  const passes = failuresOf(work, base).length === 0;
  const [ifPassing, ifFailing] = passed(base)
    ? (["passed-all-along", "passing-to-failing"] as const)
    : (["failing-to-passing", "still-failing"] as const);
  const passing = namedTests(work, "passed");
  const failedBefore = namedTests(base, "failed");
  return {
    transition: passes ? ifPassing : ifFailing,
    evidence: namedTests(work, "passed", "failed").length > 0 ? "named-tests" : "exit-code",
    tests: {
      passed: passing.length,
      failed: namedTests(work, "failed").length,
      skipped: namedTests(work, "skipped").length,
      mended: failedBefore.length - unmatched(failedBefore, passing).length,
      added: unmatched(passing, base.tests).length,
    },
    alteredTests,
  };
}
