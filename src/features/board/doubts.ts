import { existsSync } from "node:fs";
import { join } from "node:path";
import { BelayError, readText, stateFolder, writeDurably } from "../../base/system/index.ts";

/** The ids of doubted cards, by checkout. They are kept beside the ledger, so that reading a board need not open that. */
type Doubts = Record<string, string[] | undefined>;

const doubtsFile = (): string => join(stateFolder(), "doubted-cards.json");

function allDoubts(): Doubts {
  try {
    return existsSync(doubtsFile()) ? JSON.parse(readText(doubtsFile()) ?? "") : {};
  } catch {
    throw new BelayError(`${doubtsFile()} is damaged.`, "Read the open cards of your boards, then remove it.");
  }
}

/** The cards that the agent may have written, and that no person has confirmed since. */
export function doubtsIn(workspace: string): Set<string> {
  return new Set(allDoubts()[workspace]);
}

/** Call it under the ledger's lock. */
export function saveDoubts(workspace: string, ids: string[]): void {
  writeDurably(doubtsFile(), JSON.stringify({ ...allDoubts(), [workspace]: ids.length > 0 ? ids : undefined }));
}
