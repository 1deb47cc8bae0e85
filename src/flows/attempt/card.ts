import { listBranches, type Repository } from "../../base/git/index.ts";
import { seal } from "../../base/ledger/index.ts";
import { BelayError, sha256 } from "../../base/system/index.ts";
import { clip } from "../../base/text/index.ts";
import type { Workbench } from "./workbench.ts";

const BRANCH_FOLDER = "belay";
const MAX_NAME_LENGTH = 40;

function boardStream({ commonFolder }: Repository): string {
  return `board:${sha256(commonFolder).slice(0, 16)}`;
}

export function branchOf(card: string): string {
  return `${BRANCH_FOLDER}/${card}`;
}

/**
 * Makes a card for a task that is on no board, and claims it while the bench is open. Its id is
 * one that no branch or earlier card has.
 */
export async function claimNewCard(bench: Workbench, task: string): Promise<string> {
  const { ledger, id: attempt } = bench;
  const repository = bench.store.source;
  const branches = await listBranches(repository, BRANCH_FOLDER);
  if (branches.includes(BRANCH_FOLDER)) {
    throw new BelayError(
      `A branch named "${BRANCH_FOLDER}" keeps git from making ${branchOf("…")} branches.`,
      `Rename it: git branch -m ${BRANCH_FOLDER} NEW-NAME`,
    );
  }
  const name = nameFor(ledger.redact(task));
  const stream = boardStream(repository);
  return ledger.transaction(() => {
    const used = ledger.read(stream, "card.claimed").map((event) => branchOf(event.payload.card));
    const taken = new Set([...used, ...branches.map((branch) => branch.split("/", 2).join("/"))]);
    let card = name;
    for (let number = 2; taken.has(branchOf(card)); number++) card = `${name}-${number}`;
    ledger.append(stream, "card.claimed", { card, attempt, task: clip(ledger.redact(task), 500) });
    bench.atEnd(() => {
      ledger.append(stream, "card.released", { card, attempt });
      seal(ledger, stream);
    });
    return card;
  });
}

/** The task's first words, in any script, as a name that git and a shell both take as it is. */
export function nameFor(task: string): string {
  const words = task
    .slice(0, 1000)
    .normalize("NFC")
    .toLowerCase()
    .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? ["task"];
  const letters = [...words.join("-")];
  if (letters.length <= MAX_NAME_LENGTH) return letters.join("");
  return letters
    .slice(0, MAX_NAME_LENGTH + 1)
    .join("")
    .replace(/-[^-]*$|.$/u, "");
}
