import type { Damage, Entry, Link, Message } from "./entry.ts";

/** Whether the model still gets an entry, gets a summary in its place, or never gets it: it is only in the file. */
export type Standing = "current" | "replaced" | "logged";

/** The types of entry that reach the model. */
const IN_CONTEXT = new Set(["message", "custom_message", "compaction", "branch_summary"]);

export function reachesModel(type: string): boolean {
  return IN_CONTEXT.has(type);
}

/**
 * The entries from the root to `leaf`, by default the last in the file, where Pi resumes. Pi stops at a parent that is
 * lost. This goes on with the entry before it in the file, which is nearly always the lost one's parent.
 */
export function branchOf<T extends Link>(entries: readonly T[], leaf = entries.at(-1)?.id): T[] {
  return [...ancestryIn(entries)(leaf)].reverse();
}

/** The same walk from the leaf up, for a caller that makes many and stops them early. */
export function ancestryIn<T extends Link>(entries: readonly T[]): (leaf?: string) => Generator<T> {
  const places = new Map(entries.map((entry, place) => [entry.id, place]));
  return function* (leaf = "") {
    const seen = new Set<number>();
    for (let place = places.get(leaf) ?? -1; place >= 0 && !seen.has(place); ) {
      const entry = entries[place] as T;
      seen.add(place);
      yield entry;
      place = entry.parentId === null ? -1 : (places.get(entry.parentId) ?? place - 1);
    }
  };
}

/** The entries of a branch that a compaction on it stands for: all before the first that it kept. */
export function replacedBy<T extends Link>(branch: readonly T[], compaction: string, firstKept?: string): T[] {
  const cut = branch.findIndex(({ id }) => id === firstKept || id === compaction);
  return branch.slice(0, Math.max(0, cut));
}

type Node = Pick<Entry, "id" | "parentId" | "type"> & {
  data: { firstKeptEntryId?: string; targetId?: unknown; replacement?: unknown; message?: Message };
};

/** The standing of each entry, for the branch that Pi would resume. */
export function standingsOf<T extends Node>(entries: readonly T[]): Map<T, Standing> {
  const standings = new Map<T, Standing>(entries.map((entry) => [entry, "logged"]));
  const branch = branchOf(entries);
  const compaction = branch.findLast(({ type }) => type === "compaction");
  const cut = compaction ? replacedBy(branch, compaction.id, compaction.data.firstKeptEntryId).length : 0;
  const last = compaction ? branch.indexOf(compaction) : 0;
  const edits = branch.filter(({ type }) => type === "context_edit");
  const isOmitted = new Map(edits.map(({ data }) => [data.targetId, data.replacement === null]));
  for (const [place, entry] of branch.entries()) {
    const { role, excludeFromContext } = entry.data.message ?? { role: "" };
    if (isOmitted.get(entry.id) || excludeFromContext) continue;
    // A compaction also stands for the earlier summaries and system messages among what it keeps.
    const isReplaced = place < (entry.type === "compaction" || role === "system" ? last : cut);
    if (reachesModel(entry.type)) standings.set(entry, isReplaced ? "replaced" : "current");
  }
  return standings;
}

/** Parents that are not there, ids that are used twice, and links that lead in a circle. */
export function linkDamage(entries: readonly (Link & { line: number })[]): Damage[] {
  const damage: Damage[] = [];
  const ids = new Set(entries.map(({ id }) => id));
  const seen = new Set<string>();
  for (const { id, parentId, line } of entries) {
    if (seen.has(id)) damage.push({ kind: "duplicate-id", line, message: `the id ${id} is used twice` });
    if (parentId !== null && !seen.has(parentId)) {
      const fault = ids.has(parentId) ? "does not come before it" : "is missing";
      damage.push({ kind: "broken-link", line, message: `the parent ${parentId} of entry ${id} ${fault}` });
    }
    seen.add(id);
  }
  return damage;
}
