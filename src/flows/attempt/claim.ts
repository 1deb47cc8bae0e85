import { attemptStream, journeyStream, revokeEnvelopes } from "../../base/envelope/index.ts";
import { claimStream, type Event, type Ledger, seal } from "../../base/ledger/index.ts";
import { BelayError, isAlive, markOf } from "../../base/system/index.ts";
import { clip, oneLine } from "../../base/text/index.ts";
import type { Order } from "./order.ts";
import { newId } from "./workbench.ts";

/** A runner renews its lease well within this. Once it has lapsed, or the runner is dead, its cards can be taken. */
export const LEASE_MS = 3 * 60_000;

export interface Claim extends Disposable {
  attempt: string;
}

/** Whether a journey's lease, which began at `since`, has been kept up. */
export function hasLease(ledger: Ledger, journey: string, since: number): boolean {
  const renewed = ledger.last(journeyStream(journey), "lease.renewed")?.time ?? 0;
  return Date.now() < Math.max(since, renewed) + LEASE_MS;
}

/** Takes a card for one new attempt, or throws if another has it. Letting go of it never completes the card. */
export function claimCard(ledger: Ledger, order: Order): Claim {
  const { journey, repository, attempt = newId() } = order;
  const { id: card, title } = order.card;
  const stream = claimStream(repository.commonFolder);
  ledger.transaction(() => {
    const last = ledger.read(stream, "card.claimed").findLast(({ payload }) => payload.card === card);
    if (last && last.payload.attempt !== attempt && isOpen(ledger, last)) {
      const holder = last.payload;
      if (isAlive(holder.process) && hasLease(ledger, holder.journey, last.time))
        throw new BelayError(`${oneLine(card)} is claimed by the attempt ${holder.attempt}.`);
      revokeEnvelopes(ledger, holder.attempt, "its lease was lost");
      ledger.append(stream, "card.released", { card, attempt: holder.attempt });
    }
    const task = clip(ledger.redact(title), 500);
    ledger.append(stream, "card.claimed", { card, attempt, task, journey, process: markOf(process.pid) });
    ledger.append(journeyStream(journey), "step.started", { card, attempt, base: repository.head });
  });
  return {
    attempt,
    [Symbol.dispose]() {
      try {
        ledger.append(stream, "card.released", { card, attempt });
        seal(ledger, stream);
      } catch {
        // The claim ends with this process, and what ended the attempt is the error to tell.
      }
    },
  };
}

function isOpen(ledger: Ledger, { stream, seq, payload: { attempt } }: Event<"card.claimed">): boolean {
  const releases = ledger.events(stream, { after: seq, types: ["card.released"] });
  const isRevoked = ledger.read(attemptStream(attempt), "envelope.revoked").length > 0;
  return !isRevoked && !releases.some(({ payload }) => payload.attempt === attempt);
}
