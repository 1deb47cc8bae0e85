import { BelayError, explain } from "../../base/system/index.ts";
import { type CheckpointOptions, type IntendedChange, type Prompt, Recorder } from "./recorder.ts";
import type { Revisions } from "./revisions.ts";

/** A scan follows each call, and the next request follows that at once. */
const FRESH_MS = 1000;
/** A call that waits this long would look stuck. */
const SLOW_MS = 3000;

export interface Checkpoints {
  /** The person sent a message. */
  prompt(label: string): void;
  /** A request went to the model: save the workspace in the background while it answers. */
  prepare(): void;
  /** Saves what a call could change, or throws. Call `done` when the call has ended. */
  before(change: IntendedChange): Promise<{ checkpoint: string; done(): void }>;
  /** Waits until what the ended calls changed is recorded. */
  settle(): Promise<void>;
  /** What files held before the calls that have ended. */
  revisions(): Promise<Revisions>;
  close(): Promise<void>;
}

export function createCheckpoints(options: CheckpointOptions): Checkpoints {
  const closing = new AbortController();
  let recorder: Recorder | undefined;
  let prompt: Prompt = { label: "(no prompt)" };
  let scannedAt = -Infinity;
  let waiting = 0;
  /** Work that records a call. It runs in order, and is never cancelled. */
  let recording: Promise<unknown> = Promise.resolve();
  let preparing: Promise<unknown> | undefined;

  async function load(): Promise<Recorder> {
    recorder ??= new Recorder(options, closing.signal, () => waiting > 0);
    return recorder;
  }

  function record<T>(work: (recorder: Recorder) => Promise<T>): Promise<T> {
    const result = recording.then(load).then(work);
    recording = result.catch(() => {});
    return result;
  }

  async function hurry<T>(work: Promise<T>): Promise<T> {
    waiting++;
    try {
      return await work;
    } finally {
      waiting--;
    }
  }

  return {
    prompt(label) {
      prompt = { label };
    },

    prepare() {
      if (preparing || closing.signal.aborted || performance.now() - scannedAt < FRESH_MS) return;
      // What fails here fails again in `before`, where it is reported.
      preparing = load()
        .then((loaded) => loaded.refresh())
        .catch(() => {})
        .finally(() => (preparing = undefined));
    },

    async before(change) {
      const current = prompt;
      const slow = setTimeout(options.notify, SLOW_MS, "Saving the workspace for undo. Only the first time is slow.");
      const checkpoint = await hurry(record((loaded) => loaded.begin(change, current)))
        .catch((error) => {
          throw new BelayError(`The work could not be saved for undo: ${explain(error)}`);
        })
        .finally(() => clearTimeout(slow));
      let ended = false;
      const done = (): void => {
        if (ended || closing.signal.aborted) return;
        ended = true;
        if (!change.paths) scannedAt = performance.now();
        void record((loaded) => loaded.end());
      };
      return { checkpoint, done };
    },

    async settle() {
      await hurry(recording);
    },

    revisions: () => hurry(record(async (loaded) => loaded.revisions())),

    async close() {
      if (closing.signal.aborted) return;
      await hurry(recording);
      closing.abort();
      await preparing;
      recorder?.close();
    },
  };
}
