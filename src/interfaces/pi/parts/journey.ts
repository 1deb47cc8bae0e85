import { waitForQueue } from "../../../base/envelope/index.ts";
import type { Envelope } from "../../../base/ledger/index.ts";
import type { Session } from "../../../flows/call/index.ts";
import type { Belay } from "../belay.ts";
import type { JourneyInput } from "../journey.ts";
import { WAITING } from "../limits.ts";
import { registerTextTool, texts } from "./declare.ts";

const RUN = {
  name: "journey_run",
  description:
    "Run the task board's ready cards, or a list of tasks, with workers: now or overnight. Each ends as a checked branch. The user sees the plan, picks the cards and the mode, and approves.",
  parameters: {
    type: "object",
    properties: {
      tasks: texts("Whole tasks. Leave out to use the board"),
      steps: { type: "integer", minimum: 1, maximum: 200, description: "The most cards to attempt (50)" },
      step: { type: "boolean", description: "Wait for the user after each card" },
    },
    additionalProperties: false,
  },
  exposure: "deferred",
  executionMode: "sequential",
} as const;

const ASK = {
  name: "ask_person",
  description: "Ask the person a question that only they can settle, and wait for the answer.",
  parameters: { type: "object", properties: { question: { type: "string" } }, required: ["question"] },
  annotations: { readOnlyHint: true },
} as const;

export function joinJourney(belay: Belay): void {
  belay.onStart((session) => {
    if (session.envelope) joinWorker(belay, session, session.envelope);
    else if (session.uses("board") && !belay.assignment) offerJourneys(belay);
  });
}

function offerJourneys(belay: Belay): void {
  registerTextTool(belay.pi, RUN, async ({ tasks, steps, step }: JourneyInput, ctx, signal) =>
    (await import("../journey.ts")).startFromPi(belay, { tasks, steps, step }, ctx, signal),
  );
  belay.command("journey", {
    description: "Run the board's ready cards with workers: /journey [--step] [CARD]...",
    run: async (args, ctx) => (await import("../journey.ts")).journeyCommand(belay, args, ctx),
  });
}

function joinWorker({ pi }: Belay, session: Session, envelope: Envelope): void {
  let loaded: Promise<import("../worker.ts").Duties> | undefined;
  const duties = (): NonNullable<typeof loaded> =>
    (loaded ??= import("../worker.ts").then(({ createDuties }) => createDuties(session, envelope)));

  pi.on("tool_call", async (event, ctx) => (await duties()).beforeCall(event, ctx));
  pi.on("tool_execution_end", async (event, ctx) => (await duties()).afterCall(event, ctx));
  pi.on("after_provider_response", async (event) => {
    if (event.status >= 400) (await duties()).afterRefusal(event);
  });
  pi.on("before_provider_request", async (_event, ctx) => {
    pi.events.emit(WAITING, true);
    await waitForQueue(session.ledger, envelope.journey, ctx.signal).finally(() => pi.events.emit(WAITING, false));
  });
  // A refresh of the prompt cache costs money that no limit would see.
  pi.on("cache_warming_decision", () => ({ action: "stop" }));
  if (!envelope.attended) return;
  registerTextTool(pi, ASK, async ({ question }: { question: string }, ctx, signal) => {
    const answer = await ctx.ui.input(`The worker asks: ${question}`, "", { signal });
    return answer?.trim() || "The person gave no answer. Decide for yourself.";
  });
}
