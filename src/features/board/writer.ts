import { type CardAuthor, type Ledger, seal } from "../../base/ledger/index.ts";
import { BelayError } from "../../base/system/index.ts";
import type { Board, Card } from "./card.ts";
import { type Reading, readCards } from "./cards.ts";
import { type Change, type Revision, revise } from "./changes.ts";
import { doubtsIn, saveDoubts } from "./doubts.ts";
import { boardFile, boardText, rewrite } from "./file.ts";
import { stateOf } from "./provenance.ts";
import { cardStream } from "./use/index.ts";

export interface Step extends Pick<Revision, "before" | "after"> {
  change: Change;
}

export interface Changed {
  board: Board;
  /** The cards that were added, edited, moved or removed. */
  cards: Card[];
}

/**
 * The only writer of the board. It makes all the changes or none, and records each with its author. `expect` sees the
 * cards as they are under the lock, and may throw.
 */
export function changeBoard(
  ledger: Ledger,
  workspace: string,
  author: CardAuthor,
  changes: Change[],
  expect?: (cards: Card[]) => void,
): Changed {
  const file = boardFile(workspace);
  const stream = cardStream(workspace);
  // The ledger's write lock is the board's too: it is fair among processes, and a crash frees it.
  const changed = ledger.transaction(() => {
    const { text, reading, steps } = rewrite(file, (text) => {
      const old = readCards(text);
      expect?.(old.cards);
      const plan = planChanges(text, old, changes);
      for (const step of plan.steps) authorise(author, step);
      return plan;
    });
    for (const step of steps) {
      const { change } = step;
      const cards = cardsOf(step);
      const removed = change.action === "remove" ? cards : undefined;
      ledger.append(stream, "board.changed", { ...author, file, change, cards: cards.map(stateOf), removed });
    }
    const cards = steps.flatMap(cardsOf);
    const doubted = doubtsIn(workspace);
    if (doubted.size === 0) return { board: { file, cards: reading.cards, problems: reading.problems }, cards };
    // Only a question shows the person the whole of a card.
    if (author.by === "person" && author.approval.by !== "command") {
      for (const { id } of cards) doubted.delete(id);
      saveDoubts(workspace, [...doubted]);
    }
    const now = readCards(text, doubted);
    const byId = new Map(now.cards.map((card) => [card.id, card]));
    return {
      board: { file, cards: now.cards, problems: now.problems },
      cards: cards.map((card) => byId.get(card.id) ?? card),
    };
  });
  seal(ledger, stream);
  return changed;
}

/** What the changes would do, with nothing written. It throws as `changeBoard` would. */
export function previewChanges(workspace: string, changes: Change[]): Step[] {
  const text = boardText(boardFile(workspace));
  return planChanges(text, readCards(text), changes).steps;
}

function planChanges(
  text: string,
  reading: Reading,
  changes: Change[],
): Omit<Revision, "before" | "after"> & { steps: Step[] } {
  let last = { text, reading };
  const steps = changes.map((change) => {
    const { before, after, ...next } = revise(last.text, last.reading, change);
    last = next;
    return { change, before, after };
  });
  return { ...last, steps };
}

function cardsOf({ before, after }: Step): Card[] {
  return after.length > 0 ? after : before;
}

/** A model alone touches only proposals. A journey moves confirmed cards, and completes none. The guard only takes back. */
function authorise({ by }: CardAuthor, { change: { action }, before, after }: Step): void {
  if (by === "person" || (by === "journey" && action === "identify")) return;
  const lanes = [...before, ...after].map(({ lane }) => lane);
  const isAllowed = {
    model: action === "add" && lanes.every((lane) => lane === "Proposed"),
    journey: action === "move" && !lanes.includes("Proposed") && !lanes.includes("Done"),
    guard: action === "move" && (before.every(({ lane }) => lane === "Done") || lanes.at(-1) === "Proposed"),
  }[by];
  if (!isAllowed)
    throw new BelayError(`Only a person can ${action} that card (lane: ${[...new Set(lanes)].join(" to ")}).`);
}
