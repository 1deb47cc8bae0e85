import { journeyStream } from "../../base/envelope/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { BelayError } from "../../base/system/index.ts";
import { lastNight, listJourneys, readJourney } from "../journey/index.ts";
import { acceptances, lastAttempts } from "./acceptances.ts";
import { attemptedCard } from "./evidence.ts";
import { findJourney } from "./report.ts";

/** The cards that were named, or else those of the newest journey and its retries that are neither verified nor accepted. */
export async function cardsToRetry(ledger: Ledger, root: string, names: string[]): Promise<string[]> {
  // It throws if there is none.
  findJourney(ledger, root);
  if (names.length > 0) {
    const starts = listJourneys(ledger, root).flatMap((id) => ledger.read(journeyStream(id), "journey.started"));
    const ids = starts.flatMap(({ payload }) => payload.cards.map(({ id }) => id));
    return [...new Set(names.map((name) => attemptedCard(ids, name)))];
  }
  const records = lastNight(ledger, root).flatMap((id) => readJourney(ledger, id).cards);
  const accepted = await acceptances(ledger, root, lastAttempts(records));
  const cards = [...new Map(records.map((card) => [card.id, card])).values()].filter(
    ({ state, attempts }) =>
      ["needs-review", "failed", "blocked"].includes(state) && !accepted.has(attempts.at(-1)?.attempt ?? ""),
  );
  if (cards.length > 0) return cards.map(({ id }) => id);
  throw new BelayError("No card of the last journey failed.", "Name the card: belay retry CARD");
}
