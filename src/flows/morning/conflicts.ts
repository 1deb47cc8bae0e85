import { mergeTrees, openRepository, withStore } from "../../base/git/index.ts";
import { explain } from "../../base/system/index.ts";
import { countOf } from "../../base/text/index.ts";
import type { Attempt } from "../attempt/index.ts";
import { currentBranch, unmergedAmong } from "./checkout.ts";

const MAX_PAIRS = 300;

export interface Conflict {
  card: string;
  /** Another card, or with `isTarget` the branch that is checked out. */
  with: string;
  isTarget: boolean;
  files: string[];
}

export interface Conflicts {
  conflicts: Conflict[];
  /** Why there may be more. */
  unchecked: string | null;
}

type Work = Pick<Attempt, "card" | "base" | "files"> & { commit: string };

/** Merges for trial: each branch with the checkout's, and each two that touch one path. */
export async function findConflicts(root: string, works: Work[]): Promise<Conflicts> {
  const conflicts: Conflict[] = [];
  if (works.length === 0) return { conflicts, unchecked: null };
  try {
    const repository = await openRepository(root);
    const target = (await currentBranch(repository)) ?? "HEAD";
    const unmerged = await unmergedAmong(
      root,
      repository.head,
      works.map(({ commit }) => commit),
    );
    const open = works.filter(({ commit }) => unmerged.has(commit));
    const pairs = overlapping(open);
    await withStore(repository, async (store) => {
      const attempt = async (work: Work, commit: string, other: Pick<Conflict, "with" | "isTarget">): Promise<void> => {
        const { conflicts: files } = await mergeTrees(store, commit, work.commit);
        if (files) conflicts.push({ card: work.card, ...other, files });
      };
      for (const work of open.filter(({ base }) => base !== repository.head)) {
        await attempt(work, repository.head, { with: target, isTarget: true });
      }
      for (const [one, other] of pairs.slice(0, MAX_PAIRS)) {
        await attempt(one, other.commit, { with: other.card, isTarget: false });
      }
    });
    const rest = pairs.length - MAX_PAIRS;
    return {
      conflicts,
      unchecked: rest > 0 ? `${countOf(rest, "more pair")} of branches touch the same files.` : null,
    };
  } catch (error) {
    return { conflicts, unchecked: explain(error) };
  }
}

/** One branch's file may also be another's folder. */
function overlapping(works: Work[]): [Work, Work][] {
  const places = works.map((work) => {
    const files = new Set(work.files.map(({ path }) => path));
    const folders = [...files].flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index)));
    return { work, files, all: new Set([...files, ...folders]) };
  });
  const touches = (files: Set<string>, all: Set<string>): boolean => [...files].some((path) => all.has(path));
  return places.flatMap((one, at) =>
    places
      .slice(at + 1)
      .filter((other) => touches(one.files, other.all) || touches(other.files, one.all))
      .map((other): [Work, Work] => [one.work, other.work]),
  );
}
