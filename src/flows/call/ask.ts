import { relative } from "node:path";
import { addGrant, type Person, type Question, requestApproval } from "../../base/approval/index.ts";
import type { Call } from "../../base/effects/index.ts";
import type { Judgement } from "../../base/policy/index.ts";
import { isInside } from "../../base/system/index.ts";
import { clip, oneLine } from "../../base/text/index.ts";
import { type Guard, refusalText } from "../../features/guard/index.ts";
import type { Session } from "./session.ts";
import { summarise } from "./summary.ts";

const ONCE = "Allow once";
const SESSION = "Allow this for the session";
const ALWAYS = "Always allow this in this project";
const MAX_FILES_SHOWN = 8;
const MAX_LINES_SHOWN = 12;

/** Asks the person about a call that the guard objects to. Returns the refusal for the model, unless they say yes. */
export async function askAbout(
  session: Session,
  guard: Guard,
  person: Person | undefined,
  call: Call,
  judgement: Judgement,
): Promise<string | undefined> {
  const refusal = refusalText(judgement, session.config);
  if (judgement.verdict === "deny") return refusal;
  // A sibling call's dialog may come first and lift an objection. Only a new one is drift.
  const unseen = async (): Promise<unknown> => {
    const seen = new Set(judgement.objections.map((objection) => JSON.stringify(objection)));
    const added = (await guard.judge(call)).objections.filter((objection) => !seen.has(JSON.stringify(objection)));
    return { call, objections: [...judgement.objections, ...added] };
  };
  const { outcome, choice, note } = await requestApproval(session.ledger, session.stream, person, {
    question: questionFor(session, call, judgement),
    subject: { call, objections: judgement.objections },
    current: unseen,
  });

  const [what] = refusal.split("\n");
  if (outcome === "unanswered") return `${refusal} Nobody is here to approve it.`;
  if (outcome === "drifted") return `${what}\nWhat it would affect changed while the person was deciding. Try again.`;
  if (outcome === "declined") {
    guard.declined(judgement);
    return `${what}\nThe person said no${note ? `: ${note}` : "."}\nDo not try another way to the same effect.`;
  }
  for (const objection of judgement.objections) {
    if (objection.verdict === "hold") guard.confirmed();
    else if (choice === SESSION) session.grants.add(objection.key);
    else if (choice === ALWAYS) addGrant(session.ledger, session.workspace, objection);
  }
  return undefined;
}

function questionFor({ workspace }: Session, call: Call, { objections }: Judgement): Question {
  const lines = summarise(call).split("\n");
  const atRisk = [...new Set(objections.flatMap((objection) => objection.atRisk))];
  const shorten = (name: string): string => (isInside(name, workspace) && relative(workspace, name)) || name;
  return {
    title: `Belay: allow this ${call.tool} call?`,
    details: [
      ...firstOf(lines, MAX_LINES_SHOWN, "lines").map((line) => `  ${clip(line, 1000)}`),
      "",
      ...new Set(objections.map((objection) => oneLine(objection.reason, 400))),
      ...(atRisk.length > 0 ? ["At risk:"] : []),
      ...firstOf(atRisk, MAX_FILES_SHOWN, "files").map((name) => `  ${oneLine(shorten(name))}`),
    ],
    choices: objections.every((objection) => objection.grantable) ? [ONCE, SESSION, ALWAYS] : [ONCE],
  };
}

function firstOf(items: string[], shown: number, noun: string): string[] {
  return items.length > shown ? [...items.slice(0, shown), `… and ${items.length - shown} more ${noun}`] : items;
}
