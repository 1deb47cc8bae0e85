import { existsSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { isBusy } from "../../base/ledger/index.ts";
import { realPath, sha256, stateFolder } from "../../base/system/index.ts";

/**
 * Makes this process the one writer of a session file, and returns how to let go. Undefined if another is.
 * The lock is SQLite's, on an empty file of Belay's own, so the system frees it however the process ends.
 */
export function claimWriter(sessionFile: string): (() => void) | undefined {
  const file = join(stateFolder(), "open", `${sha256(realPath(sessionFile)).slice(0, 32)}.lock`);
  mkdirSync(dirname(file), { recursive: true });
  const lock = new (process.getBuiltinModule("node:sqlite").DatabaseSync)(file);
  try {
    lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
  } catch (error) {
    lock.close();
    // The last writer removes the file as it lets go, and a lock on a removed file keeps nobody out.
    if (!existsSync(file)) return claimWriter(sessionFile);
    if (isBusy(error)) return undefined;
    throw error;
  }
  if (!existsSync(file)) {
    lock.close();
    return claimWriter(sessionFile);
  }
  return () => {
    rmSync(file, { force: true });
    lock.close();
  };
}

export function hasWriter(sessionFile: string): boolean {
  const release = claimWriter(sessionFile);
  release?.();
  return !release;
}
