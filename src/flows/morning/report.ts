import { existsSync } from "node:fs";
import { BRANCH_FOLDER } from "../../base/branches/index.ts";
import { journeyStream } from "../../base/envelope/index.ts";
import { listBranches, tryGit } from "../../base/git/index.ts";
import { eventName, type Ledger } from "../../base/ledger/index.ts";
import { BelayError } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import type { Attempt } from "../attempt/index.ts";
import { type CardRecord, type JourneyRecord, latestAttempts, listJourneys, readJourney } from "../journey/index.ts";
import { type Acceptance, acceptances, lastAttempts, recordedAcceptances } from "./acceptances.ts";
import { type Conflicts, findConflicts } from "./conflicts.ts";
import { checkReceipt, matchId } from "./evidence.ts";

export interface CardReport extends Pick<CardRecord, "id" | "title" | "role" | "after" | "reasons" | "refusedRoles"> {
  /** `unproven`: its receipt does not check out, so nothing that it says is repeated. */
  verdict: CardRecord["state"] | "unproven";
  attempt: string | null;
  /** What its verdict rests on: the file of its receipt, or else an event of the ledger. */
  cite: string;
  receipt: string | null;
  /** Null also once it has been deleted. */
  branch: string | null;
  base: string | null;
  commit: string | null;
  diff: { files: number; added: number; removed: number };
  files: Attempt["files"];
  checks: Attempt["checks"];
  review: Attempt["review"];
  /** The commands that failed, with the end of their output. */
  failing: Attempt["failing"];
  /** Of all its attempts in this journey. */
  costUsd: number;
  denials: { tool: string; summary: string; reason: string; grantable: string[]; cite: string }[];
  replacements: { cause: string; remaining: string[] | null; cite: string }[];
  /** The worker's last message, which counts for nothing. */
  said: string;
  kept: Attempt["kept"];
  accepted: Pick<Acceptance, "target" | "merged"> | null;
}

export interface Report
  extends Conflicts,
    Pick<
      JourneyRecord,
      "repository" | "state" | "reason" | "mode" | "step" | "started" | "ended" | "costUsd" | "pauses"
    > {
  journey: string;
  placement: string;
  cite: string;
  cards: CardReport[];
  /** Cards that other journeys verified, whose branches are there and not merged. */
  elsewhere: string[];
}

/** The journey that `name` means, or the newest one that had a card of that name. Without a name, the newest. */
export function findJourney(ledger: Ledger, root: string, name?: string): { journey: string; card?: string } {
  const journeys = listJourneys(ledger, root).reverse();
  if (journeys.length === 0) throw new BelayError(`No journey has started in ${root}.`, "Start one with `belay run`.");
  const journey = journeys.find((id) => name === undefined || id === name || id.endsWith(`-${name}`));
  if (journey) return { journey };
  const cardsOf = (id: string): string[] =>
    ledger.read(journeyStream(id), "journey.started")[0]?.payload.cards.map((card) => card.id) ?? [];
  const card = matchId(journeys.flatMap(cardsOf), name as string);
  if (card) return { journey: journeys.find((id) => cardsOf(id).includes(card)) as string, card };
  throw new BelayError(
    `${oneLine(name as string)} is no journey here, and no card of one.`,
    "See `belay report --list`.",
  );
}

export async function buildReport(ledger: Ledger, id: string): Promise<Report> {
  const { repository, state, reason, mode, step, started, ended, costUsd, pauses, ...journey } = readJourney(
    ledger,
    id,
  );
  const accepted = await acceptances(ledger, repository, lastAttempts(journey.cards));
  const stream = journeyStream(id);
  const [last] = [...ledger.read(stream, "journey.ended"), ...ledger.read(stream, "journey.started")];
  const cite = last ? eventName(last) : stream;
  const holds = new Map(ledger.read(stream, "card.held").map((event) => [event.payload.card, eventName(event)]));
  const branches = await listBranches({ root: repository }, BRANCH_FOLDER).catch((): string[] => []);
  const cards = journey.cards.map((card) => reportCard(ledger, card, holds.get(card.id) ?? cite, accepted, branches));
  const works = cards.flatMap(({ id: card, verdict, base, commit, files, accepted }) =>
    base && commit && !accepted && (verdict === "verified" || verdict === "needs-review")
      ? [{ card, base, commit, files }]
      : [],
  );
  const elsewhere = await waitingElsewhere(ledger, repository, id);
  return {
    ...{ journey: id, repository, state, reason, mode, step, placement: journey.policy.placement },
    ...{ started, ended, costUsd, pauses, cite, cards, elsewhere },
    ...(await findConflicts(repository, works)),
  };
}

async function waitingElsewhere(ledger: Ledger, root: string, journey: string): Promise<string[]> {
  const accepted = recordedAcceptances(ledger, root);
  const verified = [...latestAttempts(ledger, root).values()].filter(
    (each) => each.journey !== journey && each.result.verdict === "verified" && !accepted.has(each.attempt),
  );
  if (verified.length === 0 || !existsSync(root)) return [];
  const { stdout } = await tryGit(root, ["for-each-ref", "--no-merged=HEAD", "--format=%(objectname)", "refs/heads"]);
  const unmerged = new Set(stdout.toString().split("\n"));
  return verified.filter(({ result }) => result.commit && unmerged.has(result.commit)).map(({ card }) => card);
}

function reportCard(
  ledger: Ledger,
  card: CardRecord,
  cite: string,
  accepted: Map<string, Acceptance>,
  branches: string[],
): CardReport {
  const { id, title, role, after, refusedRoles, attempts } = card;
  const last = attempts.at(-1);
  const checked = last?.result ? checkReceipt(ledger, last.result) : undefined;
  const result = checked && "summary" in checked ? checked.summary : undefined;
  const files = result?.files ?? [];
  const acceptance = last && accepted.get(last.attempt);
  return {
    ...{ id, title, role, after, refusedRoles },
    verdict: checked?.problem ? "unproven" : (result?.verdict ?? card.state),
    reasons: checked?.problem ? [`Its receipt does not count: ${checked.problem}.`] : (result?.reasons ?? card.reasons),
    attempt: last?.attempt ?? null,
    cite: last?.result?.receipt ?? cite,
    receipt: last?.result?.receipt ?? null,
    branch: branches.find((name) => name === result?.branch) ?? null,
    base: result?.base ?? null,
    commit: result?.commit ?? null,
    diff: { files: files.length, added: sum(files, "added"), removed: sum(files, "removed") },
    files,
    checks: result?.checks ?? null,
    review: result?.review ?? null,
    failing: result?.failing ?? [],
    costUsd: Number(sum(attempts, "costUsd").toFixed(6)),
    denials: attempts
      .flatMap(({ denials }) => denials)
      .map((each) => ({
        ...each,
        grantable: each.grantable.map(({ description }) => description),
        cite: eventName(each.cite),
      })),
    replacements: attempts
      .flatMap(({ replacements }) => replacements)
      .map((each) => ({ ...each, cite: eventName(each.cite) })),
    said: result?.report ?? "",
    kept: result?.kept ?? null,
    accepted: acceptance ? { target: acceptance.target, merged: acceptance.merged } : null,
  };
}

function sum<K extends string>(items: Record<K, number>[], key: K): number {
  return items.reduce((total, item) => total + item[key], 0);
}
