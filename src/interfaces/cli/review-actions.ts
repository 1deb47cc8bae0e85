import { Ledger } from "../../base/ledger/index.ts";
import { BelayError, workspaceOf } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import * as reviews from "../../features/review/index.ts";
import { type Request, review } from "../../flows/review/index.ts";
import { personAtTerminal, printJson } from "./terminal.ts";

const LEVELS = ["note", "warning", "error"];
/** Where rewrites from the command line are recorded. */
const STREAM = "prose";

interface Output {
  json?: boolean;
  sarif?: boolean;
  failOn?: string;
}

interface DiffOptions extends Output {
  diff?: string;
  patch?: string;
}

type PlanOptions = DiffOptions & { card?: string; goal?: string } & Partial<
    Record<"requirement" | "file" | "symbol" | "test" | "dependency", string[]>
  >;

const here = (): reviews.Reach => ({ cwd: process.cwd() });

const readInput = async (): Promise<string> => (await import("node:stream/consumers")).text(process.stdin);

async function withLedger<T>(work: (open: () => Ledger) => Promise<T>): Promise<T> {
  let ledger: Ledger | undefined;
  try {
    return await work(() => {
      ledger ??= new Ledger();
      return ledger;
    });
  } finally {
    ledger?.close();
  }
}

function print(
  result: reviews.Review,
  kind: string,
  root: string,
  { json, sarif, failOn }: Output,
  text = (): string => reviews.describeReview(result),
): void {
  if (json) printJson(result);
  else if (sarif) printJson(reviews.toSarif(result, `belay ${kind}`, root));
  else console.log(text());
  if (failOn && result.findings.some(({ level }) => LEVELS.indexOf(level) >= LEVELS.indexOf(failOn)))
    process.exitCode = 1;
}

async function report(request: Request, options: Output): Promise<void> {
  const result = await withLedger((open) => review(request, here(), open));
  print(result, request.kind, result.inventory?.workspace ?? process.cwd(), options);
}

async function diffOf({ diff, patch }: DiffOptions): Promise<{ base?: string; patch?: string; patchFile?: string }> {
  return patch === "-" ? { patch: await readInput() } : { base: diff, patchFile: patch };
}

export async function plan(path: string | undefined, options: PlanOptions): Promise<void> {
  const { card, goal, requirement, file, symbol, test, dependency } = options;
  const plan = { goal, requirements: requirement, files: file, symbols: symbol, tests: test, dependencies: dependency };
  const source = path === "-" ? { text: await readInput() } : { path };
  await report({ kind: "plan", plan, card, ...source, ...(await diffOf(options)) }, options);
}

export async function code(path: string | undefined, options: DiffOptions): Promise<void> {
  await report({ kind: "code", path, ...(await diffOf(options)) }, options);
}

export async function prose(
  paths: string[],
  options: Output & { text?: string; mode?: reviews.Mode; apply?: boolean; rewrite?: string; yes?: boolean },
): Promise<void> {
  const { text, mode } = options;
  // V8 would compile each of the many patterns twice, first for an interpreter.
  process.getBuiltinModule("node:v8").setFlagsFromString("--no-regexp-tier-up");
  if (paths.length === 0 && !text?.trim())
    throw new BelayError("There is nothing to review.", "Name a file, or pass --text.");
  if (!options.apply) {
    const texts = {
      ...(text !== undefined && { text }),
      ...(paths.includes("-") && { stdin: await readInput() }),
    };
    return report({ kind: "prose", paths: paths.filter((path) => path !== "-"), texts, mode }, options);
  }
  const [path, ...others] = paths;
  if (!path || others.length > 0) throw new BelayError("--apply takes one file at a time.");
  const rewrite = options.rewrite === undefined ? undefined : await reviews.readSource(here(), options.rewrite, 8);
  if (typeof rewrite === "object") throw new BelayError(`${rewrite.file} was not read: ${rewrite.reason}.`);
  const request = { path, mode, rewrite, stream: STREAM, person: personAtTerminal(options.yes) };
  const applied = await withLedger((open) => reviews.applyProse({ ...request, ledger: open() }, here()));
  if (options.json) printJson(applied);
  else console.log(reviews.describeApplied(applied));
  if (applied.outcome !== "applied" && applied.outcome !== "unchanged") process.exitCode = 1;
}

export async function scan(paths: string[], options: Output & { installed?: boolean }): Promise<void> {
  if (paths.length > 0 === Boolean(options.installed)) throw new BelayError("Name what to scan, or pass --installed.");
  if (!options.installed) return report({ kind: "scan", paths }, options);
  const workspace = workspaceOf(process.cwd());
  const installed = await withLedger((open) => reviews.scanInstalled(open(), workspace));
  const { packages } = installed;
  const skipped = [installed, ...packages].flatMap((each) => each.skipped);
  const [findings, leads] = [packages.flatMap((each) => each.findings), packages.flatMap((each) => each.leads)];
  const result = { ...installed, findings, leads, skipped };
  const states = packages.map(({ source, state, advice }) => `${oneLine(source, 200)}: ${state}; advice: ${advice}\n`);
  print(result, "scan", workspace, options, () => states.join("") + reviews.describeReview(result));
}
