import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { stateFolder } from "../../base/system/index.ts";

/** A new file's path, where no tool and no contained command can reach. */
export function privateFile(ending: string): string {
  const folder = join(stateFolder(), "panes");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return join(folder, `${randomUUID()}.${ending}`);
}
