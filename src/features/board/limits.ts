import { BelayError } from "../../base/system/index.ts";

/** Of one board. docs/board.md states them. */
const LIMITS = { lines: 500_000, cards: 100_000, dependencies: 2_000_000 };

export const MAX_LINES = LIMITS.lines;

export function checkLimit(what: keyof typeof LIMITS, count: number): void {
  if (count <= LIMITS[what]) return;
  throw new BelayError(
    `The board is over the limit of ${LIMITS[what].toLocaleString("en")} ${what}.`,
    "Move finished or distant work out of TASKS.md.",
  );
}
