import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Envelope, Ledger } from "../../base/ledger/index.ts";
import { sha256 } from "../../base/system/index.ts";
import { BOARD_FILE, type Board, cardDigest, changeBoard, type Lane, readBoard } from "../../features/board/index.ts";
import { Obstacle } from "./lineage.ts";
import { obstacleTo } from "./queue.ts";
import type { Outcome } from "./schedule.ts";

/** Reads a board again only when its file has changed. */
export class BoardWatch {
  readonly #root: string;
  #seen: { digest: string; board: Board } | undefined;

  constructor(root: string) {
    this.#root = root;
  }

  /** Throws unless the card is on the board, as it was approved, and still wanted. */
  confirm(id: string, approved: string): NonNullable<Envelope["board"]> {
    const { board, digest } = this.#read();
    const card = board.cards.find((each) => each.id === id);
    if (!card || cardDigest(card) !== approved)
      throw new Obstacle("The card was edited or removed after the journey was approved.");
    const obstacle = obstacleTo(card);
    if (obstacle) throw new Obstacle(`The card can no longer run. ${obstacle}`);
    return { file: board.file, digest };
  }

  /** Moves a card, unless a person has put it elsewhere than `from`. Returns the board if it changed. */
  move(ledger: Ledger, journey: string, id: string, from: Lane[], lane: Lane): Board | undefined {
    const now = this.#read().board.cards.find((card) => card.id === id)?.lane;
    if (!now || !from.includes(now)) return undefined;
    return changeBoard(ledger, this.#root, { by: "journey", journey }, [{ action: "move", id, lane }]).board;
  }

  #read(): { digest: string; board: Board } {
    const file = join(this.#root, BOARD_FILE);
    const digest = existsSync(file) ? sha256(readFileSync(file)) : "";
    if (this.#seen?.digest !== digest) this.#seen = { digest, board: readBoard(this.#root) };
    return this.#seen;
  }
}

/** Work that exists goes to a person's review. No attempt completes a card. */
export function laneAfter(outcome: Outcome | undefined): Lane {
  return outcome?.verdict === "verified" || outcome?.verdict === "needs-review" ? "Review" : "Backlog";
}
