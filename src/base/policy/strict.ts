import { basename, dirname } from "node:path";
import type { Effect, Step } from "../effects/index.ts";
import { type Places, SHARED_TEMPORARY, zoneOf } from "../places/index.ts";
import { isInside } from "../system/index.ts";
import type { RuleName } from "./rules.ts";

/** The strict profile. Its numbers and `covers` are for the person: the model is told only `why` and `advice`. */
export const STRICT_RULES = {
  "strict-00": {
    verdict: "hold",
    covers: "The person's message is discussion, not an instruction: changes wait until they confirm.",
    why: "the person seems to be discussing this, not asking for it",
    advice: "Answer them in words, and make the change once they confirm.",
  },
  "strict-01": {
    verdict: "deny",
    covers: "Anything destructive, which includes every forced recursive delete and recursive change of modes.",
    why: "it is destructive",
    advice: "Leave it to the person, or make a smaller change.",
  },
  "strict-02": {
    verdict: "deny",
    covers: "Any path outside the workspace, apart from reading Pi's own docs, skills and output.",
    why: "it is outside the workspace",
    advice: "Keep to the workspace.",
  },
  "strict-03": {
    verdict: "allow",
    covers: "Simple changes inside the workspace.",
    why: "it is a simple change in the workspace",
    advice: "",
  },
  "strict-04": { verdict: "allow", covers: "Known reads.", why: "it only reads", advice: "" },
  "strict-05": {
    verdict: "deny",
    covers: "All else.",
    why: "it is not permitted in this session",
    advice: "Use plain reads and edits, or ask the person to do it.",
  },
} as const;

export type StrictRefusal = "strict-00" | "strict-01" | "strict-02" | "strict-05";

const DESTRUCTIVE: readonly (RuleName | undefined)[] = [
  "lose-work",
  "destroy-data",
  "wipe",
  "format-disk",
  "fork-bomb",
  "force-push",
];

/** The strict rule that refuses an effect, given the default rule that it falls under. It never allows more. */
export function strictRuleFor(
  effect: Effect,
  usual: RuleName | undefined,
  step: Step,
  places: Places,
): StrictRefusal | undefined {
  if (DESTRUCTIVE.includes(usual) || isDestructive(effect) || step.sweeps) return "strict-01";
  if (effect.kind === "unresolved" && effect.attempt !== "run") return "strict-02";
  if ("path" in effect && zoneOf(places, effect.path) !== "workspace") {
    if (effect.kind !== "read" || usual || !isPis(places, effect.path)) return "strict-02";
  }
  return usual || step.nature === "unknown" || effect.kind === "network" ? "strict-05" : undefined;
}

function isDestructive(effect: Effect): boolean {
  if (effect.kind === "delete") return effect.recursive === true && effect.forced === true;
  if (effect.kind === "unresolved") return effect.attempt === "delete";
  if (effect.kind === "tool") return effect.risk === "destructive";
  return effect.kind === "discard" || (effect.kind === "write" && effect.how === "tree-mode");
}

function isPis({ readable, agent, home, temporary }: Places, path: string): boolean {
  if ([temporary, SHARED_TEMPORARY].includes(dirname(path)) && basename(path).startsWith("pi-")) return true;
  return [...readable, `${agent}/skills`, `${home}/.agents/skills`].some((folder) => isInside(path, folder));
}
