import { attemptStream, journeyStream } from "../../base/envelope/index.ts";
import { eventName, type Ledger } from "../../base/ledger/index.ts";
import { shellWord } from "../../base/text/index.ts";
import { type CardRecord, type LiveClaim, listJourneys, readJourney } from "../journey/index.ts";
import { buildReport, findJourney } from "../morning/index.ts";
import { claimsOf } from "./claims.ts";
import { type Mark, type Span, timelineOf } from "./timeline.ts";

type Report = Awaited<ReturnType<typeof buildReport>>;
type CardReport = Report["cards"][number];

export interface NightCard extends CardReport {
  spans: Span[];
  marks: Mark[];
  claim: LiveClaim | null;
  sessions: string[];
  /** The event that issued its receipt. */
  receiptCite: string | null;
  /** What a person can type next, the likeliest first. */
  commands: string[];
}

/** `belay report`, with a timeline for each card. */
export interface Night extends Omit<Report, "cards"> {
  cards: NightCard[];
  /** The card that the name meant, if it meant one. */
  named: string | null;
  maxCostUsd: number;
  /** The right edge of the timeline. */
  until: number;
  /** The streams that it rests on. */
  streams: string[];
}

/** Newest first. */
export function journeysOf(ledger: Ledger, root: string): { id: string; started: number; cards: number }[] {
  return listJourneys(ledger, root)
    .flatMap((id) => {
      const [start] = ledger.read(journeyStream(id), "journey.started");
      return start ? { id, started: start.time, cards: start.payload.cards.length } : [];
    })
    .reverse();
}

/** `name` is a journey or a card, as for `belay report`. */
export async function nightOf(ledger: Ledger, root: string, name?: string): Promise<Night> {
  const { journey, card: named = null } = findJourney(ledger, root, name);
  const { cards: records, policy } = readJourney(ledger, journey);
  const claims = claimsOf(ledger, root).filter((claim) => claim.journey === journey);
  const report = await buildReport(ledger, journey);
  const cards = report.cards.map((card, place): NightCard => {
    const record = records[place] as CardRecord;
    const issued = card.attempt && ledger.last(attemptStream(card.attempt), "receipt.issued");
    return {
      ...card,
      ...timelineOf(ledger, record),
      claim: claims.find((claim) => claim.card === card.id) ?? null,
      sessions: record.attempts.flatMap(({ sessions }) => sessions),
      receiptCite: issued && card.receipt ? eventName(issued) : null,
      commands: commandsFor(card),
    };
  });
  const lastSeen = cards
    .flatMap(({ spans }) => spans)
    .reduce((last, { to }) => Math.max(last, to ?? 0), report.started);
  const attempts = records.flatMap(({ attempts }) => attempts);
  return {
    ...report,
    cards,
    named,
    maxCostUsd: policy.maxCostUsd,
    until: report.ended ?? (report.state === "running" ? Date.now() : lastSeen),
    streams: [
      journeyStream(journey),
      ...ledger.streams("decisions:"),
      ...attempts.flatMap((each) => [attemptStream(each.attempt), ...each.sessions]),
    ],
  };
}

function commandsFor({ id, verdict, accepted, denials }: CardReport): string[] {
  const card = shellWord(id);
  if (accepted) return [`belay push ${card}`];
  if (verdict === "verified") return [`belay accept ${card}`];
  if (verdict === "running" || verdict === "queued") return [`belay stop ${card}`];
  return [
    `belay retry ${card}`,
    ...(denials.some(({ grantable }) => grantable.length > 0) ? [`belay retry ${card} --grant`] : []),
    ...(verdict === "needs-review" ? [`belay accept ${card} --reviewed`] : []),
  ];
}
