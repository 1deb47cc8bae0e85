import { journeyStream } from "../../base/envelope/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { BaseTrials, nameTasks } from "../attempt/index.ts";
import { findPi } from "../placements/index.ts";
import { authorise, type Declined } from "./approval.ts";
import { detach, requireHanded } from "./detach.ts";
import { type Draft, draftJourney } from "./draft.ts";
import { type Itinerary, loadItinerary } from "./itinerary.ts";
import { lockBoard } from "./lock.ts";
import { callOnEnd } from "./on-end.ts";
import { preflight, preflightFleet } from "./preflight.ts";
import { type JourneyRecord, readJourney } from "./record.ts";
import { register, requireFree } from "./register.ts";
import type { Desk, Dispatcher, JourneyRequest } from "./request.ts";
import { Runner } from "./runner.ts";
import { Vigil } from "./vigil.ts";

export type Departure =
  | Declined
  | { kind: "empty"; notes: string[] }
  | { kind: "detached"; journey: JourneyRecord; log: string }
  | { kind: "ended"; journey: JourneyRecord };

/** Starts or resumes a journey: the person's yes, the preflight, and then the queue, here or in a process of its own. */
export async function startJourney(
  ledger: Ledger,
  cwd: string,
  request: JourneyRequest,
  desk: Desk,
): Promise<Departure> {
  const canAsk = desk.attendant !== undefined || desk.person?.by === "flag";
  const draft = await draftJourney(ledger, cwd, request, canAsk);
  const { id, itinerary } = draft;
  if (itinerary.cards.length === 0) return { kind: "empty", notes: draft.notes };
  const { fleet } = itinerary.request;
  if (!fleet) findPi();
  if (!draft.isResumed) requireFree(ledger, draft);
  const authority = await authorise(ledger, draft, desk);
  if ("kind" in authority) return authority;

  using _lock = lockFor(ledger, id, itinerary);
  await using dispatcher = fleet && (await desk.connect?.(itinerary.repository.root, fleet));
  await nameNewTasks(ledger, draft);
  const bases = new BaseTrials();
  const isDetached = request.detach || (desk.isInPi && authority.mode === "autonomous");
  // While someone watches, the attempt at a single card is its own preflight.
  const isChecked = !fleet && (draft.open.length > 1 || isDetached);
  const cleared = isChecked ? await preflight(ledger, draft, authority.policy, bases, desk) : undefined;
  if (dispatcher && !draft.isResumed) await preflightFleet(ledger, draft, dispatcher, desk);
  const settled = { ...authority, policy: { ...authority.policy, cast: cleared?.cast ?? authority.policy.cast } };
  register(ledger, draft, settled);
  for (const [card, reason] of cleared?.held ?? []) {
    ledger.append(journeyStream(id), "card.held", { card, reason });
    desk.onProgress({ kind: "note", where: "verdict", message: `blocked: ${reason}` }, card);
  }
  if (!isDetached) return { kind: "ended", journey: await travel(ledger, id, itinerary, bases, desk, dispatcher) };
  const log = await detach(ledger, id, settled, itinerary.repository.root);
  return { kind: "detached", log, journey: readJourney(ledger, id) };
}

/** In the process that a journey was handed to. */
export async function runDetached(ledger: Ledger, id: string, desk: Desk): Promise<JourneyRecord> {
  requireHanded(ledger, id);
  const itinerary = loadItinerary(ledger, id);
  using _lock = lockFor(ledger, id, itinerary);
  const { fleet } = itinerary.request;
  await using dispatcher = fleet && (await desk.connect?.(itinerary.repository.root, fleet));
  return await travel(ledger, id, itinerary, new BaseTrials(), desk, dispatcher);
}

/** If its only card met an error, that is thrown. */
async function travel(
  ledger: Ledger,
  id: string,
  itinerary: Itinerary,
  bases: BaseTrials,
  desk: Desk,
  dispatcher: Dispatcher | undefined,
): Promise<JourneyRecord> {
  const before = readJourney(ledger, id);
  using vigil = new Vigil(ledger, id, before.policy, desk);
  const runner = new Runner({ ledger, journey: before, itinerary, bases, desk, vigil, dispatcher });
  // This journey may have taken cards over, and may end before it has picked up all of its own.
  await desk.recall?.(itinerary.repository.root);
  await runner.run().catch((error) => Promise.reject(runner.error ?? error));
  if (dispatcher && !vigil.isInterrupted) await desk.recall?.(itinerary.repository.root);
  const journey = readJourney(ledger, id);
  if (vigil.isInterrupted)
    return { ...journey, state: "interrupted", reason: `${vigil.ending?.reason} \`belay run\` resumes it.` };
  if (itinerary.onEnd && !vigil.isDeposed) await callOnEnd(itinerary.onEnd, journey, desk);
  if (runner.error && itinerary.cards.length === 1) throw runner.error;
  return journey;
}

function lockFor(ledger: Ledger, id: string, { cards, repository }: Itinerary): Disposable | undefined {
  return cards.some(({ onBoard }) => onBoard) ? lockBoard(ledger, repository, id) : undefined;
}

async function nameNewTasks(ledger: Ledger, { itinerary: { cards, repository } }: Draft): Promise<void> {
  const unnamed = cards.filter(({ id }) => !id);
  if (unnamed.length === 0) return;
  const names = await nameTasks(
    ledger,
    repository,
    unnamed.map(({ task }) => task),
  );
  for (const [index, card] of unnamed.entries()) card.id = names[index] ?? "";
}
