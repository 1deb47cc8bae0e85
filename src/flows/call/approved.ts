import { isAbsolute } from "node:path";
import { type Call, type Effect, stepsOf } from "../../base/effects/index.ts";
import { isEnvFile, type Places } from "../../base/places/index.ts";
import type { Judgement } from "../../base/policy/index.ts";

/** These edit a file by renaming a new one over it. */
const RENAMERS = ["sed", "perl", "git"];

/** What the sandbox must open for, once a call is cleared: all that a person, a rule or a grant let through. */
export function approvedEffects(places: Places, call: Call, { lifted, objections }: Judgement): Effect[] {
  // The sandbox covers an .env file with a mount, under which it could not be removed.
  const envFiles = objections.flatMap(({ atRisk }) => atRisk.filter((path) => isAbsolute(path) && isEnvFile(path)));
  const approved = [
    ...lifted,
    ...objections.map(({ effect }) => effect),
    ...envFiles.map((path): Effect => ({ kind: "delete", path })),
  ];
  const written = approved.flatMap((effect) => (effect.kind === "write" ? [effect.path] : []));
  if (call.tool !== "bash" || written.length === 0) return approved;
  const replaced = stepsOf(places, call)
    .filter(({ argv: [program = ""] }) => RENAMERS.includes(program))
    .flatMap(({ effects }) => effects)
    .flatMap((effect) => (effect.kind === "write" && written.includes(effect.path) ? [effect.path] : []));
  return [...approved, ...replaced.map((path): Effect => ({ kind: "delete", path }))];
}
