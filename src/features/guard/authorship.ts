import { contentOf } from "../../base/effects/index.ts";
import { blobOfContent, MAX_HASHED_BYTES } from "./blobs.ts";
import type { Memory } from "./memory.ts";

/** For a file and what it holds now, what it held before each of this session's calls that changed it, newest first. */
export type Revisions = (path: string, content: Buffer) => Iterable<{ content: Buffer; start: number; end: number }>;

/** Git's ids for the contents that a file has had since which every change to it is the agent's. */
export function ownVersions(memory: Memory, revisions: Revisions, path: string): string[] {
  const now = contentOf(path, MAX_HASHED_BYTES);
  if (!now) return [];
  const versions = [blobOfContent(now)];
  try {
    for (const { content, start, end } of revisions(path, now)) {
      if (!memory.onlyEdited(path, start, end)) break;
      versions.push(blobOfContent(content));
    }
  } catch {
    // A saved copy is gone, so nothing is known of what came before it.
  }
  return versions;
}
