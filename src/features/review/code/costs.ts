import { listOf } from "../../../base/text/index.ts";
import type { Finding } from "../finding.ts";
import type { Clone } from "./clones.ts";
import type { Global, Unit } from "./facts.ts";
import type { SourceFile } from "./inventory.ts";
import { isTest } from "./languages.ts";

/**
 * `depth` conditions, each inside the last, are too many in a function of any size. So is a cognitive complexity of
 * `ceiling` that comes from nesting, or of `cognitive` where that nesting is `DEEP`.
 */
const LIMITS = { old: { depth: 8, cognitive: 100, ceiling: 200 }, new: { depth: 7, cognitive: 70, ceiling: 150 } };
const DEEP = 6;
const MIN_TANGLE = 21;

/** What an average branch must add to the cognitive complexity. One at the top adds 1, and each level of nesting 1 more. */
const MIN_BRANCH_COST = 2.25;

const SET_ASIDE =
  /^(?:.*?\/)??(?:_?vendor(?:ed)?|\.pc|^debian|\w*(?:third|3rd)[_-]?party|upstream|_?compat|_?backports?|_?extern(?:als?)?|node_modules|_*(?:auto)?generated_*|dist|bundles?|es|build(?=\/(?:lib|src)\/)|(?:\w+-?)?(?:esm|cjs|umd)|_?(?:example|demo|sample)s?|bench(?:marks?)?|testing|e2e|test[_-]?(?:utils?|helpers?|suite|support)|migrations|locales|translations|deprecated|legacy)(?=\/)/;
const SET_ASIDE_FILE = /\.d\.[cm]?ts$|(?:^|[/._-])(?:legacy|deprecated|generated|test[_-]?(?:utils?|helpers?))\.\w+$/i;

/** The folder of vendored code, build output, examples or the like that holds a file. */
export function setAsideIn(path: string): string | undefined {
  return SET_ASIDE.exec(path)?.[0];
}

/** Whether a file is the project's own working code. The rest is searched, and is not judged. */
export function isOwnCode(path: string): boolean {
  return !isTest(path) && !setAsideIn(path) && !SET_ASIDE_FILE.test(path);
}

export const isOwnFile = ({ path, isDerived }: SourceFile): boolean => isOwnCode(path) && !isDerived;

interface FunctionCost extends Pick<Unit, "name" | "line" | "endLine" | "lines" | "cognitive" | "cyclomatic"> {
  file: string;
}

export interface Costs {
  files: number;
  lines: number;
  cognitive: number;
  /** The sum of the functions' cyclomatic complexity, which bounds the cases that it takes to run every branch. */
  testCases: number;
  /** For a change that touches no test: how many branches it adds. */
  untestedBranches?: number;
  clonedLines: number;
  /** Copies, near copies and repeated statements, the longest first. */
  clones: Clone[];
  mutableGlobals: (Global & { file: string })[];
  /** The hardest to follow first. */
  functions: FunctionCost[];
}

/** The parts of a file that are under review: all of them, or those that a change touched. */
export interface Part {
  file: Pick<SourceFile, "path" | "lines">;
  units: Unit[];
  globals: Global[];
}

export function costsOf(parts: Part[], clones: Clone[]): Costs {
  const sum = <T>(items: T[], of: (item: T) => number): number => items.reduce((total, item) => total + of(item), 0);
  const functions = parts.flatMap(({ file, units }) =>
    units
      .filter((unit) => !unit.isSignature)
      .map(({ name, line, endLine, lines, cognitive, cyclomatic }) => ({
        file: file.path,
        name,
        line,
        endLine,
        lines,
        cognitive,
        cyclomatic,
      })),
  );
  return {
    files: parts.length,
    lines: sum(parts, ({ file }) => file.lines),
    cognitive: sum(functions, ({ cognitive }) => cognitive),
    testCases: sum(functions, ({ cyclomatic }) => cyclomatic),
    clonedLines: sum(clones, ({ line, endLine }) => endLine - line + 1),
    clones: clones.toSorted((a, b) => b.endLine - b.line - (a.endLine - a.line)),
    mutableGlobals: parts.flatMap(({ file, globals }) => globals.map((global) => ({ file: file.path, ...global }))),
    functions: functions.sort((a, b) => b.cognitive - a.cognitive),
  };
}

export function note(rule: string, file: string, line: number, message: string): Finding {
  return { rule, file, line, level: "note", message };
}

/** Code that is still being written is cheap to change, so it is held to a lower limit. */
export function unitFindings(
  file: string,
  { name, line, endLine, cognitive, cyclomatic, tangle, deepest: { depth, down }, excuse }: Unit,
  /** In a plan or a change: that it is new, or what it was before. */
  earlier?: "new" | Unit,
): Finding[] {
  const limit = earlier === "new" ? LIMITS.new : LIMITS.old;
  // A flat run of cases scores high too, but splitting it would make nothing clearer.
  const isTangled = tangle >= cyclomatic * 0.75 && cognitive >= cyclomatic * MIN_BRANCH_COST;
  const isOver = isTangled && cognitive >= (depth >= DEEP ? limit.cognitive : limit.ceiling);
  if (excuse || tangle < MIN_TANGLE || !(depth >= limit.depth || isOver)) return [];
  const growth = typeof earlier === "object" ? ` (up from ${earlier.cognitive})` : "";
  const facts = `cognitive complexity ${cognitive}${growth}, cyclomatic ${cyclomatic}, ${endLine - line + 1} lines`;
  const advice = `It nests ${depth} deep${down > 1 ? `, ${down} lines in` : ""}. Give its nested parts functions of their own.`;
  return [note("complexity", file, line, `${name} is hard to follow: ${facts}. ${advice}`)];
}

/** One finding for all the copies of one original, at the first of them. */
export function cloneFindings(clones: Clone[]): Finding[] {
  const placeOf = ({ file, line }: Clone["original"]): string => `${file}:${line}`;
  const sharable = clones.filter(({ apart }) => !apart);
  return [...Map.groupBy(sharable, ({ original }) => placeOf(original))].map(([place, copies]) => {
    const [{ file, line, endLine, name, original }, ...others] = copies as [Clone, ...Clone[]];
    const what = `${name} (${endLine - line + 1} lines) repeats ${original.name} at ${place}`;
    const more = others.length > 0 ? ` It is also at ${listOf(others.map(placeOf))}.` : "";
    return note("clone", file, line, `${what}. Keep one copy.${more}`);
  });
}
