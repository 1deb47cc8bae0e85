import { parseArgs } from "node:util";
import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Person } from "../../base/approval/index.ts";
import { BelayError } from "../../base/system/index.ts";
import {
  awaitingConfirmation,
  type Card,
  findCard,
  type Input,
  isShortFor,
  LANES,
  readBoard,
} from "../../features/board/index.ts";
import {
  askToChange,
  CARD_ACTIONS,
  changeFor,
  chooseCard,
  confirmCards,
  type Decision,
  type Desk,
  describeCard,
} from "../../flows/board/index.ts";
import { showBoard } from "./board-tools.ts";
import { tell } from "./host.ts";

const USAGE = `Usage: /board [show [CARD] | add TITLE | propose TITLE | plan GOAL | confirm [CARD]... | edit [CARD] |
move [CARD] [LANE] | flag [CARD] [FLAG] | block [CARD] [AFTER]... | close [CARD] | remove [CARD]]
add, propose and edit take --title, --body, --priority, --after, --parent, --scope, --check, --role, --risk and --stop.`;

const PLAN = `Turn the goal below into cards for the task board. Look at the code first, and change nothing. Then call board_propose once, with one parent card for the goal and small parts under it. Each part needs a body that is enough for a worker with no other context, a scope, checks that pass once it is done, and \`after\` where order matters.`;

/** `/board`. Any client of Pi's can send a slash command, so each change is confirmed in a dialog. */
export async function boardCommand(
  pi: ExtensionAPI,
  desk: Desk,
  args: string,
  ctx: ExtensionCommandContext,
): Promise<void> {
  const [, verb = "list", rest = ""] = /^(\S+)\s*(.*)$/s.exec(args) ?? [];
  if (verb === "plan" && rest) {
    pi.setActiveTools([...new Set([...pi.getActiveTools(), "board_show", "board_propose"])]);
    return pi.sendUserMessage(`${PLAN}\n\nGoal: ${rest}`, { deliverAs: "followUp" });
  }
  const { words, fields } = parse(rest);
  if (verb === "list") return tell(ctx, showBoard(desk.workspace, { query: words.join(" ") }), "info");
  if (verb === "show" && words.length > 0) return tell(ctx, showBoard(desk.workspace, { card: words[0] }), "info");
  if (!desk.person) throw new BelayError("There is no dialog to confirm this in.", "Use `belay board` in a terminal.");
  const { outcome, cards } = (await decide(desk, desk.person, verb, words, fields)) ?? { outcome: "declined" };
  if (outcome === "discarded" || (outcome === "approved" && verb === "remove"))
    tell(ctx, "Removed from the board.", "info");
  else
    tell(ctx, outcome === "approved" ? (cards ?? []).flatMap(describeCard).join("\n") : "Nothing was changed.", "info");
}

async function decide(
  desk: Desk,
  person: Person,
  verb: string,
  words: string[],
  fields: Input,
): Promise<Decision | undefined> {
  if (verb === "add" || verb === "propose") {
    const cards = [{ ...fields, title: fields.title ?? words.join(" ") }];
    return askToChange(desk, [{ action: "add", lane: verb === "add" ? "Backlog" : "Proposed", cards }]);
  }
  const board = readBoard(desk.workspace);
  const { cards } = board;
  if (verb === "confirm") {
    const named = new Set(words.map((name) => findCard(cards, name)));
    return confirmCards(desk, named.size > 0 ? [...named] : awaitingConfirmation(board));
  }
  const action = CARD_ACTIONS.find((each) => each === verb);
  if (!action && verb !== "show") throw new BelayError(USAGE);

  const [name = "", ...more] = words;
  const isId = cards.some(({ id }: Card) => isShortFor(name, id));
  const card = isId ? findCard(cards, name) : await chooseCard(person, `Belay: ${verb} which card?`, cards, name);
  if (!card || !action) return card && { outcome: "approved", cards: [card] };
  const choices = action === "move" ? LANES : action === "flag" ? ["blocked", "cancelled", "none"] : [];
  const question = { title: `Belay: ${verb} ${card.id}`, details: [], choices: [...choices], isComplete: true };
  const value = more.length > 0 || choices.length === 0 ? more.join(" ") : (await person.ask(question)).choice;
  if (value === undefined) return undefined;
  const given = action === "flag" ? { flag: value } : action === "block" ? { after: more } : fields;
  return askToChange(desk, [changeFor({ action, lane: value, fields: given }, card)]);
}

function parse(args: string): { words: string[]; fields: Input } {
  const one = { type: "string" } as const;
  const many = { type: "string", multiple: true } as const;
  const options = { title: one, body: one, priority: one, parent: one, role: one, risk: one, stop: one, flag: one };
  // Before the first flag, quotes and dashes are part of a title.
  const start = args.search(/(?<=^|\s)--(title|body|priority|after|parent|scope|check|role|risk|stop|flag)\b|$/);
  const words =
    args
      .slice(0, start)
      .trim()
      .replace(/^"([^"]*)"$/, "$1")
      .match(/\S+/g) ?? [];
  const flags = [...args.slice(start).matchAll(/(?:"[^"]*"|'[^']*'|“[^”]*”|\S)+/g)].map(([word]) =>
    word.replace(/^(--\w+=)?(?:(["'])(.*)\2|“(.*)”)$/s, "$1$3$4"),
  );
  try {
    const { check, ...values } = parseArgs({
      args: flags,
      options: { ...options, after: many, scope: many, check: many },
    }).values;
    return { words, fields: { ...values, checks: check } };
  } catch {
    throw new BelayError(USAGE);
  }
}
