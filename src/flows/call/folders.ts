import { existsSync, readdirSync, statSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import type { PlacesOptions } from "../../base/places/index.ts";
import { removeTree, sha256, workFolder } from "../../base/system/index.ts";

/** Long enough to resume a session, or to fetch what the model was told to put in /tmp. */
const TEMPORARY_LIFETIME_MS = 7 * 24 * 3_600_000;

/** An attended session's folders: a package cache that stays with the project, and a /tmp of its own. */
export function attendedFolders(workspace: string, session = "none"): PlacesOptions {
  return {
    workspace,
    cache: join(workFolder(), "caches", sha256(workspace).slice(0, 16)),
    temporary: join(workFolder(), "tmp", session.replace(/[^\w-]/g, "_")),
  };
}

/** Marks this session's temporary folder as used, and removes those that have not been for a week. */
export async function sweepTemporaryFolders({ temporary }: PlacesOptions): Promise<void> {
  if (!existsSync(temporary)) return;
  utimesSync(temporary, new Date(), new Date());
  for (const folder of readdirSync(dirname(temporary)).map((name) => join(dirname(temporary), name))) {
    const used = statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - used > TEMPORARY_LIFETIME_MS) await removeTree(folder);
  }
}
