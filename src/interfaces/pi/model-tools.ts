import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { BelayError, oneAtATime } from "../../base/system/index.ts";
import { words } from "../../base/text/index.ts";
import type { Session } from "../../flows/call/index.ts";
import { type Extensions, labelOf, openExtensions, type Toolbox } from "../../flows/model-tools/index.ts";
import type { Belay } from "./belay.ts";
import { tell } from "./host.ts";

const USAGE = "Usage: /extension inspect [NAME [REVISION]] | approve|run NAME [REVISION] | stop|rollback|remove NAME";

export interface ModelTools {
  extensions: Extensions;
  command(args: string, ctx: ExtensionCommandContext): Promise<void>;
  /** Waits for the changes under way. A turn starts only after them. */
  settled(): Promise<unknown>;
}

export function openModelTools(belay: Belay, session: Session): ModelTools {
  const extensions = openExtensions(session, toolboxOf(belay));
  const inTurn = oneAtATime();

  async function betweenTurns(ctx: ExtensionCommandContext, change: () => Promise<string>): Promise<string> {
    while (!ctx.isIdle()) await ctx.waitForIdle();
    return inTurn(change);
  }

  async function perform(args: string, ctx: ExtensionCommandContext): Promise<string> {
    const [verb = "inspect", name, typed, ...rest] = words(args);
    const number = typed === undefined ? undefined : Number(typed);
    if (rest.length > 0 || (typed && !/^\d+$/.test(typed))) throw new BelayError(USAGE);
    if (verb === "inspect") return extensions.inspect(name, number);
    if (name && verb === "run") return betweenTurns(ctx, () => extensions.run(name, number));
    if (name && verb === "approve") {
      const approved = await extensions.approve(belay.personFor(ctx), name, number);
      if (approved.runs) return betweenTurns(ctx, () => extensions.run(name, approved.revision));
      return `Approved ${labelOf(approved)}. Start it with \`/extension run ${name} ${approved.revision}\`.`;
    }
    if (name && !typed && (verb === "stop" || verb === "rollback" || verb === "remove"))
      return betweenTurns(ctx, () => extensions[verb](name));
    throw new BelayError(USAGE);
  }

  return {
    extensions,
    command: async (args, ctx) => tell(ctx, await perform(args, ctx), "info"),
    settled: () => inTurn(() => {}),
  };
}

/** The tools are registered like any other extension's, so each call of theirs is admitted on the one call path. */
function toolboxOf({ pi }: Belay): Toolbox {
  return {
    has: (name) => pi.getAllTools().some((tool) => tool.name === name && tool.exposure !== "hidden"),
    offer(tool, readOnlyHint, call) {
      pi.registerTool({
        ...tool,
        label: tool.name,
        annotations: { readOnlyHint },
        async execute(_id, input, signal) {
          const { text, failed } = await call(tool.name, input, signal);
          return { content: [{ type: "text", text }], details: undefined, isError: failed };
        },
      });
      // Pi activates only a name that it has not seen before.
      pi.setActiveTools([...new Set([...pi.getActiveTools(), tool.name])]);
    },
    // Pi cannot unregister a tool.
    withdraw: (tool) =>
      pi.registerTool({
        ...tool,
        label: tool.name,
        exposure: "hidden",
        execute: () => Promise.reject(new BelayError(`${tool.name} was stopped.`)),
      }),
  };
}
