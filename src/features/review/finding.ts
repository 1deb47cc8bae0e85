import { listOf } from "../../base/text/index.ts";

const MAX_LISTED_PLACES = 20;

export const NOTICE = "This is advisory: it blocks nothing and grants nothing.";

export interface Finding {
  rule: string;
  file: string;
  line: number;
  column?: number;
  level: "note" | "warning" | "error";
  message: string;
}

/** A file that was not read, or not all of it. */
export interface Skipped {
  file: string;
  reason: string;
}

export interface Review<F extends Finding = Finding> {
  advisory: true;
  notice: string;
  findings: F[];
  skipped: Skipped[];
}

export function reviewOf<F extends Finding>(findings: F[], skipped: Skipped[]): Review<F> {
  const byPlace = (a: F, b: F): number =>
    a.file === b.file ? a.line - b.line || (a.column ?? 0) - (b.column ?? 0) : a.file < b.file ? -1 : 1;
  return { advisory: true, notice: NOTICE, findings: findings.toSorted(byPlace), skipped };
}

/** One finding for each fault: the first with that key, which names the places of the others. */
export function onceEach<F extends Finding>(all: F[], keyOf: (found: F) => unknown = ({ message }) => message): F[] {
  return [...Map.groupBy(all, keyOf).values()].map(([first, ...others]) => {
    const found = first as F;
    const places = others.map(({ file, line }) => `${file}:${line}`);
    if (places.length === 0) return found;
    return { ...found, message: `${found.message} Also in ${listOf(places, MAX_LISTED_PLACES)}.` };
  });
}

/** Turns offsets in a text into lines and columns, both from 1. */
export function locator(text: string): (offset: number) => { line: number; column: number } {
  let starts: number[] | undefined;
  return (offset) => {
    starts ??= lineStarts(text);
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((starts[middle] as number) <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: offset - (starts[low] as number) + 1 };
  };
}

export function lineStarts(text: string): number[] {
  const starts = [0];
  for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", end + 1)) starts.push(end + 1);
  return starts;
}
