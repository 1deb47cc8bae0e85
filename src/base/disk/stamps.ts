import type { Stats } from "node:fs";

const CLOCK_TICK_MS = 20;

/** Whether an entry's next change is sure to give it a new time. The kernel's clock for files moves in ticks. */
export function isSettled({ ctimeMs }: Stats): boolean {
  return Date.now() - ctimeMs > CLOCK_TICK_MS;
}
