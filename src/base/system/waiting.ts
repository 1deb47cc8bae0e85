import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 100;

/** Waits for `ms`, or until `signal` fires. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {});
}

/** Waits for what another process does, for at most `ms` or until `signal` fires. Says whether it was done. */
export async function until(isDone: () => boolean, ms: number, signal?: AbortSignal): Promise<boolean> {
  const deadline = performance.now() + ms;
  while (!isDone()) {
    if (performance.now() >= deadline || signal?.aborted) return false;
    await sleep(POLL_MS);
  }
  return true;
}

/** A queue: each piece of work starts when the one before it has ended, however that ended. */
export function oneAtATime(): <T>(work: () => T | Promise<T>) => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}
