import { pause } from "../../base/system/index.ts";

const TIMEOUT_MS = 20 * 60_000;
const WAITS_MS = [1000, 5000];

/** Runs a fetch or a push that may be repeated. A git server's passing fault must not cost a card its work. */
export async function transfer<T>(
  stop: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  for (let tries = 0; ; tries++) {
    try {
      return await work(AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(stop ? [stop] : [])]));
    } catch (error) {
      const waitMs = WAITS_MS[tries];
      stop?.throwIfAborted();
      if (waitMs === undefined || /\(stale info\)|couldn't find remote ref/.test(String(error))) throw error;
      await pause(waitMs, stop);
    }
  }
}
