import { BRANCH_FOLDER, branchOf, nameFor } from "../../base/branches/index.ts";
import { listBranches, type Repository } from "../../base/git/index.ts";
import { claimStream, type Ledger } from "../../base/ledger/index.ts";
import { BelayError } from "../../base/system/index.ts";

/** Belay's branches. Throws if no more can be made. */
export async function ownBranches(repository: Repository): Promise<string[]> {
  const branches = await listBranches(repository, BRANCH_FOLDER);
  if (!branches.includes(BRANCH_FOLDER)) return branches;
  throw new BelayError(
    `A branch named "${BRANCH_FOLDER}" keeps git from making ${BRANCH_FOLDER}/… branches.`,
    `Rename it: git branch -m ${BRANCH_FOLDER} NEW-NAME`,
  );
}

/** Gives each task that is on no board an id that no branch or earlier card has. */
export async function nameTasks(ledger: Ledger, repository: Repository, tasks: string[]): Promise<string[]> {
  const branches = await ownBranches(repository);
  const stream = claimStream(repository.commonFolder);
  return ledger.transaction(() => {
    const used = ledger.read(stream, "cards.named").flatMap(({ payload }) => payload.cards.map(branchOf));
    const taken = new Set([...used, ...branches.map((branch) => branch.split("/", 2).join("/"))]);
    const cards = tasks.map((task) => {
      const name = nameFor(ledger.redact(task));
      let card = name;
      for (let number = 2; taken.has(branchOf(card)); number++) card = `${name}-${number}`;
      taken.add(branchOf(card));
      return card;
    });
    ledger.append(stream, "cards.named", { cards });
    return cards;
  });
}
