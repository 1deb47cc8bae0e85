import { clip } from "../../base/text/index.ts";
import type { Finding } from "./finding.ts";
import type { Assignment } from "./order.ts";

const MAX_GAP_ITEMS = 50;

/** It starts with Belay's own words, so that Pi never takes a task for a slash command, a skill or a template. */
export function taskPrompt(card: Assignment, isAttended: boolean): string {
  return `Your task:\n\n${brief(card, isAttended)}`;
}

function brief({ task, plan: { checks, scope }, note, earlier }: Assignment, isAttended: boolean): string {
  const rules = [
    isAttended
      ? "You work in a private clone. If only the person can settle something, use the ask_person tool."
      : "You work alone in a private clone. Nobody can answer questions or approve anything, so decide for yourself.",
    checks.length > 0 &&
      `When you stop, these checks run on your work in a fresh checkout: ${checks.map((check) => `\`${check}\``).join(", ")}.`,
    "Do not weaken, skip or remove existing tests, or change how they are run. You may add tests.",
    scope.length > 0 && `Change only files that match: ${scope.join(", ")}.`,
    earlier?.reasons.length && `An earlier attempt ended so: ${earlier.reasons.join(" ")}`,
    earlier?.commit &&
      `The earlier attempt's work is not in your clone. See it with \`git diff HEAD...${earlier.commit}\`.`,
    note && `The person adds: ${note}`,
    "What you leave is committed for you, apart from ignored files and changes inside submodules.",
    "End with a short report of what you changed and what remains.",
  ];
  return `${task}\n\n${listed(rules.flatMap((rule) => rule || []))}`;
}

export interface Situation {
  cause: string;
  /** What the record says of the worker before. */
  history: string;
  /** What the replacement before this one said was left. */
  remained: string[] | undefined;
}

export function gapPrompt(card: Assignment, isAttended: boolean, { cause, history, remained }: Situation): string {
  return [
    `You take over a card from a worker that was stopped. ${cause}`,
    `The card:\n\n${brief(card, isAttended)}`,
    history,
    remained && `When that worker took over, this remained:\n${listed(remained)}`,
    "Change nothing yet: you can only read files. First compare the card with the repository and the record. " +
      'Answer with only what remains, each piece of work on a line that starts with "- ", or with "Nothing remains."',
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** The pieces of work in a gap analysis. Prose counts as one. */
export function readGap(answer: string): string[] {
  const items = [...answer.matchAll(/^ ?(?:[-*+•]|\d+[.)])[ \t]+(\S.*)/gm)].map(([, item = ""]) => item);
  const pieces = items.length > 0 ? items : [answer.trim() || "It did not say."];
  return pieces
    .filter((piece) => !/^\W*nothing remains\W*$/i.test(piece))
    .slice(0, MAX_GAP_ITEMS)
    .map((piece) => clip(piece.trim(), 500));
}

export const AFTER_GAP = "Now do what remains. Do not repeat what stopped the worker before you.";
export const AFTER_OUTAGE = "The provider was unavailable for a while. Go on from where you were.";

function listed(items: string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}

export function repairPrompt({ reasons, failing }: Finding): string {
  const outputs = failing.map(({ command, exitCode, output }) => `$ ${command}\n${output}\n(exit code ${exitCode})`);
  return [
    `Belay ran the checks in a fresh checkout, and the work is not done. ${reasons.join(" ")}`,
    ...outputs,
    "Mend the cause.",
  ].join("\n\n");
}
