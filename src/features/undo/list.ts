import { formatTime, oneLine } from "../../base/text/index.ts";
import { kindOf } from "./changes.ts";
import { nameOf, summaryOf } from "./describe.ts";
import { History } from "./history.ts";
import type { OwnWork } from "./own-work.ts";

/** A prompt that changed something, or an undo. */
export interface Listed {
  id: string;
  time: string;
  label: string;
  kind: "prompt" | "undo";
  files: string[];
  /** Refs, staged paths and git's other files. */
  gitChanges: number;
  /** A call is still running, or Pi stopped in it. What that call changed is not in `files`. */
  unfinished: boolean;
  undone: boolean;
}

/** Newest first. */
export function listCheckpoints(workspace: string, own: OwnWork, limit: number): Listed[] {
  using history = new History(workspace, own);
  const listed: Listed[] = [];
  for (const group of history.prompts()) {
    const [first] = group;
    if (!first || listed.length >= limit) break;
    const changes = history.changesOf(group);
    const unfinished = group.some(({ after }) => !after);
    if (changes.length === 0 && !unfinished) continue;
    const work = changes.filter(({ item }) => !item.git);
    const files = work.filter(({ before, after }) => kindOf(before ?? after) !== "folder");
    listed.push({
      id: first.id,
      time: new Date(first.time).toISOString(),
      label: first.label,
      kind: first.undid ? "undo" : "prompt",
      files: (files.length > 0 ? files : work).map(({ item }) => nameOf(item, first)).sort(),
      gitChanges: changes.filter(({ item }) => item.git && item.kind !== "object" && item.kind !== "spare").length,
      unfinished,
      undone: history.isUndone(group),
    });
  }
  return listed;
}

export function formatListed({ id, time, label, files, gitChanges, unfinished, undone }: Listed): string {
  const notes = [summaryOf(files, gitChanges), unfinished && "unfinished", undone && "undone"].filter(Boolean);
  return `${id}  ${formatTime(time)}  ${oneLine(label, 50)}  (${notes.join("; ") || "git's objects"})`;
}
