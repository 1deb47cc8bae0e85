import { createBranch } from "../../base/git/index.ts";
import { BelayError, explain } from "../../base/system/index.ts";
import { type CommitNotes, noteCommits } from "../../features/review/index.ts";
import { fileChange } from "../../features/verification/index.ts";
import type { Job, Work } from "./rounds.ts";

export interface Delivery extends Pick<Work["finding"], "files"> {
  /** Both are null if nothing changed. */
  branch: string | null;
  commit: string | null;
  /** Advisory notes on the diff, if there is one. */
  review: CommitNotes | null;
  /** Work that the commit does not hold, such as a stash, and the clone that was kept for it. */
  kept: { folder: string; holds: string[] } | null;
}

/** Brings the work, whole or partial, to a new branch in the person's repository. Until then the clone stays. */
export async function deliver({ bench, clone, crew }: Job, work: Work, name: string): Promise<Delivery> {
  const { store } = bench;
  bench.keep = true;
  try {
    const stopping = crew.stop();
    if (!work.commit) await stopping;
    const commit = work.commit ?? (await clone.commit());
    const leftBehind = stopping.then(() => clone.workLeftBehind());
    const files = work.finding.files.length > 0 ? work.finding.files : (await store.changes(commit)).map(fileChange);
    if (files.length > 0) await store.deliver(commit);
    const { root, head } = store.source;
    const [branch, review, holds] = await Promise.all([
      files.length > 0 ? createBranch(store.source, name, commit) : null,
      files.length > 0 ? noteCommits(root, head, commit) : null,
      leftBehind,
    ]);
    bench.keep = holds.length > 0;
    return {
      branch,
      commit: branch && commit,
      files,
      review,
      kept: bench.keep ? { folder: clone.folder, holds } : null,
    };
  } catch (error) {
    const where = `The worker's files are kept in ${clone.folder}`;
    throw new BelayError(`The work could not be saved to a branch: ${explain(error)}`, where);
  }
}
