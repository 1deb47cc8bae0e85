import { attemptStream, journeyStream, revokeEnvelopes } from "../../base/envelope/index.ts";
import { type Ledger, seal } from "../../base/ledger/index.ts";
import { BelayError, markOf } from "../../base/system/index.ts";
import { listOf } from "../../base/text/index.ts";
import type { Authority } from "./approval.ts";
import type { Draft } from "./draft.ts";
import { saveItinerary } from "./itinerary.ts";
import { isOpen, listJourneys, readJourney, stateOf, unendedJourneys } from "./record.ts";
import { dispatchStream } from "./streams.ts";

/** Makes this process the journey's runner. No card is ever in the queues of two journeys. */
export function register(ledger: Ledger, draft: Draft, authority: Authority): void {
  const { id, itinerary, isResumed } = draft;
  const { root, head } = itinerary.repository;
  const stream = journeyStream(id);
  const itineraryDigest = isResumed ? "" : saveItinerary(ledger, id, itinerary);
  ledger.transaction(() => {
    if (isResumed) fenceOff(ledger, id, true);
    else {
      const taken = requireFree(ledger, draft);
      // Two that started at once each found the policy unused.
      if (draft.cover?.standing && listJourneys(ledger, root).some((other) => stateOf(ledger, other) === "running"))
        throw new BelayError("Another journey is running under the standing policy.", "Wait for it: `belay status`.");
      for (const [journey, card] of taken)
        ledger.append(journeyStream(journey), "card.held", { card, reason: `The journey ${id} took it over.` });
      const cards = itinerary.cards.map(({ id, title, digest, role, after }) => ({ id, title, digest, role, after }));
      const source = itinerary.cards.some(({ onBoard }) => onBoard) ? "board" : "tasks";
      const isRetry = itinerary.request.retry && true;
      ledger.append(stream, "journey.started", {
        repository: root,
        base: head,
        source,
        cards,
        isRetry,
        itineraryDigest,
      });
      ledger.append(dispatchStream(root), "journey.listed", { journey: id });
    }
    ledger.append(stream, "runner.started", { ...authority, process: markOf(process.pid) });
  });
  seal(ledger, dispatchStream(root));
}

/** Throws if a running journey has one of these cards. Returns those that interrupted journeys have. */
export function requireFree(ledger: Ledger, { itinerary }: Draft): [journey: string, card: string][] {
  const wanted = new Set(itinerary.cards.map(({ id }) => id));
  return unendedJourneys(ledger, itinerary.repository.root).flatMap((journey) => {
    const { state, cards } = readJourney(ledger, journey);
    const shared = cards.filter((card) => wanted.has(card.id) && isOpen(card)).map(({ id }) => id);
    if (state === "interrupted" || shared.length === 0) return shared.map((card): [string, string] => [journey, card]);
    throw new BelayError(
      `The journey ${journey} is already running ${listOf(shared)}.`,
      "Watch it with `belay status`, or end it with `belay stop`.",
    );
  });
}

/** A runner that only slept, and its workers, can do nothing more after this. On other hosts, those of a journey that `isResumed` go on. */
export function fenceOff(ledger: Ledger, id: string, isResumed = false): void {
  const { state, cards } = readJourney(ledger, id);
  if (state !== "interrupted") throw new BelayError(`The journey ${id} has been taken up by another process.`);
  for (const last of cards.filter((card) => card.state === "queued").flatMap(({ attempts }) => attempts.slice(-1)))
    if (!isResumed || !ledger.last(attemptStream(last.attempt), "envelope.sent"))
      revokeEnvelopes(ledger, last.attempt, "its runner was cut off");
}
