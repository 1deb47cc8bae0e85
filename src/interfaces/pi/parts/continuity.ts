import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Session } from "../../../flows/call/index.ts";
import type { Belay } from "../belay.ts";
import type { Keeper } from "../continuity/index.ts";
import { completing, integer, registerTextTool, text } from "./declare.ts";

const RECALL = {
  name: "recall",
  description: "Read an entry of this conversation that compaction replaced, word for word. With no id, list them.",
  parameters: { type: "object", properties: { id: text(), offset: integer(0) } },
  annotations: { readOnlyHint: true },
} as const;

const PROPOSE = {
  name: "propose_constraint",
  description: "Ask the user to make a rule a standing constraint of this project, which outlasts this conversation.",
  parameters: { type: "object", properties: { text: text() }, required: ["text"] },
} as const;

export function joinContinuity(belay: Belay): void {
  const { pi } = belay;
  const load = (): Promise<typeof import("../continuity/index.ts")> => import("../continuity/index.ts");
  let keeper: Keeper | undefined;
  /** Pi goes on changing these while other extensions have their turn. */
  let promptOptions: { forceSystemPrompt?: string } = {};

  /** Runs a step once the session is this process's to write, and has been repaired. Says whether it went well. */
  const attempt = (ctx: ExtensionContext, step: (keeper: Keeper) => unknown): Promise<boolean> =>
    belay.attempt(ctx, async (session) => {
      const { Keeper } = await load();
      keeper ??= new Keeper(belay, session);
      await keeper.resume(ctx);
      await step(keeper);
    });
  const observe = async (ctx: ExtensionContext, step: (keeper: Keeper) => unknown): Promise<void> => {
    if (keeper?.isResumed) await attempt(ctx, step);
  };
  const cancelUnless = (went: boolean): { cancel: true } | undefined => (went ? undefined : { cancel: true });

  belay.onStart((session) => declare(belay, session, load));
  pi.on("session_start", async (_event, ctx) => void (belay.current() && (await attempt(ctx, () => {}))));
  pi.on("input", (event, ctx) => keeper?.refusal?.hear(event, ctx));
  pi.on("user_bash", () => keeper?.refusal?.refuseCommand());
  pi.on("before_agent_start", async ({ systemPromptOptions }, ctx) => {
    promptOptions = systemPromptOptions;
    if (belay.current() && !keeper?.isResumed) await attempt(ctx, () => {});
  });

  pi.on("context_with_system", async (event, ctx) => {
    let { messages } = event;
    const isPromptFixed = promptOptions.forceSystemPrompt !== undefined;
    if (!(await attempt(ctx, async (ready) => (messages = await ready.shape(ctx, messages, isPromptFixed)))))
      ctx.abort();
    return { messages };
  });
  pi.on("before_provider_request", async ({ payload }, ctx) => {
    if (!(await attempt(ctx, (ready) => ready.requests.turn(ctx, payload)))) ctx.abort();
  });
  // These two make requests of their own, which fire no other hook.
  pi.on("session_before_compact", async (event, ctx) =>
    cancelUnless(await attempt(ctx, (ready) => ready.requests.compaction(ctx, event))),
  );
  pi.on("session_before_tree", async ({ preparation }, ctx) =>
    preparation.userWantsSummary
      ? cancelUnless(await attempt(ctx, (ready) => ready.requests.summary(ctx, preparation)))
      : undefined,
  );

  pi.on("message_end", ({ message }, ctx) =>
    message.role === "assistant" ? observe(ctx, (ready) => ready.replied(ctx, message)) : undefined,
  );
  pi.on("session_compact", (_event, ctx) => observe(ctx, (ready) => ready.compacted(ctx)));
  pi.on("session_compact_failed", ({ aborted, errorMessage }, ctx) =>
    observe(ctx, (ready) => ready.requests.reply(ctx, { stopReason: aborted ? "aborted" : "error", errorMessage })),
  );
  pi.on("session_tree", ({ summaryEntry }, ctx) =>
    observe(
      ctx,
      (ready) => summaryEntry && ready.requests.reply(ctx, { stopReason: "stop", usage: summaryEntry.usage }),
    ),
  );
  pi.on("agent_settled", (_event, ctx) => observe(ctx, (ready) => ready.rest(ctx)));
  // The keeper stays, so that a late hook makes no new one, which would take the session from the Belay after a reload.
  pi.on("session_shutdown", () => keeper?.close());
}

function declare(belay: Belay, session: Session, load: () => Promise<typeof import("../continuity/index.ts")>): void {
  const { pi } = belay;
  if (!session.envelope && !session.uses("continuity")) return;
  pi.registerTool<object>({
    ...RECALL,
    label: RECALL.name,
    exposure: "deferred",
    execute: async (_id, input, _signal, _update, ctx) => (await load()).recallTool(ctx, Object(input)),
  });
  if (session.envelope) return;
  registerTextTool(pi, { ...PROPOSE, exposure: "deferred" }, async (input: { text: string }, ctx) =>
    (await load()).proposeTool(session, belay.personFor(ctx), input.text),
  );
  // A delegate's task is a model's text, which must not run as a command.
  if (session.parent) return;

  belay.command("constraint", {
    description: "Standing rules for this project: /constraint [list | add TEXT | revoke ID]",
    immediate: true,
    getArgumentCompletions: completing(["list", "add", "revoke"]),
    run: async (args, ctx) => (await load()).constraintCommand(session, belay.personFor(ctx), args, ctx),
  });
  // A session waits for those of `belay.command` before it ends, and this one may end it.
  pi.registerCommand("handover", {
    description: "A note for a fresh session: /handover [save [PATH] | new | resume [PATH]]",
    getArgumentCompletions: completing(["save", "new", "resume"]),
    handler: async (args, ctx) => (await load()).handoverCommand(belay, args, ctx),
  });
}
