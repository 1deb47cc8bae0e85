import { attemptStream, journeyStream } from "../../base/envelope/index.ts";
import { type Ledger, seal } from "../../base/ledger/index.ts";
import { BelayError, until } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import { isShortFor } from "../../features/board/index.ts";
import { attemptFolder } from "../attempt/index.ts";
import { BoardWatch, laneAfter } from "./lanes.ts";
import { isOpen, type JourneyRecord, readJourney, runnerOf, stateOf, unendedJourneys } from "./record.ts";
import { fenceOff } from "./register.ts";
import { dispatchStream } from "./streams.ts";

const MAX_WAIT_MS = 2 * 60_000;

export interface Stopped {
  journeys: JourneyRecord[];
  /** Clones with the work of attempts that were cut off, which nothing will now resume. */
  kept: string[];
}

/** Stops one card, or all of a checkout's journeys, and waits until the work so far is saved. */
export function stopJourneys(ledger: Ledger, root: string, card: string | undefined): Promise<Stopped> {
  const ids = unendedJourneys(ledger, root);
  if (card === undefined) return stopAll(ledger, ids, "It was stopped with `belay stop`.");
  const found = ids.flatMap((id) =>
    readJourney(ledger, id).cards.flatMap((each) =>
      isOpen(each) && isShortFor(card, each.id) ? { id, card: each.id } : [],
    ),
  );
  const [only, other] = found.some((each) => each.card === card) ? found.filter((each) => each.card === card) : found;
  if (!only || other)
    throw new BelayError(
      `${other ? "More than one" : "No"} card that runs or waits is named ${oneLine(card)}.`,
      "See `belay status`.",
    );
  return stopCard(ledger, only.id, only.card);
}

/** Ends the standing policy, and the journeys that run under it. */
export function revokePolicy(ledger: Ledger, root: string): Promise<Stopped> {
  ledger.append(dispatchStream(root), "policy.revoked", {});
  seal(ledger, dispatchStream(root));
  const ids = unendedJourneys(ledger, root).filter((id) => runnerOf(ledger, id)?.standing);
  return stopAll(ledger, ids, "Its policy was revoked.");
}

async function stopCard(ledger: Ledger, id: string, card: string): Promise<Stopped> {
  ledger.append(journeyStream(id), "stop.requested", { card, reason: "It was stopped with `belay stop`." });
  await until(
    () => readJourney(ledger, id).cards.every((each) => each.id !== card || each.state !== "running"),
    MAX_WAIT_MS,
  );
  return { journeys: [readJourney(ledger, id)], kept: [] };
}

async function stopAll(ledger: Ledger, ids: string[], reason: string): Promise<Stopped> {
  for (const id of ids) ledger.append(journeyStream(id), "stop.requested", { card: null, reason });
  await until(() => ids.every((id) => stateOf(ledger, id) !== "running"), MAX_WAIT_MS);
  const kept = ids.filter((id) => stateOf(ledger, id) === "interrupted").flatMap((id) => abandon(ledger, id, reason));
  return { journeys: ids.map((id) => readJourney(ledger, id)), kept };
}

/** Does for a journey with no runner what the runner would have done. Returns the clones that hold work. */
function abandon(ledger: Ledger, id: string, reason: string): string[] {
  ledger.transaction(() => {
    fenceOff(ledger, id);
    ledger.append(journeyStream(id), "journey.ended", { state: "stopped", reason });
  });
  seal(ledger, journeyStream(id));
  const { repository, source, cards } = readJourney(ledger, id);
  const board = new BoardWatch(repository);
  return cards.flatMap(({ id: card, attempts }) => {
    const last = attempts.at(-1);
    if (last && source === "board") board.move(ledger, id, card, ["In progress"], laneAfter(last.result ?? undefined));
    const begun = attempts.findLast(({ attempt }) => ledger.last(attemptStream(attempt), "task.sent"));
    return begun && !last?.result ? attemptFolder(begun.attempt) : [];
  });
}
