import { existsSync } from "node:fs";
import { join } from "node:path";
import { git } from "../../base/git/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { BelayError, explain } from "../../base/system/index.ts";
import { countOf, formatCost, formatDuration, oneLine } from "../../base/text/index.ts";
import { LANES, type Lane, type Problem, readBoard } from "../../features/board/index.ts";
import { describeProblem } from "../board/index.ts";
import {
  type JourneyRecord,
  type LiveClaim,
  listJourneys,
  liveClaims,
  readJourney,
  runningJourneys,
} from "../journey/index.ts";
import { acceptances, lastAttempts } from "./acceptances.ts";
import { groundOf } from "./checkout.ts";
import { table } from "./screen.ts";

const PROBLEMS_SHOWN = 3;

type Unreadable = { error: string };

interface GitState {
  /** Null when HEAD is detached. */
  branch: string | null;
  head: string;
  upstream: string | null;
  ahead: number;
  behind: number;
  /** Files with uncommitted changes, and untracked ones. */
  changed: number;
}

interface JourneyState extends Pick<JourneyRecord, "id" | "state" | "mode" | "started" | "costUsd"> {
  maxCostUsd: number;
  /** Until when the queue waits for the provider. */
  pausedUntil: number | null;
  /** How many cards are queued, running, verified, accepted and so on. */
  cards: Record<string, number>;
}

export interface Status {
  repository: string;
  git: GitState | Unreadable;
  board: { lanes: Record<Lane, number>; ready: number; problems: Problem[] } | Unreadable;
  /** Those that run, or else the newest. */
  journeys: JourneyState[];
  workers: LiveClaim[];
}

/** It changes nothing. A part that cannot be read says why, and hides no other. */
export async function readStatus(ledger: Ledger, root: string): Promise<Status> {
  const unreadable = (error: unknown): Unreadable => ({ error: explain(error) });
  const running = runningJourneys(ledger, root);
  const newest = running.length > 0 ? [] : listJourneys(ledger, root).slice(-1);
  const shown = [...running, ...newest.map((id) => readJourney(ledger, id))];
  const accepted = await acceptances(ledger, root, lastAttempts(shown.flatMap(({ cards }) => cards)));
  const journeys = shown.map((journey) => {
    const { id, state, mode, started, costUsd, policy, pauses } = journey;
    const until = pauses.at(-1)?.until ?? 0;
    const cards = Map.groupBy(journey.cards, (card) =>
      accepted.has(card.attempts.at(-1)?.attempt ?? "") ? "accepted" : card.state,
    );
    return {
      ...{ id, state, mode, started, costUsd, maxCostUsd: policy.maxCostUsd },
      pausedUntil: state === "running" && until > Date.now() ? until : null,
      cards: Object.fromEntries([...cards].map(([word, { length }]) => [word, length])),
    };
  });
  const workers = liveClaims(ledger, root);
  const [git, board] = await Promise.all([gitState(root).catch(unreadable), boardState(root).catch(unreadable)]);
  return { repository: root, git, board, journeys, workers };
}

async function gitState(root: string): Promise<GitState> {
  if (!existsSync(join(root, ".git"))) throw new BelayError("not a repository");
  const args = ["status", "--porcelain=2", "--branch", "--no-renames"];
  const lines = (await git(root, args, { contained: groundOf(root).contained })).split("\n");
  const header = (name: string): string | undefined =>
    lines.find((line) => line.startsWith(`# branch.${name} `))?.slice(`# branch.${name} `.length);
  const [ahead = 0, behind = 0] = header("ab")?.match(/\d+/g)?.map(Number) ?? [];
  return {
    branch: header("head") === "(detached)" ? null : (header("head") ?? null),
    head: header("oid") ?? "",
    upstream: header("upstream") ?? null,
    ahead,
    behind,
    changed: lines.filter((line) => !line.startsWith("#")).length,
  };
}

async function boardState(root: string): Promise<Status["board"]> {
  const { cards, problems } = readBoard(root);
  const lanes = Object.fromEntries(LANES.map((lane) => [lane, cards.filter((card) => card.lane === lane).length]));
  return { lanes: lanes as Record<Lane, number>, ready: cards.filter(({ ready }) => ready).length, problems };
}

export function describeStatus({ git, board, journeys, workers }: Status, now = Date.now()): string[] {
  const since = (time: number): string => formatDuration(Math.max(0, Math.round((now - time) / 1000) * 1000));
  const counts = (record: Record<string, number>): string =>
    Object.entries(record)
      .flatMap(([word, count]) => (count > 0 ? `${count} ${word.toLowerCase()}` : []))
      .join(", ");
  const rows = workers.map((worker) =>
    [
      worker.card,
      worker.role,
      worker.liveness,
      since(worker.since),
      formatCost(worker.costUsd),
      `${since(worker.lastSeen)} ago`,
      worker.doing,
    ].map((cell) => oneLine(cell)),
  );
  return [
    `Git      ${oneLine("error" in git ? git.error : describeGit(git), 300)}`,
    ...("error" in board
      ? [`Board    ${oneLine(board.error, 300)}`]
      : [
          `Board    ${counts(board.lanes) ? `${counts(board.lanes)}; ${board.ready} ready` : "no card"}`,
          ...board.problems.slice(0, PROBLEMS_SHOWN).map((problem) => `         ${describeProblem(problem)}`),
        ]),
    ...journeys.flatMap(({ id, state, mode, costUsd, maxCostUsd, cards, pausedUntil }) => [
      `Journey  ${id}: ${state}, ${mode}, ${formatCost(costUsd)} of ${formatCost(maxCostUsd)}`,
      `         ${counts(cards)}`,
      ...(pausedUntil
        ? [`         It waits for the provider until ${new Date(pausedUntil).toLocaleTimeString("sv")}.`]
        : []),
      ...(state === "running"
        ? []
        : [`         ${state === "interrupted" ? "`belay run` resumes it." : "See `belay report`."}`]),
    ]),
    ...(rows.length > 0
      ? ["", ...table([["Card", "Role", "Worker", "For", "Cost", "Seen", "Doing"], ...rows])]
      : ["Workers  none"]),
  ];
}

function describeGit({ branch, head, upstream, ahead, behind, changed }: GitState): string {
  const distance = ahead + behind > 0 ? `, ${ahead} ahead of ${upstream} and ${behind} behind` : "";
  const work = changed > 0 ? `${countOf(changed, "file")} uncommitted` : "clean";
  return `${branch ?? "a detached HEAD"} at ${head.slice(0, 10)}, ${work}${distance}`;
}
