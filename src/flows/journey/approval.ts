import { type Question, requestApproval } from "../../base/approval/index.ts";
import { journeyStream } from "../../base/envelope/index.ts";
import { type Events, type Ledger, type Mode, seal } from "../../base/ledger/index.ts";
import { BelayError } from "../../base/system/index.ts";
import { countOf, firstOf, listOf, oneLine } from "../../base/text/index.ts";
import { confirmUncontained, describeGround, PLAIN_ROLE } from "../attempt/index.ts";
import { loadPlacement } from "../placements/index.ts";
import type { Draft } from "./draft.ts";
import type { Leg } from "./itinerary.ts";
import { describeTerms } from "./policy.ts";
import type { Desk, Fleet } from "./request.ts";
import { refusalOf } from "./schedule.ts";

const MAX_NOTES = 10;

const MODES: Record<Mode, string> = {
  attended: "Attended: workers' questions come to me, and nobody is replaced unasked",
  autonomous: "Autonomous: it goes on by itself, and never waits for me",
};

const UNCONTAINED = {
  title: "Run this batch without the sandbox?",
  details: [
    "Workers' commands, set-up and checks can then reach all of your files, your keys and the network. The guard stays on.",
  ],
};

export type Authority = Omit<Events["runner.started"], "process">;

export interface Declined {
  kind: "declined";
  /** What the person wants instead. */
  note?: string;
}

/** The policy under which a journey may run: one that is in force, or one that the person approves now. */
export async function authorise(ledger: Ledger, draft: Draft, desk: Desk): Promise<Authority | Declined> {
  const { id, itinerary, terms, step } = draft;
  const stream = journeyStream(id);
  const { contained } = await loadPlacement(terms.placement);
  if (!contained && draft.mode !== "attended")
    throw new BelayError("Work outside the sandbox needs an attended journey.", "Add --attended.");
  if (itinerary.request.fleet && (draft.mode === "attended" || !desk.connect))
    throw new BelayError("A journey on other hosts is autonomous, and runs from the terminal.", "Use `belay run`.");
  if (draft.mode === "attended" && !desk.attendant)
    throw new BelayError("An attended journey needs a terminal to ask on, and cannot be detached.");

  const offersModes = desk.isInPi && !step && contained;
  const question = questionFor(draft, offersModes);
  const cover = desk.isInPi ? undefined : draft.cover;
  let { mode } = draft;
  if (cover)
    desk.show([...question.details, `Policy  in force until ${new Date(cover.policy.expires).toLocaleString("sv")}`]);
  else {
    const subject = { itinerary, terms, mode, step };
    const { outcome, choice, note } = await requestApproval(ledger, stream, desk.person, { question, subject });
    seal(ledger, stream);
    if (outcome !== "approved") return { kind: "declined", note };
    if (offersModes) mode = choice === MODES.autonomous ? "autonomous" : "attended";
  }
  if (!contained && !(await confirmUncontained(ledger, stream, desk, { question: UNCONTAINED, subject: terms })))
    return { kind: "declined" };
  const expires = Math.min(Date.now() + terms.maxTimeMs, cover?.policy.expires ?? Infinity);
  return { policy: { ...terms, expires }, mode, step, standing: cover?.standing ?? false };
}

function questionFor({ itinerary, open, terms, mode, step, notes }: Draft, offersModes: boolean): Question {
  const { repository, onEnd } = itinerary;
  const usual = open.find(({ plan }) => plan.origins.checks !== "the card") ?? open[0];

  const ground = usual ? describeGround({ plan: { ...usual.plan, scope: [] }, notes: [] }) : [];
  return {
    title: open.length === 1 ? "Start a worker?" : `Start workers on ${countOf(open.length, "card")}?`,
    details: [
      ...open.flatMap((card) => describeLeg(card, refusalOf(card, terms))),
      `Base    ${repository.head.slice(0, 10)}, without your uncommitted changes`,
      ...ground.filter((line) => !line.endsWith("(from the card)")),
      ...describeTerms(terms),
      ...(itinerary.request.fleet ? describeFleet(itinerary.request.fleet) : []),
      ...(offersModes ? [] : [`Mode    ${mode}${step ? ", one step at a time" : ""}`]),
      ...(onEnd ? [`At end  ${oneLine(onEnd, 2000)}  (outside the sandbox)`] : []),
      ...firstOf(notes, MAX_NOTES, (note) => oneLine(note, 300), "Note    "),
    ],
    choices: offersModes ? Object.values(MODES) : undefined,
  };
}

function describeFleet({ server, url }: Fleet): string[] {
  return [
    `Fleet   the queue ${oneLine(server.queue)} of Temporal at ${oneLine(server.address)}, which sees the cards and the evidence`,
    `Pushes  the base and its history to ${oneLine(url, 500)}, under refs/belay`,
  ];
}

function describeLeg({ id, title, role, after, plan, note, grants }: Leg, refusal: string | undefined): string[] {
  const facts = [
    role !== PLAIN_ROLE && `as ${role}`,
    after.length > 0 && `after ${listOf(after)}`,
    plan.origins.checks === "the card" && `check: ${plan.checks.join("; ")}`,
    plan.scope.length > 0 && `scope: ${plan.scope.join(" ")}`,
  ].filter(Boolean);
  return [
    `${id ? `Card    ${id}  ` : "Task    "}${oneLine(title, 300)}${facts.length > 0 ? `  (${oneLine(facts.join(", "), 1000)})` : ""}`,
    ...(refusal ? [`        Will not run. ${oneLine(refusal, 300)}`] : []),
    ...(note ? [`        Note: ${oneLine(note, 1000)}`] : []),
    ...grants.map(({ description }) => `        Allows: ${oneLine(description, 1000)}`),
  ];
}
