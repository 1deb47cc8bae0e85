import { journeyStream } from "../../base/envelope/index.ts";
import { git, type Repository } from "../../base/git/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { BelayError } from "../../base/system/index.ts";
import { countOf, listOf, shellWord } from "../../base/text/index.ts";
import { BOARD_FILE, boardInUse, type Card, cardDigest, readBoard } from "../../features/board/index.ts";
import type { Attempt } from "../attempt/index.ts";
import { lastNight, latestAttempts, liveClaims } from "../journey/index.ts";
import { acceptances } from "./acceptances.ts";
import { hasCommit, isMerged } from "./checkout.ts";
import { attemptedCard, checkReceipt } from "./evidence.ts";

/** A card's newest work, as its checked receipt gives it. */
export interface Candidate extends Attempt {
  commit: string;
  receiptDigest: string;
  /** Whether it is a card of the board, and not a plain task. */
  isOnBoard: boolean;
  /** Of the card when the work was done. */
  digest: string;
}

/** In the order that they were started, so a card comes after those that it builds on. */
export async function candidatesFor(ledger: Ledger, root: string, names: string[]): Promise<Candidate[]> {
  const latest = latestAttempts(ledger, root);
  const night = lastNight(ledger, root);
  const ids = new Set(names.map((name) => attemptedCard(latest.keys(), name)));
  const meant = [...latest.values()].filter(({ card, journey, result }) =>
    ids.size > 0 ? ids.has(card) : night.includes(journey) && result.verdict === "verified",
  );
  const accepted = await acceptances(ledger, root, ids.size > 0 ? [] : meant.map(({ attempt }) => attempt));
  const records = meant.filter(({ attempt }) => !accepted.has(attempt));
  const candidates: Candidate[] = [];
  for (const { card, result, journey, digest } of records.sort((a, b) => a.started - b.started)) {
    const checked = checkReceipt(ledger, result);
    if (checked.problem !== undefined) {
      throw new BelayError(
        `The receipt of ${card} does not count: ${checked.problem}.`,
        "Run `belay audit`, or `belay retry`.",
      );
    }
    const { commit } = checked.summary;
    const isOnBoard = ledger.read(journeyStream(journey), "journey.started")[0]?.payload.source === "board";
    candidates.push({ ...checked.summary, commit: commit ?? "", receiptDigest: checked.digest, isOnBoard, digest });
  }
  return candidates;
}

export function boardCardOf(root: string, { card, isOnBoard }: Candidate): Card | undefined {
  return isOnBoard ? readBoard(root).cards.find(({ id }) => id === card) : undefined;
}

/** Why the work itself may not leave its branch. A person who has `reviewed` it can overrule a doubt, never a failure. */
export async function objectionTo(
  ledger: Ledger,
  root: string,
  work: Candidate,
  reviewed: boolean,
): Promise<string | undefined> {
  const retry = `\`belay retry ${shellWord(work.card)}\` runs it again.`;
  const overrule = "Once you have read the diff, pass --reviewed.";
  const why = work.reasons[0] ?? "";
  if (work.verdict === "needs-review" && !reviewed) return `It needs review. ${why} ${overrule}`;
  if (work.verdict === "failed" || work.verdict === "blocked") return `Its verdict is ${work.verdict}. ${why} ${retry}`;
  if (!(await hasCommit(root, work.commit))) return `Its commit is no longer in the repository. ${retry}`;
  if (boardInUse(ledger, root) && work.files.some(({ path }) => path === BOARD_FILE)) {
    return `It changes ${BOARD_FILE}, which no worker may do. ${retry}`;
  }
  if (liveClaims(ledger, root).some(({ card }) => card === work.card)) return "A worker has this card now.";
  const card = boardCardOf(root, work);
  if (reviewed || !card) return undefined;
  if (card.flag === "cancelled") return `The card is cancelled. ${overrule}`;
  return cardDigest(card) === work.digest
    ? undefined
    : `The card was edited after the work began. ${retry} ${overrule}`;
}

/** Merging the work must bring in nothing but the work. */
export async function objectionToBase(
  ledger: Ledger,
  repository: Repository,
  work: Candidate,
): Promise<string | undefined> {
  const { root, head } = repository;
  const extra = (await git(root, ["rev-list", "--no-merges", `${head}..${work.base}`])).split("\n").filter(Boolean);
  if (extra.length === 0 || (await isMerged(repository, work.base))) return undefined;
  const owners = [...latestAttempts(ledger, root).values()].filter(({ result }) => extra.includes(result.commit ?? ""));
  if (owners.length > 0) return `It builds on ${listOf(owners.map(({ card }) => card))}, which must be accepted first.`;
  return `It starts from ${countOf(extra.length, "commit")} that this branch lacks. Check out the branch that it started from, or retry it.`;
}
