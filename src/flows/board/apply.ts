import type { CardAuthor, Ledger } from "../../base/ledger/index.ts";
import { explain } from "../../base/system/index.ts";
import { type Board, type Changed, changeBoard, writeView } from "../../features/board/index.ts";

/** A person who typed the change as a `belay` command. */
export const BY_COMMAND: CardAuthor = { by: "person", approval: { by: "command" } };

/** Changes the board, then brings `board.md` up to date. */
export async function applyChanges(...args: Parameters<typeof changeBoard>): Promise<Changed> {
  const changed = changeBoard(...args);
  // The change is made. To fail now would have it made again.
  await refreshView(args[0], args[1], changed.board).catch((error) =>
    changed.board.problems.push({ line: 1, message: `board.md could not be written: ${explain(error)}` }),
  );
  return changed;
}

export async function refreshView(ledger: Ledger, workspace: string, board: Board): Promise<boolean> {
  // The code of journeys takes longer to load than the change took.
  const mayBeClaimed =
    board.cards.some(({ lane }) => lane === "In progress") &&
    ledger.ofType("journey.started").some(({ stream }) => !ledger.last(stream, "journey.ended"));
  const claims = mayBeClaimed ? (await import("../journey/index.ts")).liveClaims(ledger, workspace) : [];
  const notes = claims.map(({ card, role, since }): [string, string] => [
    card,
    `claimed by ${role} at ${new Date(since).toTimeString().slice(0, 5)}`,
  ]);
  return writeView(workspace, board, new Map(notes));
}
