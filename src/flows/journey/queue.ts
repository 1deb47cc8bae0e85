import { existsSync } from "node:fs";
import type { Repository } from "../../base/git/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { BelayError, digestOf } from "../../base/system/index.ts";
import { clip, listOf } from "../../base/text/index.ts";
import {
  BOARD_FILE,
  type Board,
  type Card,
  cardDigest,
  findCard,
  readBoard,
  taskOf,
} from "../../features/board/index.ts";
import type { Plan } from "../../features/verification/index.ts";
import { ownBranches, PLAIN_ROLE } from "../attempt/index.ts";
import type { Leg } from "./itinerary.ts";
import { MAX_STEPS } from "./policy.ts";
import { latestAttempts } from "./record.ts";

const MAX_TASK_LENGTH = 100_000;
const MAX_TITLE_LENGTH = 300;

/** Plain tasks get their ids once the person has said yes. */
export function legsOfTasks(tasks: string[], plan: Plan): Leg[] {
  if (tasks.length > MAX_STEPS) throw new BelayError(`A journey takes at most ${MAX_STEPS} tasks.`);
  return tasks.map((task) => {
    if (!task.trim()) throw new BelayError("The task is empty.", 'Say what to do: --task "Mend the rounding bug"');
    if (task.length > MAX_TASK_LENGTH) {
      throw new BelayError(
        `The task is over the limit of ${MAX_TASK_LENGTH} characters.`,
        "Put the details in a committed file, and name it.",
      );
    }
    return {
      ...{ id: "", title: clip(task.trim(), MAX_TITLE_LENGTH), task, digest: digestOf({ task, plan }), plan },
      ...{ role: PLAIN_ROLE, risk: "low", stop: null, onBoard: false, after: [], buildsOn: [], grants: [] },
    };
  });
}

/** The cards that are named, or else all that can be reached tonight, by priority. Notes say what was left out. */
export async function legsOfBoard(
  ledger: Ledger,
  repository: Repository,
  names: string[],
  plan: Plan,
): Promise<{ cards: Leg[]; notes: string[] }> {
  const board = readBoard(repository.root);
  if (!existsSync(board.file))
    throw new BelayError(`There is no ${BOARD_FILE} here.`, 'Add a card with `belay board add`, or pass --task "…".');
  const named = [...new Set(names.map((name) => findCard(board.cards, name)))];
  const wanted = names.length > 0 ? named : board.cards.filter(({ lane, held }) => lane === "Backlog" && !held);
  const verified = await verifiedWork(ledger, repository, board, wanted);
  const reachable = reachableAmong(
    wanted.filter((card) => !obstacleTo(card)),
    verified,
  );
  const missing = ({ waitsFor }: Card): string[] => waitsFor.filter((id) => !reachable.has(id) && !verified.has(id));

  const cards = wanted
    .toSorted((a, b) => a.priority.localeCompare(b.priority))
    .map((card): Leg => {
      const [after, earlier] = [true, false].map((isQueued) =>
        card.waitsFor.filter((id) => reachable.has(id) === isQueued),
      );
      return {
        ...{ id: card.id, title: clip(card.title, MAX_TITLE_LENGTH), task: taskOf(card), digest: cardDigest(card) },
        ...{ role: card.role ?? PLAIN_ROLE, risk: card.risk, stop: card.stop ?? null, onBoard: true, grants: [] },
        plan: planOf(card, plan),
        after: after ?? [],
        buildsOn: (earlier ?? []).flatMap((id) => verified.get(id) ?? []),
        held: reachable.has(card.id) ? undefined : (obstacleTo(card) ?? `It waits for ${listOf(missing(card))}.`),
      };
    });
  if (names.length > 0) return { cards, notes: [] };
  const problems = board.problems.map(
    ({ line, card, message }) => `${BOARD_FILE}:${line}: ${card ? `${card}: ` : ""}${message}`,
  );
  const waiting = cards.flatMap(({ id, held }) => (held ? `${id} is left out. ${held}` : []));
  return { cards: cards.filter(({ held }) => !held), notes: [...problems, ...waiting] };
}

/** Why no worker may have a card, whatever its predecessors do. */
export function obstacleTo({ lane, held }: Card): string | undefined {
  if (lane === "Done") return "It is done. `belay board move` can put it back.";
  return held && `It is held: ${held}.`;
}

function planOf({ checks, scope }: Card, plan: Plan): Plan {
  const own = checks.length > 0 ? { checks, origins: { ...plan.origins, checks: "the card" } } : {};
  return { ...plan, ...own, scope: scope.length > 0 ? scope : plan.scope };
}

/** The cards whose predecessors are all verified already, or can themselves be reached. */
function reachableAmong(cards: Card[], verified: Map<string, string>): Set<string> {
  const reachable = new Set<string>();
  const needs = new Map(cards.map((card) => [card, card.waitsFor.filter((id) => !verified.has(id))]));
  const edges = cards.flatMap((card) => (needs.get(card) ?? []).map((id) => ({ id, card })));
  const dependents = Map.groupBy(edges, ({ id }) => id);
  for (const [card, ids] of needs) if (ids.length === 0) reachable.add(card.id);
  for (const id of reachable) {
    for (const { card } of dependents.get(id) ?? [])
      if (needs.get(card)?.every((other) => reachable.has(other))) reachable.add(card.id);
  }
  return reachable;
}

/** The commit of each predecessor that awaits review, if it is verified, unedited, and its branch is still there. */
async function verifiedWork(
  ledger: Ledger,
  repository: Repository,
  board: Board,
  wanted: Card[],
): Promise<Map<string, string>> {
  const awaited = new Set(wanted.flatMap(({ waitsFor }) => waitsFor));
  const again = new Set(wanted);
  const cards = board.cards.filter(
    (card) => awaited.has(card.id) && card.lane === "Review" && !card.held && !again.has(card),
  );
  if (cards.length === 0) return new Map();
  const [latest, branches] = [latestAttempts(ledger, repository.root), await ownBranches(repository)];
  return new Map(
    cards.flatMap((card) => {
      const { result, digest } = latest.get(card.id) ?? {};
      const holds =
        result?.verdict === "verified" && digest === cardDigest(card) && branches.includes(result.branch ?? "");
      return holds && result.commit ? [[card.id, result.commit]] : [];
    }),
  );
}
