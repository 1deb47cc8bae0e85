import { type Change, kindOf } from "./changes.ts";
import { nameOf } from "./describe.ts";
import { History } from "./history.ts";
import type { OwnWork } from "./own-work.ts";
import type { Checkpoint } from "./store.ts";

/** The files, refs and staged paths that differ now from what these checkpoints saved. Undefined if one is gone. */
export async function changedSince(
  workspace: string,
  own: OwnWork,
  ids: ReadonlySet<string>,
): Promise<string[] | undefined> {
  using history = new History(workspace, own);
  const checkpoints = history.checkpoints.filter(({ id }) => ids.has(id));
  if (!checkpoints[0] || checkpoints.length < ids.size) return undefined;
  const { spans } = await history.plan(checkpoints.map((checkpoint) => ({ ...checkpoint, after: undefined })));
  const changes = spans.flatMap((span) => span.changes).filter(({ item }) => !["object", "spare"].includes(item.kind));
  return namesOf(changes, checkpoints[0]);
}

/** The files that these sessions have changed, and not put back. Undefined if they took no checkpoint. */
export async function changedBy(
  workspace: string,
  own: OwnWork,
  streams: readonly string[],
): Promise<string[] | undefined> {
  using history = new History(workspace, own);
  const theirs = history.checkpoints.filter(({ stream }) => streams.includes(stream));
  const standing = theirs.filter((checkpoint) => !checkpoint.undid && !history.isUndone([checkpoint]));
  // Of a call that a crash cut short, only the start was saved.
  const { spans } = await history.plan(standing.filter(({ after }) => !after));
  const changes = [...history.changesOf(standing), ...spans.flatMap((span) => span.changes)];
  const files = changes.filter(({ item }) => !item.git);
  return theirs[0] && namesOf(files, theirs[0]);
}

function namesOf(changes: readonly Change[], place: Checkpoint): string[] {
  const files = changes.filter(({ before, after }) => kindOf(before ?? after) !== "folder");
  return [...new Set(files.map(({ item }) => nameOf(item, place)))].sort();
}
