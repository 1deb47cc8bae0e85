import { type Command, Option } from "commander";
import { declareDispatch } from "./dispatch.ts";
import { repeatable } from "./options.ts";

export interface BoardFlags {
  json?: boolean;
  yes?: boolean;
  lane?: string;
  ready?: boolean;
  all?: boolean;
  title?: string;
  body?: string;
  priority?: string;
  after?: string[];
  parent?: string;
  scope?: string[];
  check?: string[];
  role?: string;
  risk?: string;
  stop?: string;
  flag?: string;
}

const load = () => import("./cards.ts");

export function declareBoard(program: Command): void {
  const board = program.command("board").description("list and change the cards in TASKS.md");
  const command = (usage: string, description: string, isDefault = false): Command =>
    board.command(usage, { isDefault }).description(description).option("--json", "print one JSON document");
  // Typing one of these is the approval, so there is no question. A script may still answer it.
  const change = (usage: string, description: string): Command =>
    command(usage, description).addOption(new Option("-y, --yes").hideHelp());

  command("list", "list the cards, lane by lane", true)
    .option("--lane <lane>", "only this lane")
    .option("--ready", "only the cards that a worker could start now")
    .option("--all", "also list the cards that are done, as --json does")
    .action(async (flags) => (await load()).listCommand(flags));
  command("show <card>", "show one card, and who changed it").action(async (card, flags) =>
    (await load()).showCommand(card, flags),
  );
  withFields(change("add <title...>", "add a card to the backlog"))
    .option("--lane <lane>", "another lane")
    .action(async (title, flags) => (await load()).addCommand(title.join(" "), flags));
  withFields(change("propose <title...>", "add a card that no worker takes until it is confirmed")).action(
    async (title, flags) => (await load()).addCommand(title.join(" "), { ...flags, lane: "Proposed" }),
  );
  command("confirm [cards...]", "read proposed or doubted cards, and let workers take them (default: all)")
    .option("-y, --yes", "confirm without asking")
    .action(async (cards, flags) => (await load()).confirmCommand(cards, flags));
  withFields(
    change("edit <card>", "change a card's fields; an empty value clears one").option("--title <text>", "a new title"),
  ).action(async (card, flags) => (await load()).changeCommand("edit", [card], flags));
  change("move <card> <lane...>", "move to Proposed, Backlog, In progress, Review or Done").action(
    async (card, lane, flags) => (await load()).changeCommand("move", [card], { ...flags, lane: lane.join(" ") }),
  );
  change("flag <card> <flag>", "hold a card back as blocked or cancelled, or free it with none").action(
    async (card, flag, flags) => (await load()).changeCommand("flag", [card], { ...flags, flag }),
  );
  change("block <card> [after...]", "make a card wait for other cards, or just flag it as blocked").action(
    async (card, after, flags) => (await load()).changeCommand("block", [card], { ...flags, after }),
  );
  change("close <cards...>", "complete cards, and merge nothing").action(async (cards, flags) =>
    (await load()).changeCommand("close", cards, flags),
  );
  change("remove <cards...>", "take cards out of the file; the ledger keeps what they said").action(
    async (cards, flags) => (await load()).changeCommand("remove", cards, flags),
  );
  change("ids", "write down missing ids, and replace repeated ones").action(async (flags) =>
    (await load()).idsCommand(flags),
  );
  board
    .command("view")
    .description("write board.md again, for Obsidian, and print its path")
    .action(async () => (await load()).viewCommand());
  declareDispatch(board);
}

function withFields(command: Command): Command {
  return command
    .option("--body <text>", "the details")
    .option("-p, --priority <P0-P3>", "P0 runs first (default: P2)")
    .addOption(repeatable("--after <card>", "a card that must come first"))
    .option("--parent <card>", "the card that this is a part of")
    .addOption(repeatable("--scope <glob>", "the files that the work may change"))
    .addOption(repeatable("--check <command>", "must pass for the work to be verified"))
    .option("--role <role>", "who works on it")
    .option("--risk <risk>", "low, medium or high (default: low)")
    .option("--stop <text>", "where the worker must stop")
    .option("--flag <flag>", "blocked or cancelled");
}
