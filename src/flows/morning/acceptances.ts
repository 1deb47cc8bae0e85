import { git, mergeTrees, openRepository, withStore } from "../../base/git/index.ts";
import type { Events, Ledger } from "../../base/ledger/index.ts";
import { decisionStream } from "../../base/ledger/index.ts";
import type { CardRecord } from "../journey/index.ts";
import { unmergedAmong } from "./checkout.ts";

export type Acceptance = Events["card.accepted"];

/** All that were ever recorded, by attempt. */
export function recordedAcceptances(ledger: Ledger, root: string): Map<string, Acceptance> {
  return new Map(ledger.read(decisionStream(root), "card.accepted").map(({ payload }) => [payload.attempt, payload]));
}

/** Those of these attempts that the person has not taken back with git. Where git cannot tell, the record stands. */
export async function acceptances(ledger: Ledger, root: string, attempts: string[]): Promise<Map<string, Acceptance>> {
  const recorded = recordedAcceptances(ledger, root);
  const standing = new Map(attempts.flatMap((id) => recorded.get(id) ?? []).map((each) => [each.attempt, each]));
  for (const [target, all] of Map.groupBy([...standing.values()], (each) => each.target)) {
    for (const { attempt } of await takenBack(root, target, all).catch(() => [])) standing.delete(attempt);
  }
  return standing;
}

export function lastAttempts(cards: CardRecord[]): string[] {
  return cards.flatMap(({ attempts }) => attempts.at(-1)?.attempt ?? []);
}

/** A merge that has left its branch may only have been rebased. It was taken back if merging it again adds something. */
async function takenBack(root: string, target: string, all: Acceptance[]): Promise<Acceptance[]> {
  const branch = `refs/heads/${target}`;
  const lost = await unmergedAmong(
    root,
    branch,
    all.map(({ merged }) => merged),
  );
  const doubtful = all.filter(({ merged }) => lost.has(merged));
  if (doubtful.length === 0) return [];
  const [tip = "", tipTree] = (await git(root, ["rev-parse", branch, `${branch}^{tree}`])).split("\n");
  return withStore(await openRepository(root), async (store) => {
    const gone: Acceptance[] = [];
    for (const each of doubtful) {
      const { tree, conflicts } = await mergeTrees(store, tip, each.commit);
      if (!conflicts && tree !== tipTree) gone.push(each);
    }
    return gone;
  });
}
