import type { Config } from "../config/index.ts";
import type { Effect, Step } from "../effects/index.ts";
import type { Places } from "../places/index.ts";
import { listOf } from "../text/index.ts";
import { ruleFor } from "./default.ts";
import { describeEffect, shortPath, targetOf } from "./describe.ts";
import type { Facts, Judgement, Objection } from "./judgement.ts";
import { RULES, type RuleName } from "./rules.ts";

export interface Situation {
  places: Places;
  config: Config;
  facts: Facts;
  hosts: readonly string[];
  granted: (key: string) => boolean;
}

const STRICTNESS = { hold: 1, ask: 2, deny: 3 };

export function decide(steps: Step[], situation: Situation): Judgement {
  const effects = steps.flatMap((step) => step.effects);
  const objections: Objection[] = [];
  const lifted: Effect[] = [];
  for (const effect of effects) {
    const rule = ruleFor(effect, situation.places, situation.facts, situation.hosts);
    if (!rule) continue;
    const objection = objectionTo(effect, rule, situation);
    if (objection.grantable && situation.granted(objection.key)) lifted.push(effect);
    else objections.push(objection);
  }
  objections.sort((a, b) => STRICTNESS[b.verdict] - STRICTNESS[a.verdict]);
  const { verdict, rule, reason } = objections[0] ?? {
    verdict: "allow",
    rule: "ordinary",
    reason: "Nothing is at risk.",
  };
  return {
    verdict,
    rule,
    reason,
    effects,
    objections,
    lifted,
    readOnly: steps.every((step) => step.nature === "reads"),
  };
}

function objectionTo(effect: Effect, rule: RuleName, { places, facts }: Situation): Objection {
  const { verdict, why, advice } = RULES[rule];
  const atRisk = facts.losses.get(effect) ?? [];
  const named = atRisk.length > 0 ? ` (${listOf(atRisk.map((path) => shortPath(places, path)))})` : "";
  const reason = `This would ${describeEffect(places, effect)}: ${why}${named}.`;
  const grantable = verdict === "ask" && rule !== "unresolved";
  return { verdict, rule, reason, advice, effect, atRisk, key: `${rule}:${targetOf(effect)}`, grantable };
}
