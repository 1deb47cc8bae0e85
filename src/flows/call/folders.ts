import { existsSync, readdirSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import type { PlacesOptions } from "../../base/places/index.ts";
import { removeTree, sha256, workFolder } from "../../base/system/index.ts";

/** An attended session's folders: a package cache that stays with the project, and a /tmp that ends with the process. */
export function attendedFolders(workspace: string): PlacesOptions {
  return {
    workspace,
    cache: join(workFolder(), "caches", sha256(workspace).slice(0, 16)),
    temporary: join(workFolder(), "tmp", hostname(), String(process.pid)),
  };
}

/** Removes this process's temporary folder, and those that killed processes left. */
export async function removeTemporaryFolders({ temporary }: PlacesOptions): Promise<void> {
  if (!existsSync(temporary)) return;
  for (const pid of readdirSync(dirname(temporary))) {
    if (Number(pid) === process.pid || !existsSync(`/proc/${pid}`)) await removeTree(join(dirname(temporary), pid));
  }
}
