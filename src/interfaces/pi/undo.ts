import { resolve } from "node:path";
import { parseArgs } from "node:util";
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Person } from "../../base/approval/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { BelayError, expandHome, explain } from "../../base/system/index.ts";
import { printable } from "../../base/text/index.ts";

const USAGE = "Usage: /undo [ID] [--list] [--diff] [--only PATH]... [--overwrite]";
const LISTED = 20;
const DIFF_LINES = 400;

export interface UndoSession {
  workspace: string;
  ledger: Ledger;
  stream: string;
  person: Person | undefined;
  /** The session's `Checkpoints.settle`. */
  settle(): Promise<void>;
  /** Tells the model, which would otherwise go on believing in its edits. */
  tell?(text: string): void;
}

/** `/undo`. All that it shows goes to the person's screen, and none of it to the model. */
export async function undoCommand(args: string, ctx: ExtensionCommandContext, session: UndoSession): Promise<void> {
  try {
    await run(parse(args), ctx, session);
  } catch (error) {
    ctx.ui.notify(printable(explain(error)), "error");
  }
}

async function run(
  options: ReturnType<typeof parse>,
  ctx: ExtensionCommandContext,
  session: UndoSession,
): Promise<void> {
  if (!ctx.isIdle()) throw new BelayError("The agent is still working.", "Stop it with Escape, or wait, then undo.");
  const { workspace, ledger, stream, person } = session;
  const feature = await import("../../features/undo/index.ts");
  await session.settle();

  let { id } = options;
  if (options.list) {
    const lines = feature.listCheckpoints(workspace, LISTED).map(feature.formatListed);
    if (lines.length === 0) return ctx.ui.notify(feature.NO_CHECKPOINTS);
    id = (await ctx.ui.select("Go back to before which prompt?", lines))?.split(" ")[0];
    if (!id) return;
  }
  const request = {
    workspace,
    ledger,
    stream,
    id,
    only: options.only?.map((path) => resolve(ctx.cwd, expandHome(path))),
  };
  if (options.diff) {
    const lines = ((await feature.previewUndo(request)).diff || "There is nothing to undo.").split("\n");
    const rest = lines.length > DIFF_LINES ? ["(`belay undo --diff` shows the rest)"] : [];
    return ctx.ui.notify([...lines.slice(0, DIFF_LINES), ...rest].join("\n"));
  }
  const result = await feature.undo({ ...request, person, overwrite: options.overwrite });
  if (result.undoneBy) session.tell?.(feature.noteForModel(result));
  ctx.ui.notify(feature.formatResult(result, "/undo"), result.outcome === "partial" ? "warning" : "info");
}

function parse(args: string): { id?: string; list?: boolean; diff?: boolean; overwrite?: boolean; only?: string[] } {
  const words = [...args.matchAll(/"([^"]*)"|'([^']*)'|(\S+)/g)].map((match) => match[1] ?? match[2] ?? match[0]);
  const flag = { type: "boolean" } as const;
  const options = { list: flag, diff: flag, overwrite: flag, only: { type: "string", multiple: true } } as const;
  try {
    const { values, positionals } = parseArgs({ args: words, options, allowPositionals: true });
    if (positionals.length <= 1) return { ...values, id: positionals[0] };
  } catch {
    // Node's message is about command lines. The usage says more.
  }
  throw new BelayError(USAGE);
}
