import { dirname } from "node:path";
import type { Unit } from "./facts.ts";
import type { SourceFile } from "./inventory.ts";
import { hashAt, likeness } from "./prints.ts";

export const MIN_COPY_TOKENS = 25;
const MIN_PRIVATE_TOKENS = 40;
const MIN_TOKENS = 50;
const MIN_UNIT_LINES = 6;
const MIN_STRETCH_LINES = 15;
/** A term that this many functions share says nothing of any two of them. */
const MAX_CANDIDATES = 50;

interface Span {
  file: string;
  line: number;
  endLine: number;
  name?: string;
}

type Placed = [SourceFile, Unit];

export interface Clone extends Span {
  original: Span;
  /** One function could take the place of both as it stands. Statements that repeat may only happen to agree. */
  isSharable: boolean;
}

/** Functions and stretches of statements that repeat earlier ones. Of two files, the first is taken as the original. */
export function findClones(files: SourceFile[]): Clone[] {
  const found = [...unitClones(files), ...stretchClones(files)];
  const byFile = Map.groupBy(found, ({ file }) => file).values();
  return [...byFile].flatMap((clones) => {
    let covered = 0;
    return clones
      .sort((a, b) => a.line - b.line || b.endLine - a.endLine)
      .filter(({ line, endLine }) => {
        if (line <= covered) return false;
        covered = endLine;
        return true;
      });
  });
}

/** A short function with few branches is boilerplate, which sharing would not make shorter. */
function isWorthSharing({ isTest, cognitive, calls, print, line, endLine }: Unit): boolean {
  const isLogic = cognitive >= 3 || (print.tokens >= 2 * MIN_TOKENS && calls.length > 2);
  return !isTest && isLogic && print.tokens >= MIN_TOKENS && endLine - line + 1 >= MIN_UNIT_LINES;
}

/** Below this, two functions that differ in what they use are clearer apart than as one with more parameters. */
export function isSubstantial({ cognitive, print }: Unit): boolean {
  return print.tokens >= 3 * MIN_TOKENS && cognitive >= 5;
}

/** Whether one function could stand for both. */
export function isCopy(unit: Unit, other: Unit): boolean {
  const [a, b] = [unit.print, other.print];
  // Rust cannot share one body between a borrow and a mutable borrow.
  if (unit.name === `${other.name}_mut` || other.name === `${unit.name}_mut`) return false;
  if (a.shape === b.shape && a.terms === b.terms && a.outer === b.outer) return a.tokens >= MIN_COPY_TOKENS;
  if (!isSubstantial(unit) || Math.abs(a.tokens - b.tokens) > a.tokens / 10) return false;
  const { shape, terms } = likeness(a, b);
  return shape >= 0.9 && terms >= (shape === 1 ? 0.7 : 0.85);
}

/** Whether two copies are apart on purpose, or would be no simpler as one. */
export function isVariant([path, unit]: [string, Unit], [file, other]: Placed): boolean {
  const typesOf = ({ returns, parameters }: Unit): string[] => [returns, ...parameters];
  if (typesOf(unit).some((type, index) => type && type !== (typesOf(other)[index] || type))) return true;
  const { shape, terms } = likeness(unit.print, other.print);
  // Near copies, such as one for rows and one for columns, are as often written as a pair as by mistake.
  if (shape < 1 || terms < 0.95) return true;
  // A few private lines are quicker to write again than to share.
  if (other.print.tokens < MIN_PRIVATE_TOKENS && !other.isExported) return true;
  if (isSubstantial(other)) return Boolean(other.isExcused);
  // Two types each need their own short method, and Go prefers a little copying to a dependency between packages.
  return Boolean(other.isMember) || (file.family === "go" && dirname(path) !== dirname(file.path));
}

function cloneOf([file, unit]: Placed, original: Placed): Clone {
  const span = ([{ path }, { line, endLine, name }]: Placed): Span => ({ file: path, line, endLine, name });
  return {
    ...span([file, unit]),
    original: span(original),
    isSharable: !isVariant([file.path, unit], original),
  };
}

function repeats([file, unit]: Placed, [otherFile, other]: Placed): boolean {
  return otherFile.family === file.family && (otherFile !== file || other.endLine < unit.line) && isCopy(unit, other);
}

function unitClones(files: SourceFile[]): Clone[] {
  const clones: Clone[] = [];
  const seen = new Map<number, Placed[]>();
  for (const placed of files.flatMap((file) => file.units.filter(isWorthSharing).map((unit): Placed => [file, unit]))) {
    const { shape, terms } = placed[1].print;
    const keys = isSubstantial(placed[1]) ? [shape, hashAt(terms, 0), hashAt(terms, 1)] : [shape];
    const match = keys.map((key) => seen.get(key)?.find((other) => repeats(placed, other))).find(Boolean);
    if (match) clones.push(cloneOf(placed, match));
    for (const key of match ? [] : keys) {
      const list = seen.get(key) ?? [];
      if (list.length < MAX_CANDIDATES) list.push(placed);
      seen.set(key, list);
    }
  }
  return clones;
}

function stretchClones(files: SourceFile[]): Clone[] {
  const clones: Clone[] = [];
  const seen = new Map<number, Span>();
  for (const { path: file, stretches } of files) {
    const repeats: Clone[] = [];
    for (let at = 0; at < stretches.length; at += 3) {
      const span = { file, line: stretches[at + 1] as number, endLine: stretches[at + 2] as number };
      const original = seen.get(stretches[at] as number);
      if (!original) seen.set(stretches[at] as number, span);
      else if (original.file !== file || original.endLine < span.line)
        repeats.push({ ...span, original, isSharable: false });
    }
    for (const repeat of repeats.sort((a, b) => a.line - b.line)) {
      const last = clones.at(-1);
      const isJoined =
        last?.file === file && repeat.line <= last.endLine + 1 && repeat.original.file === last.original.file;
      if (isJoined) last.endLine = Math.max(last.endLine, repeat.endLine);
      else clones.push(repeat);
    }
  }
  return clones.filter(({ line, endLine }) => endLine - line + 1 >= MIN_STRETCH_LINES);
}
