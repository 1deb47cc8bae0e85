import { join } from "node:path";
import { type Ledger, projectStream } from "../../../base/ledger/index.ts";

export const BOARD_FILE = "TASKS.md";
export const VIEW_FILE = "board.md";

/** The stream that records each change to a checkout's cards. */
export function cardStream(workspace: string): string {
  return projectStream("cards", workspace);
}

/** The board's file, once Belay has changed a card in it. From then on no tool of the agent's may. */
export function boardInUse(ledger: Ledger, workspace: string): string | undefined {
  return ledger.head(cardStream(workspace)) && join(workspace, BOARD_FILE);
}
