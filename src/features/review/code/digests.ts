import { createHash } from "node:crypto";
import { lstatSync, type Stats } from "node:fs";
import { type Reach, readBytes, refusalOf } from "../files.ts";
import type { Skipped } from "../finding.ts";
import { CacheFile } from "./cache.ts";

export const MAX_MEGABYTES = 2;
/** A file that is younger could change again within one tick of its file system's clock, and keep its times. */
const SETTLED_MS = 2000;

/** Git's name for a file's content. */
export function blobId(bytes: Buffer, algorithm = "sha1"): string {
  return createHash(algorithm).update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
}

/** A source file by its content, before it is parsed. */
export interface Listed {
  path: string;
  digest: string;
}

/** As in git's index, a file is not read again while its inode, size and times stay the same. */
export async function digestsOf(reach: Reach, name: string, paths: string[]): Promise<(Listed | Skipped)[]> {
  const file = new CacheFile(name, "digests");
  const known: Record<string, string> = Object(file.read());
  const kept: Record<string, string> = {};
  const settled = Date.now() - SETTLED_MS;
  const listed: (Listed | Skipped)[] = [];
  let isStale = false;
  for (const path of paths) {
    const full = `${reach.cwd}/${path}`;
    const stats = statsOf(full);
    // A commit holds no code for a link either. Its target would be judged twice, and be a copy of itself.
    if (stats?.isSymbolicLink()) {
      listed.push((await refusalOf(reach, full)) ?? { file: path, reason: "it is a link" });
      continue;
    }
    const stamp = stampOf(full, stats, settled);
    const digest = stamp && known[stamp];
    const content = digest ? ((await refusalOf(reach, full)) ?? digest) : await readBytes(reach, full, MAX_MEGABYTES);
    if (typeof content !== "string" && "reason" in content) {
      listed.push(content);
      continue;
    }
    const entry = { path, digest: typeof content === "string" ? content : blobId(content) };
    listed.push(entry);
    // What was read is the stamped file only if the stamp still holds.
    if (!stamp || (!digest && stamp !== stampOf(full, statsOf(full), settled))) continue;
    kept[stamp] = entry.digest;
    isStale ||= !digest;
  }
  if (isStale) file.write(JSON.stringify(kept));
  return listed;
}

function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

function stampOf(path: string, stats: Stats | undefined, settled: number): string | undefined {
  if (!stats) return undefined;
  const { ino, size, mtimeMs, ctimeMs } = stats;
  return Math.max(mtimeMs, ctimeMs) < settled ? `${ino} ${size} ${mtimeMs} ${ctimeMs} ${path}` : undefined;
}
