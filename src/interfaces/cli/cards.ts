import { join } from "node:path";
import { eventName, Ledger } from "../../base/ledger/index.ts";
import { BelayError, workspaceOf } from "../../base/system/index.ts";
import { countOf, oneLine, printable } from "../../base/text/index.ts";
import {
  awaitingConfirmation,
  type Board,
  type Card,
  type Change,
  cardStream,
  findCard,
  type Input,
  parseLane,
  readBoard,
  VIEW_FILE,
} from "../../features/board/index.ts";
import {
  applyChanges,
  BY_COMMAND,
  type CardRequest,
  changeFor,
  confirmCards,
  describeCard,
  describeLanes,
  describeProblem,
  refreshView,
} from "../../flows/board/index.ts";
import type { BoardFlags } from "./board.ts";
import { personAtTerminal, printJson } from "./terminal.ts";

const here = (): string => workspaceOf(process.cwd());

function print(board: Board, cards: Card[], json: boolean | undefined, lines: () => string[]): void {
  if (json) printJson({ file: board.file, cards, problems: board.problems });
  else console.log(printable(lines().join("\n")));
  if (board.problems.length > 0) console.error(board.problems.map(describeProblem).join("\n"));
}

export function listCommand({ lane, ready, all, json }: BoardFlags): void {
  const board = readBoard(here());
  const only = lane === undefined ? undefined : parseLane(lane);
  const cards = board.cards.filter((card) => (!only || card.lane === only) && (!ready || card.ready));
  print(board, cards, json, () => {
    if (board.cards.length === 0) return [`${board.file} has no card. Add one: belay board add "TITLE"`];
    const shown = all || only ? cards : cards.filter((card) => card.lane !== "Done");
    const rest = shown.length < cards.length ? [`Done: ${cards.length - shown.length} (--all lists them)`] : [];
    return cards.length > 0 ? describeLanes(shown).concat(rest) : ["No card matches."];
  });
}

export function showCommand(name: string, { json }: BoardFlags): void {
  const workspace = here();
  const card = findCard(readBoard(workspace).cards, name);
  using ledger = new Ledger();
  const history = ledger
    .read(cardStream(workspace), "board.changed")
    .filter(({ payload }) => payload.cards.some(({ id }) => id === card.id))
    .map(({ stream, seq, time, payload: { file: _, cards, change, removed: __, ...author } }) => ({
      cite: eventName({ stream, seq }),
      time: new Date(time).toISOString(),
      action: change.action,
      lane: cards.find(({ id }) => id === card.id)?.lane,
      ...author,
    }));
  const rows = history.map((each) => {
    const how = each.by === "person" ? ` (${each.approval.by})` : "";
    const prompt = "prompt" in each && each.prompt ? `, after "${oneLine(each.prompt, 60)}"` : "";
    return `${each.time.slice(0, 16)}Z  ${each.action}, in ${each.lane}, by a ${each.by}${how}${prompt}`;
  });
  if (json) printJson({ cards: [card], history });
  else console.log(printable([...describeCard(card), ...rows].join("\n")));
}

function fieldsOf({ title, body, priority, after, parent, scope, check, role, risk, stop, flag }: BoardFlags): Input {
  return { title, body, priority, after, parent, scope, checks: check, role, risk, stop, flag };
}

async function change(changes: Change[], { json }: BoardFlags, lines: (cards: Card[]) => string[]): Promise<void> {
  using ledger = new Ledger();
  const { board, cards } = await applyChanges(ledger, here(), BY_COMMAND, changes);
  print(board, cards, json, () => lines(cards));
}

export function addCommand(title: string, flags: BoardFlags): Promise<void> {
  const cards = [{ ...fieldsOf(flags), title }];
  const lane = parseLane(flags.lane ?? "Backlog");
  return change([{ action: "add", lane, cards }], flags, (added) => added.flatMap(describeCard));
}

export function changeCommand(action: CardRequest["action"], names: string[], flags: BoardFlags): Promise<void> {
  if (action === "remove") {
    return change([{ action, ids: names }], flags, (gone) => [
      `Removed ${countOf(gone.length, "card")}:`,
      ...gone.flatMap(describeCard),
    ]);
  }
  const request = { action, lane: flags.lane, fields: fieldsOf(flags) };
  const made: Change =
    action === "close"
      ? { action: "move", ids: names, lane: "Done" }
      : changeFor(request, findCard(readBoard(here()).cards, names[0] as string));
  return change([made], flags, (changed) => changed.flatMap(describeCard));
}

export function idsCommand(flags: BoardFlags): Promise<void> {
  return change([{ action: "identify", mend: true }], flags, ({ length }) => [`${countOf(length, "card")} got an id.`]);
}

export async function confirmCommand(names: string[], { yes, json }: BoardFlags): Promise<void> {
  const workspace = here();
  const board = readBoard(workspace);
  const { cards } = board;
  using ledger = new Ledger();
  const { uncoveredCards } = await import("../../flows/journey/index.ts");
  const waiting = [
    ...awaitingConfirmation(board),
    ...uncoveredCards(ledger, workspace).filter(({ lane }) => lane === "Backlog"),
  ];
  const named = names.length > 0 ? names.map((name) => findCard(cards, name)) : waiting;
  const desk = { ledger, workspace, stream: cardStream(workspace), person: personAtTerminal(yes) };
  const decision = await confirmCards(desk, [...new Map(named.map((card) => [card.id, card])).values()]);
  const isDone = decision.outcome === "approved";
  process.exitCode = isDone ? 0 : 1;
  print(readBoard(workspace), decision.cards, json, () =>
    isDone ? describeLanes(decision.cards) : ["Nothing was changed."],
  );
}

export async function viewCommand(): Promise<void> {
  const workspace = here();
  const file = join(workspace, VIEW_FILE);
  using ledger = new Ledger();
  if (await refreshView(ledger, workspace, readBoard(workspace))) console.log(printable(file));
  else throw new BelayError(`${file} is not Belay's own, so it was left alone.`, "Rename it, then try again.");
}
