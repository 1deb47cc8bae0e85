import type { CardState, Ledger } from "../../base/ledger/index.ts";
import { digestOf } from "../../base/system/index.ts";
import { type Board, type Card, cardDigest, type Lane } from "./card.ts";
import { DOUBT, type Entry, type Reading } from "./cards.ts";
import { doubtsIn, saveDoubts } from "./doubts.ts";
import { cardStream } from "./use/index.ts";

/** A reading may be this much older than the ledger, and so show a change of Belay's that a later one has replaced. */
const LAG_MS = 10_000;

export function stateOf(card: Card): CardState {
  return { id: card.id, lane: card.lane, flag: card.flag, digest: cardDigest(card) };
}

/** Tells whether a card is as a person last confirmed it. The file cannot say who wrote it. */
function confirmations(ledger: Ledger, workspace: string): (card: Card) => boolean {
  const known = new Map<string, CardState>();
  for (const event of ledger.events(cardStream(workspace), { types: ["board.shown", "board.changed"] })) {
    const { by, change } = event.type === "board.shown" ? { by: "person", change: undefined } : event.payload;
    if (!change) known.clear();
    if (by === "model" || change?.action === "identify") continue;
    for (const state of event.payload.cards) {
      const before = known.get(state.id);
      if (change?.action === "remove") known.delete(state.id);
      else if (by === "person") known.set(state.id, state);
      else if (before) known.set(state.id, { ...before, lane: state.lane });
    }
  }
  return (card) => known.has(card.id) && digestOf(stateOf(card)) === digestOf(known.get(card.id));
}

/** The cards that are not as a person last confirmed them, with their parts. */
export function unconfirmedAmong(ledger: Ledger, workspace: string, cards: Card[]): Card[] {
  const isConfirmed = confirmations(ledger, workspace);
  const strange = new Set(cards.filter((card) => !isConfirmed(card)));
  const parts = Map.groupBy(cards, ({ parent }) => parent);
  for (const { id } of strange) for (const part of parts.get(id) ?? []) strange.add(part);
  return cards.filter((card) => strange.has(card));
}

export interface Edits {
  /** Completed or taken out of Proposed, each with the lane that it had. */
  promoted: { id: string; was: Lane; lane: Lane }[];
  /** New, changed, or set free for a worker. */
  changed: Card[];
}

/** What was done to the cards between two readings, other than through Belay. */
export function editsBetween(ledger: Ledger, workspace: string, before: Reading, now: Reading): Edits {
  const events = ledger.events(cardStream(workspace), { types: ["board.shown", "board.changed"] });
  const recorded = new Map(events.flatMap(({ payload }) => payload.cards).map(({ id, lane }) => [id, lane]));
  const lately = events.flatMap(({ time, payload }) =>
    Date.now() - time < LAG_MS && "by" in payload ? payload.cards.map((state) => ({ by: payload.by, state })) : [],
  );
  const passed = new Set(lately.map(({ state: { id, lane } }) => `${id} ${lane}`));
  const typed = new Set(lately.flatMap(({ by, state }) => (by === "person" ? digestOf(state) : [])));
  const earlier = new Map(before.entries.map((entry) => [entry.card.id, entry]));
  const isConfirmed = confirmations(ledger, workspace);
  const edits: Edits = { promoted: [], changed: [] };
  for (const entry of now.entries) {
    const { id, lane, flag } = entry.card;
    const old = earlier.get(id);
    const was = (old?.card.lane ?? recorded.get(id) ?? lane) as Lane;
    const isMoved = lane !== was && recorded.get(id) !== lane && !passed.has(`${id} ${lane}`);
    const wasProposed = was === "Proposed" && (recorded.get(id) ?? was) === "Proposed";
    if (isMoved && (lane === "Done" || wasProposed)) edits.promoted.push({ id, was, lane });
    const isFreed = (isMoved && lane !== "Done") || (old?.card.flag && !flag);
    const isChanged = isFreed || !old || wordsOf(old) !== wordsOf(entry);
    if (isChanged && lane !== "Proposed" && !isConfirmed(entry.card) && !typed.has(digestOf(stateOf(entry.card))))
      edits.changed.push(entry.card);
  }
  return edits;
}

/** What a card itself asks for. What it inherits is judged at its parent. */
function wordsOf({
  card: { title, body, after, parent },
  said: { scope, checks, role, risk, stop },
  item,
}: Entry): string {
  return JSON.stringify([title, body, after, parent, scope, checks, role, risk, stop, item.isInConflict]);
}

/** Holds cards back until a person confirms them. Call it under the ledger's lock. Returns those not held before. */
export function doubt(ledger: Ledger, workspace: string, session: string, cards: Card[]): Card[] {
  if (cards.length === 0) return [];
  const doubted = doubtsIn(workspace);
  saveDoubts(workspace, [...new Set([...doubted, ...cards.map(({ id }) => id)])]);
  ledger.append(cardStream(workspace), "board.doubted", { session, cards: cards.map(stateOf) });
  return cards.filter(({ id }) => !doubted.has(id));
}

/** The proposals and the doubted cards. */
export function awaitingConfirmation({ cards, problems }: Board): Card[] {
  const doubted = new Set(problems.map(({ card, message }) => message === DOUBT && card));
  return cards.filter(({ id, lane }) => lane === "Proposed" || doubted.has(id));
}
