import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { entryAt } from "../../base/effects/index.ts";
import { sha256, stateFolder } from "../../base/system/index.ts";
import type { Memory, Recollection } from "./memory.ts";

const FORMAT = 1;
const SAVE_DELAY_MS = 500;
const MAX_AGE_MS = 14 * 24 * 3_600_000;

/** Keeps a session's memory for when it is resumed. It is only a cache: without it, the guard asks more. */
export class Notebook {
  readonly #folder = join(stateFolder(), "guard");
  readonly #file: string;
  #isDue = false;
  #isSwept = false;

  constructor(session: string, workspace: string) {
    this.#file = join(this.#folder, sha256(`${FORMAT} ${session} ${workspace}`).slice(0, 32));
  }

  read(): Recollection | undefined {
    try {
      return deserialize(readFileSync(this.#file));
    } catch {
      return undefined;
    }
  }

  /** Saves soon, so that no call waits for it. */
  keep(memory: Memory): void {
    if (this.#isDue) return;
    this.#isDue = true;
    const save = (): void => {
      this.#isDue = false;
      process.off("exit", save);
      try {
        this.#write(memory.recollection);
      } catch {
        // What was saved before is still true.
      }
    };
    process.on("exit", save);
    setTimeout(save, SAVE_DELAY_MS).unref();
  }

  #write(recollection: Recollection): void {
    if (!entryAt(this.#folder)) mkdirSync(this.#folder, { mode: 0o700 });
    writeFileSync(`${this.#file}.tmp`, serialize(recollection), { mode: 0o600 });
    renameSync(`${this.#file}.tmp`, this.#file);
    for (const name of this.#isSwept ? [] : readdirSync(this.#folder)) {
      const file = join(this.#folder, name);
      if (Date.now() - (entryAt(file)?.mtimeMs ?? 0) > MAX_AGE_MS) rmSync(file, { force: true });
    }
    this.#isSwept = true;
  }
}
