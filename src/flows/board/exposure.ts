import { seal } from "../../base/ledger/index.ts";
import { explain, readText } from "../../base/system/index.ts";
import { listOf } from "../../base/text/index.ts";
import {
  BOARD_FILE,
  boardFile,
  cardStream,
  doubt,
  editsBetween,
  type Reading,
  readCards,
} from "../../features/board/index.ts";
import { applyChanges } from "./apply.ts";
import { askToChange, type Desk } from "./approvals.ts";
import { movesOf } from "./requests.ts";

/**
 * The board changed while a command of the agent's could write it, and nothing tells that command's edit from the
 * person's. So the changed cards are held, and what only a person may do is taken back, until they say that they want it.
 */
export async function reviewExposure(
  desk: Desk,
  notify: (message: string) => void,
  before: string,
  isCheckedOut: () => Promise<boolean>,
  after: string,
): Promise<void> {
  const { ledger, workspace, stream } = desk;
  const failed = (error: unknown): void => notify(`look at ${BOARD_FILE}. ${explain(error)}`);
  const idsOf = (cards: { id: string }[]): string => listOf(cards.map(({ id }) => id));
  try {
    // The text of a very large file is not handed over.
    const now = readCards(unmarked(after || (readText(boardFile(workspace)) ?? "")));
    // Under the lock, no change of Belay's own is in the file and not yet in the ledger.
    const { promoted, changed } = ledger.transaction(() => editsBetween(ledger, workspace, earlier(before), now));
    if (promoted.length + changed.length === 0 || (await isCheckedOut())) return;
    const held = ledger.transaction(() => doubt(ledger, workspace, stream, changed));
    seal(ledger, cardStream(workspace));
    if (held.length > 0)
      notify(
        `holds ${idsOf(held)} until you run /board confirm: a command of the agent's could have made the edit to ${BOARD_FILE}.`,
      );
    if (promoted.length === 0) return;
    const back = movesOf(promoted.map(({ id, was }) => ({ id, lane: was })));
    await applyChanges(ledger, workspace, { by: "guard", session: stream }, back);
    notify(
      `took back the move of ${idsOf(promoted)} in ${BOARD_FILE}, which a command of the agent's could have made.`,
    );
    // Commands need not wait for the answer.
    void askToChange(desk, movesOf(promoted)).catch(failed);
  } catch (error) {
    failed(error);
  }
}

const unmarked = (text: string): string => text.replace(/^\ufeff/, "");

/** A text that was past a limit has never been reviewed, so it vouches for no card. */
function earlier(text: string): Reading {
  try {
    return readCards(unmarked(text));
  } catch {
    return readCards("");
  }
}
