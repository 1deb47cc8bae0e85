import { randomUUID } from "node:crypto";
import { mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";

/** Moves what a command made without leave to `copy`. */
export function setAside(path: string, copy: string): void {
  mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
  try {
    renameSync(path, copy);
  } catch {
    // On another file system it stays beside its place, under a name that nothing loads: git runs no sample hook.
    renameSync(path, join(dirname(path), `.set-aside-${randomUUID()}.sample`));
  }
}
