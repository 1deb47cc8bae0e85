import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Desk } from "../../../flows/board/index.ts";
import type { Belay } from "../belay.ts";
import { completing, object, oneOf, registerTextTool, text, texts } from "./declare.ts";

const VERBS = "show add edit move flag block propose confirm close remove plan".split(" ");

const FIELDS = {
  title: text(),
  body: text("All that a worker with no other context needs"),
  priority: text("P0 (first) to P3"),
  after: texts("Cards that must come first"),
  parent: text("The card that this is a part of"),
  scope: texts("Globs of the files that it may change"),
  checks: texts("Commands that pass once it is done"),
  role: text(),
  risk: text("low, medium or high"),
  stop: text("Where the worker must stop"),
};

const TOOLS = {
  board_show: {
    description: "List the task board (TASKS.md), or show one card.",
    parameters: object({ card: text("An id"), lane: text(), query: text("Words to look for") }),
    annotations: { readOnlyHint: true },
  },
  board_propose: {
    description:
      "Add tasks to the task board (TASKS.md), or split a goal into cards. They are proposals until the user confirms them. `after` and `parent` take ids, or keys from this call.",
    parameters: object({ cards: { type: "array", items: object({ key: text(), ...FIELDS }, "title") } }, "cards"),
  },
  board_change: {
    description:
      "Ask to edit, move, flag, block, close or remove a card on the task board (TASKS.md). The user picks the card and approves.",
    parameters: object(
      {
        action: oneOf("edit", "move", "flag", "block", "close", "remove"),
        card: text("Its id or title, as a hint"),
        lane: text("Proposed, Backlog, In progress, Review or Done"),
        flag: text("blocked, cancelled or none"),
        ...FIELDS,
      },
      "action",
      "card",
    ),
  },
};

export type BoardTool = keyof typeof TOOLS;

export function joinBoard(belay: Belay): void {
  const { pi } = belay;
  let prompt: string | undefined;
  pi.on("input", ({ text, source }) => {
    if (source !== "extension") prompt = text;
  });
  const deskFor = (ctx: ExtensionContext): Desk => {
    const { ledger, workspace, stream } = belay.sessionFor(ctx);
    return { ledger, workspace, stream, person: belay.personFor(ctx), prompt };
  };

  belay.onStart((session) => {
    if (!session.uses("board")) return;
    belay.command("board", {
      description: `The cards in TASKS.md: /board [${VERBS.join("|")}]`,
      immediate: true,
      getArgumentCompletions: completing(VERBS),
      async run(args, ctx) {
        // Pi fires no input event for a command.
        const desk = { ...deskFor(ctx), prompt: `/board ${args}` };
        if (/^plan\s/.test(args)) prompt = desk.prompt;
        await (await import("../board-command.ts")).boardCommand(pi, desk, args, ctx);
      },
    });
    for (const [name, tool] of Object.entries(TOOLS)) {
      registerTextTool(pi, { name, exposure: "deferred", executionMode: "sequential", ...tool }, async (input, ctx) =>
        (await import("../board-tools.ts")).runBoardTool(name as BoardTool, input, deskFor(ctx)),
      );
    }
  });
}
