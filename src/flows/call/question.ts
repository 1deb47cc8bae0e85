import { type Question, quoted } from "../../base/approval/index.ts";
import type { Call } from "../../base/effects/index.ts";
import type { Objection } from "../../base/policy/index.ts";
import { isInside } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import type { Outing } from "./outing.ts";
import type { Session } from "./session.ts";

export const CHOICES = {
  once: "Allow once",
  session: "Allow this for the session",
  always: "Always allow this in this project",
  outside: "Run once outside the sandbox",
  confirm: "Go ahead with changes",
};

/** A worker's project is a clone that will be gone, and no grant for a project holds in it. */
export function lastingChoices({ envelope }: Session): string[] {
  return envelope ? [CHOICES.session] : [CHOICES.session, CHOICES.always];
}

const MAX_FILES_SHOWN = 50;
const MANY_LOSSES = "This would delete or replace work that exists nowhere else.";

/** Belay's own words come first and the call last, so that no length of command can push them out of sight. */
export function questionFor(session: Session, call: Call, objections: Objection[], outing?: Outing): Question {
  const { workspace } = session;
  const atRisk = [...new Set(objections.flatMap((objection) => objection.atRisk))];
  const shorten = (name: string): string => (isInside(name, workspace) && name.slice(workspace.length + 1)) || name;
  const others = objections.filter(({ rule }) => rule !== "lose-work");
  const details = objections.length - others.length > 1 ? [...reasonsOf(others), MANY_LOSSES] : reasonsOf(objections);
  if (atRisk.length > 0)
    details.push("At risk:", ...atRisk.slice(0, MAX_FILES_SHOWN).map((name) => `  ${oneLine(shorten(name), 4096)}`));
  if (atRisk.length > MAX_FILES_SHOWN) details.push(`  … and ${atRisk.length - MAX_FILES_SHOWN} more`);

  const choices = [objections.some(({ verdict }) => verdict === "hold") ? CHOICES.confirm : CHOICES.once];
  // What is granted runs unasked from then on. Outside, only a forge's client may do that: it runs no project's code.
  const isLasting = outing?.is !== "needed" || (outing.isForge && objections.length > 0);
  if (isLasting && objections.every(({ grantable }) => grantable)) choices.push(...lastingChoices(session));
  if (outing?.is === "needed") {
    details.push(
      `It cannot work in the sandbox. Outside, ${outing.isForge ? "it has your login" : "it and any project file that it loads have all your rights"}.`,
    );
    choices[0] = CHOICES.outside;
  } else if (session.uses("sandbox") && objections.some(({ effect }) => effect.kind === "action")) {
    details.push("In the sandbox it has no credentials, no sudo and no sockets.");
    if (outing) {
      details.push("Outside, it and any project script that it starts have all your rights.");
      choices.push(CHOICES.outside);
    }
  }
  return {
    title: `Belay: allow this ${oneLine(call.tool)} call?`,
    details: [...details, "", ...quoted(wholeOf(call))],
    choices,
  };
}

export function reasonsOf(objections: Objection[]): string[] {
  return [...new Set(objections.map(({ reason }) => oneLine(reason, 1000)))];
}

/** Every argument, since any of them may be the one that matters. */
function wholeOf({ tool, input }: Call): string {
  if (tool === "bash") return String(input.command);
  return Object.entries(input)
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join("\n");
}
