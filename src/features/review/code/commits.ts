import { explain } from "../../../base/system/index.ts";
import { type Review, reviewOf } from "../finding.ts";
import { markedAmong, setAside } from "./attributes.ts";
import { FactsCache } from "./cache.ts";
import { type Notes, noteChange } from "./change.ts";
import type { Costs } from "./costs.ts";
import { blobsOf, commitInventory } from "./inventory.ts";
import { languageOf } from "./languages.ts";

const TIME_MS = 5000;
const MAX_LISTED = 20;

export interface CommitNotes extends Review {
  costs?: Omit<Costs, "functions">;
  newDependencies?: Notes["newDependencies"];
  /** How many more findings there were. */
  omitted?: number;
  /** Why there are no notes. */
  error?: string;
}

/**
 * The notes on the diff between two commits of a person's repository, for a receipt. It never throws. It parses for a
 * few seconds at most, changed files first, and the next call goes on from there.
 */
export async function noteCommits(root: string, base: string, commit: string): Promise<CommitNotes> {
  try {
    const deadline = Date.now() + TIME_MS;
    const cache = new FactsCache(root);
    const [old, fresh] = await Promise.all([blobsOf(root, base), blobsOf(root, commit)]);
    const paths = [...new Set([...fresh.keys(), ...old.keys()])].filter((path) => old.get(path) !== fresh.get(path));
    const before = await commitInventory(root, cache, old, paths, deadline);
    const rest = paths.some(languageOf) ? fresh.keys() : [];
    const after = await commitInventory(root, cache, fresh, [...new Set([...paths, ...rest])], deadline);
    cache.save();
    // The marks are those of the person's checkout, so a worker cannot mark its own code to escape its notes.
    setAside(after, await markedAmong(root, after.paths));
    const { findings, costs, newDependencies } = await noteChange({ cwd: root }, { before, after, paths });
    const { functions: _, ...totals } = costs;
    const isChanged = new Set(paths);
    const skipped = after.skipped.filter(({ file }) => isChanged.has(file)).slice(0, MAX_LISTED);
    const late = after.skipped.filter(({ reason }) => reason === "time ran out").length;
    if (late > 0) skipped.push({ file: ".", reason: `time ran out with ${late} files unread` });
    return {
      ...reviewOf(findings.slice(0, MAX_LISTED), skipped),
      costs: {
        ...totals,
        clones: totals.clones.slice(0, MAX_LISTED),
        mutableGlobals: totals.mutableGlobals.slice(0, MAX_LISTED),
      },
      newDependencies: newDependencies.slice(0, MAX_LISTED),
      omitted: Math.max(0, findings.length - MAX_LISTED),
    };
  } catch (error) {
    return { ...reviewOf([], []), error: explain(error) };
  }
}
