import { type Approval, type Person, type Question, requestApproval } from "../../base/approval/index.ts";
import type { CardAuthor, Ledger } from "../../base/ledger/index.ts";
import { BelayError, digestOf } from "../../base/system/index.ts";
import { countOf } from "../../base/text/index.ts";
import { type Card, type Change, type Input, previewChanges, stateOf } from "../../features/board/index.ts";
import { applyChanges } from "./apply.ts";
import { describeCard, describeStep, titleOf } from "./describe.ts";
import { movesOf } from "./requests.ts";

const MAX_PROPOSALS = 50;
const CONFIRM = "Add to the backlog";
const DISCARD = "Discard";

/** Where a change is asked for, and who can answer. */
export interface Desk {
  ledger: Ledger;
  workspace: string;
  /** The stream that records the approval. */
  stream: string;
  person: Person | undefined;
  /** In Pi, the person's last message as Pi got it. */
  prompt?: string;
}

export interface Decision {
  outcome: Approval["outcome"] | "discarded";
  note?: string;
  cards: Card[];
}

/** Shows the person exactly what a change would do, and makes it if they agree. */
export function askToChange(desk: Desk, changes: Change[]): Promise<Decision> {
  const steps = previewChanges(desk.workspace, changes);
  const question = { title: `Belay: ${titleOf(steps)}`, details: steps.flatMap(describeStep) };
  return decide(
    desk,
    question,
    steps.flatMap(({ before }) => before),
    changes,
    () => changes,
  );
}

/** A model's cards go to Proposed. One dialog can then confirm them all. */
export async function proposeCards(desk: Desk, drafts: (Input & { key?: string })[]): Promise<Decision> {
  if (drafts.length < 1 || drafts.length > MAX_PROPOSALS) throw new BelayError(`Propose 1 to ${MAX_PROPOSALS} cards.`);
  const { ledger, workspace, stream: session, prompt } = desk;
  const change: Change = { action: "add", lane: "Proposed", cards: drafts };
  const { cards } = await applyChanges(ledger, workspace, { by: "model", session, prompt }, [change]);
  return confirmCards(desk, cards);
}

export async function confirmCards(desk: Desk, cards: Card[]): Promise<Decision> {
  const done = cards.find(({ lane }) => lane === "Done");
  if (done) throw new BelayError(`${done.id} is in Done, not in Proposed.`);
  if (cards.length === 0) throw new BelayError("No card waits to be confirmed.");
  const areProposed = cards.every(({ lane }) => lane === "Proposed");
  const ids = cards.map(({ id }) => id);
  const question = {
    title: areProposed
      ? `Belay: add ${countOf(cards.length, "proposed card")} to the backlog, where workers can take them?`
      : `Belay: let workers take ${countOf(cards.length, "card")}?`,
    details: cards.flatMap(describeCard),
    choices: areProposed && desk.person?.by === "dialog" ? [CONFIRM, DISCARD] : undefined,
  };
  const moves = movesOf(cards.map(({ id, lane }) => ({ id, lane: lane === "Proposed" ? "Backlog" : lane })));
  const decision = await decide(desk, question, cards, moves, (choice) =>
    choice === DISCARD ? [{ action: "remove", ids }] : moves,
  );
  const isDiscarded = decision.outcome === "approved" && decision.cards[0]?.lane === "Proposed";
  return isDiscarded ? { ...decision, outcome: "discarded" } : decision;
}

/** `shown` are the cards in the question. The answer holds only while they are as the person saw them. */
async function decide(
  { ledger, workspace, stream, person, prompt }: Desk,
  question: Question,
  shown: Card[],
  asked: Change[],
  changesFor: (choice: string | undefined) => Change[],
): Promise<Decision> {
  const ids = new Set(shown.map(({ id }) => id));
  const statesOf = (cards: Card[]): string[] =>
    cards
      .filter(({ id }) => ids.has(id))
      .map((card) => digestOf(stateOf(card)))
      .sort();
  const subject = { changes: asked, cards: statesOf(shown) };
  const { outcome, by, digest, choice, note } = await requestApproval(ledger, stream, person, { question, subject });
  if (outcome !== "approved" || by === "nobody") return { outcome, note, cards: shown };
  const author: CardAuthor = { by: "person", approval: { by, digest }, session: stream, prompt };
  const { cards } = await applyChanges(ledger, workspace, author, changesFor(choice), (now) => {
    if (digestOf(statesOf(now)) === digestOf(subject.cards)) return;
    throw new BelayError("The card changed while the question was open, so nothing was done.", "Look, then try again.");
  });
  return { outcome, cards };
}
