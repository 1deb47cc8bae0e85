import type { Ledger } from "../ledger/index.ts";
import { pause } from "../system/index.ts";

/** Timers stand still while a machine sleeps, so a long wait looks at the clock again. */
const LOOK_AGAIN_MS = 5000;
const SHORTEST_WAIT_MS = 1000;
/** Longer than any journey. */
const LONGEST_WAIT_MS = 365 * 24 * 3_600_000;

export function journeyStream(journey: string): string {
  return `journey:${journey}`;
}

/** Until when the journey's runner and all of its workers send nothing to the provider. */
export function pausedUntil(ledger: Ledger, journey: string): number {
  return ledger.last(journeyStream(journey), "queue.paused")?.payload.until ?? 0;
}

/** A pause is only ever made longer. */
export function pauseQueue(ledger: Ledger, journey: string, ms: number, reason: string): void {
  const until = Date.now() + Math.ceil(ms);
  ledger.transaction(() => {
    if (until > pausedUntil(ledger, journey)) ledger.append(journeyStream(journey), "queue.paused", { until, reason });
  });
}

/** Returns when the pause is over, or when `signal` fires. */
export async function waitForQueue(ledger: Ledger, journey: string, signal: AbortSignal | undefined): Promise<void> {
  while (!signal?.aborted) {
    const left = pausedUntil(ledger, journey) - Date.now();
    if (left <= 0) return;
    await pause(Math.min(left, LOOK_AGAIN_MS), signal);
  }
}

/** How long a provider's response says to wait, if it does. */
export function retryAfterMs(headers: Record<string, string>, now: number): number | undefined {
  const after = headers["retry-after"]?.trim() ?? "";
  const exact = Number.parseFloat(headers["retry-after-ms"] ?? "");
  const ms = Number.isFinite(exact)
    ? exact
    : /^\d+(\.\d+)?$/.test(after)
      ? Number(after) * 1000
      : Date.parse(after) - now;
  return Number.isNaN(ms) ? undefined : Math.min(Math.max(ms, SHORTEST_WAIT_MS), LONGEST_WAIT_MS);
}
