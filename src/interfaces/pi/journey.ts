import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Person } from "../../base/approval/index.ts";
import { BelayError, oneAtATime } from "../../base/system/index.ts";
import { printable, words } from "../../base/text/index.ts";
import { readBoard } from "../../features/board/index.ts";
import { type Attendant, describeProgress } from "../../flows/attempt/index.ts";
import { chooseCard, refreshView } from "../../flows/board/index.ts";
import {
  type Departure,
  describeOutcome,
  headline,
  Interruption,
  startJourney,
  summarise,
} from "../../flows/journey/index.ts";
import type { Belay } from "./belay.ts";
import { tell } from "./host.ts";
import { WAITING } from "./limits.ts";
import { onEscape } from "./verify.ts";

const WIDGET = "belay-journey";
const LINES_SHOWN = 6;
const DEFAULT_STEPS = 50;
const MAX_STEPS = 200;

export interface JourneyInput {
  tasks?: string[];
  cards?: string[];
  steps?: number;
  step?: boolean;
}

/** `/journey [--step] [CARD]...` */
export async function journeyCommand(belay: Belay, args: string, ctx: ExtensionCommandContext): Promise<void> {
  const cards = words(args).filter((word) => word !== "--step");
  const stop = new AbortController();
  using _escape = onEscape(ctx, () => stop.abort());
  const text = await startFromPi(belay, { cards, step: words(args).includes("--step") || undefined }, ctx, stop.signal);
  belay.pi.sendMessage({ customType: WIDGET, content: text, display: true });
  if (!ctx.hasUI) tell(ctx, text, "info");
}

/** An attended journey runs here, and an autonomous one in a process that outlives Pi. Returns how it went. */
export async function startFromPi(
  belay: Belay,
  input: JourneyInput,
  ctx: ExtensionContext,
  signal?: AbortSignal,
): Promise<string> {
  const { ledger, workspace, closing } = belay.sessionFor(ctx);
  const person = belay.personFor(ctx);
  if (!person)
    throw new BelayError("A journey needs a person's yes, and nobody is here.", "They can type `belay run`.");
  const { tasks, steps = DEFAULT_STEPS, step } = input;
  const cards = tasks?.length || input.cards?.length ? input.cards : await chooseCards(person, workspace);
  if (cards === null) return "The person chose no card, so nothing was started.";

  const stop = new AbortController();
  const ended = new AbortController();
  const until = { signal: ended.signal };
  signal?.addEventListener("abort", () => stop.abort(new BelayError("It was stopped in Pi.")), until);
  closing.addEventListener("abort", () => stop.abort(new Interruption("Pi's session ended.")), until);
  const lines: string[] = [];
  belay.pi.events.emit(WAITING, true);
  try {
    const request = { tasks, cards, step, policy: { maxSteps: Math.min(steps, MAX_STEPS) } };
    const departure = startJourney(ledger, ctx.cwd, request, {
      person,
      attendant: attendantIn(ctx),
      isInPi: true,
      signal: stop.signal,
      show: (details) => tell(ctx, details.join("\n"), "info"),
      showBoard: (board) => refreshView(ledger, workspace, board),
      onProgress(progress, card = "") {
        const line = `${card} ${describeProgress(progress, ledger.redact).join(": ")}`.trim();
        if (progress.kind === "warning") tell(ctx, `Belay: ${line}`, "warning");
        lines.splice(0, lines.push(line) - LINES_SHOWN);
        ctx.ui.setWidget(WIDGET, ["Journey (Esc stops it)", ...lines]);
      },
    });
    return describe(await departure);
  } finally {
    ended.abort();
    belay.pi.events.emit(WAITING, false);
    ctx.ui.setWidget(WIDGET, undefined);
  }
}

/** Undefined stands for all that are ready, and null for none. */
async function chooseCards(person: Person, workspace: string): Promise<string[] | undefined | null> {
  const open = readBoard(workspace).cards.filter(({ lane, held }) => lane === "Backlog" && !held);
  if (open.length < 2) return undefined;
  const choices = ["All that are ready", "Let me pick them"];
  const { choice } = await person.ask({
    title: "Which cards?",
    details: [],
    choices: [...choices, "None"],
    isComplete: true,
  });
  if (choice !== choices[1]) return choice === choices[0] ? undefined : null;
  const picked: string[] = [];
  while (picked.length < open.length) {
    const title = picked.length > 0 ? `Another card, beside ${picked.join(", ")}?` : "Which card?";
    const card = await chooseCard(
      person,
      title,
      open.filter(({ id }) => !picked.includes(id)),
    );
    if (!card) break;
    picked.push(card.id);
  }
  return picked.length > 0 ? picked : null;
}

function attendantIn({ ui }: ExtensionContext): Attendant {
  const inTurn = oneAtATime();
  const show: Attendant["relay"] = async ({ method, options, ...dialog }, signal) => {
    const [title, message, shown] = [printable(dialog.title), printable(dialog.message), options.map(printable)];
    if (signal.aborted) return undefined;
    if (method === "confirm") return ui.confirm(title, message, { signal });
    if (method !== "select") return ui.input(title, "", { signal });
    return options[shown.indexOf((await ui.select(title, shown, { signal })) ?? "\0")];
  };
  return { by: "dialog", relay: (dialog, signal) => inTurn(() => show(dialog, signal)) };
}

function describe(departure: Departure): string {
  if (departure.kind === "declined")
    return `Nothing was started. The person said no${departure.note ? `: ${departure.note}` : "."}`;
  if (departure.kind === "empty") return ["No card is ready.", ...departure.notes].join("\n");
  if (departure.kind === "detached")
    return `The journey ${departure.journey.id} is under way, and goes on after Pi closes. The person can follow it with \`belay status\`, and end it with \`belay stop\`.`;
  const summary = summarise(departure.journey);
  const outcomes = summary.attempts.map((attempt) => `- ${attempt.verdict}: ${describeOutcome(attempt)}`);
  return [
    headline(summary),
    ...outcomes,
    "Nothing is merged. The person decides, with `belay report` and `belay accept`.",
  ].join("\n");
}
