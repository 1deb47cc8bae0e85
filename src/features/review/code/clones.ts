import type { Unit } from "./facts.ts";
import type { SourceFile } from "./inventory.ts";
import { hashAt, likeness } from "./prints.ts";
import { isSubstantial, isWorthSharing, type Original, type Sharing } from "./sharing.ts";

const MIN_STRETCH_LINES = 15;
/** A term that this many functions share says nothing of any two of them. */
const MAX_CANDIDATES = 50;

interface Span {
  file: string;
  line: number;
  endLine: number;
  name?: string;
}

export interface Clone extends Span {
  original: Span;
  /** Why it is no finding. */
  apart?: string;
}

/** Functions and stretches of statements that repeat earlier ones. Of two files, the first is taken as the original. */
export function findClones(files: SourceFile[], sharing: Sharing): Clone[] {
  const found = [...unitClones(files, sharing), ...stretchClones(files)];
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

/** Whether two functions are the same, or are long and nearly so. */
function isAlike(unit: Unit, other: Unit): boolean {
  const [a, b] = [unit.print, other.print];
  if (a.text === b.text) return true;
  if (!isSubstantial(unit) || Math.abs(a.tokens - b.tokens) > a.tokens / 10) return false;
  const { shape, terms } = likeness(a, b);
  return shape >= 0.9 && terms >= (shape === 1 ? 0.7 : 0.85);
}

function repeats({ file, unit }: Original, other: Original): boolean {
  const isEarlier = other.file !== file || other.unit.endLine < unit.line;
  return other.file.family === file.family && isEarlier && isAlike(unit, other.unit);
}

const spanOf = ({ file, unit: { line, endLine, name } }: Original): Span => ({ file: file.path, line, endLine, name });

function unitClones(files: SourceFile[], sharing: Sharing): Clone[] {
  const clones: Clone[] = [];
  const seen = new Map<number, Original[]>();
  for (const placed of files.flatMap((file) => file.units.filter(isWorthSharing).map((unit) => ({ file, unit })))) {
    const { file, unit } = placed;
    const { text, shape, terms } = unit.print;
    const keys = isSubstantial(unit) ? [text, shape, hashAt(terms, 0), hashAt(terms, 1)] : [text];
    const whyApart = (other: Original): string | undefined => sharing.whyApart({ path: file.path, unit }, other);
    const shared = seen.get(text)?.find((other) => repeats(placed, other) && !whyApart(other));
    const match = shared ?? keys.map((key) => seen.get(key)?.find((other) => repeats(placed, other))).find(Boolean);
    if (match) clones.push({ ...spanOf(placed), original: spanOf(match), apart: whyApart(match) });
    // A copy that has to stay can still be the original of a later one.
    for (const key of shared ? [] : match ? [text] : keys) {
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
        repeats.push({ ...span, original, apart: "only some statements" });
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
