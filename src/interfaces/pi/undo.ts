import { resolve } from "node:path";
import { parseArgs } from "node:util";
import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Person } from "../../base/approval/index.ts";
import { BelayError, expandHome } from "../../base/system/index.ts";
import { splitArguments } from "../../base/text/index.ts";
import {
  formatListed,
  formatResult,
  listCheckpoints,
  NO_CHECKPOINTS,
  noteForModel,
  previewUndo,
  undo,
} from "../../features/undo/index.ts";
import type { Session } from "../../flows/call/index.ts";
import { ownWorkIn } from "../../flows/undo/index.ts";
import { tell } from "./host.ts";

const USAGE = "Usage: /undo [ID] [--list] [--diff] [--only PATH]... [--overwrite]";
const LISTED = 20;
const DIFF_LINES = 400;

/** `/undo`. What it shows goes to the person's screen. The model is told only the names of what was put back. */
export async function undoCommand(
  pi: ExtensionAPI,
  args: string,
  ctx: ExtensionCommandContext,
  session: Session,
  person: Person | undefined,
): Promise<void> {
  const options = parse(args);
  const { workspace, ledger, stream } = session;
  await (await session.checkpoints())?.settle();

  let { id } = options;
  if (options.list) {
    const lines = listCheckpoints(workspace, ownWorkIn(ledger, workspace), LISTED).map(formatListed);
    if (lines.length === 0 || !ctx.hasUI) return tell(ctx, lines.join("\n") || NO_CHECKPOINTS, "info");
    id = (await ctx.ui.select("Go back to before which prompt?", lines))?.split(" ")[0];
    if (!id) return;
  }
  const request = {
    workspace,
    own: ownWorkIn(ledger, workspace),
    ledger,
    stream,
    id,
    only: options.only?.map((path) => resolve(ctx.cwd, expandHome(path))),
  };
  if (options.diff) {
    const lines = ((await previewUndo(request)).diff || "There is nothing to undo.").split("\n");
    const rest = lines.length > DIFF_LINES ? ["(`belay undo --diff` shows the rest)"] : [];
    return tell(ctx, [...lines.slice(0, DIFF_LINES), ...rest].join("\n"), "info");
  }
  const result = await undo({ ...request, person, overwrite: options.overwrite });
  // The model would otherwise go on believing in its edits.
  if (result.undoneBy) pi.sendMessage({ customType: "belay-undo", content: noteForModel(result), display: false });
  tell(ctx, formatResult(result, "/undo"), result.outcome === "partial" ? "warning" : "info");
}

function parse(args: string): { id?: string; list?: boolean; diff?: boolean; overwrite?: boolean; only?: string[] } {
  const flag = { type: "boolean" } as const;
  const options = { list: flag, diff: flag, overwrite: flag, only: { type: "string", multiple: true } } as const;
  try {
    const { values, positionals } = parseArgs({ args: splitArguments(args), options, allowPositionals: true });
    if (positionals.length <= 1) return { ...values, id: positionals[0] };
  } catch {
    // Node's message is about command lines. The usage says more.
  }
  throw new BelayError(USAGE);
}
