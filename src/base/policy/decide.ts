import { dirname } from "node:path";
import type { Config } from "../config/index.ts";
import { type Effect, effectsOf, type Step } from "../effects/index.ts";
import type { Places } from "../places/index.ts";
import { digestOf, isInside } from "../system/index.ts";
import { listOf, oneLine } from "../text/index.ts";
import { ruleFor } from "./default.ts";
import { describeEffect, shortPath, targetOf } from "./describe.ts";
import type { Facts, Judgement, Objection } from "./judgement.ts";
import { RULES } from "./rules.ts";
import { repeats } from "./sticky.ts";
import { STRICT_RULES, strictRuleFor } from "./strict.ts";
import type { UserRule } from "./user-rules.ts";

export interface Situation {
  tool: string;
  places: Places;
  profile: Config["profile"];
  rules: readonly UserRule[];
  facts: Facts;
  hosts: readonly string[];
  granted: (key: string) => boolean;
  /** What the person has said no to since their last message. */
  declined: readonly Objection[];
  /** Their last message was discussion, and they have not confirmed. */
  isDiscussing: boolean;
}

interface Ground {
  verdict: Objection["verdict"];
  why: string;
  advice: string;
}

const STRICTNESS = { hold: 1, ask: 2, deny: 3 };
const GRAVITY = ["declined", ...Object.keys(RULES).filter((rule) => rule !== "lose-work"), "lose-work"];
const RULE_ADVICE = "This is the person's own rule, so do not try another way.";
const DECLINED: Ground = {
  verdict: "deny",
  why: "the person has already said no to that",
  advice: "Do not try another way. Go on without it, or ask them what they want.",
};

/** The verdict on a call. Where several rules match, the strictest wins. */
export function decide(steps: Step[], situation: Situation): Judgement {
  const found = new Map<string, Objection>();
  const lifted: Effect[] = [];
  for (const step of steps) {
    const rules = situation.rules.filter((rule) => rule.coversStep(step, situation.tool));
    // A step with no effect of note may still be named by a rule, or be more than strict permits.
    const bare: Effect = { kind: "run", program: step.argv[0] ?? situation.tool };
    for (const effect of step.effects.length > 0 ? step.effects : [bare]) {
      const { objections, isLifted } = judgeEffect(effect, step, rules, situation);
      if (isLifted) lifted.push(effect);
      for (const objection of objections) if (!found.has(objection.key)) found.set(objection.key, objection);
    }
  }
  const objections = [...found.values()].sort(byStrictness);
  const readOnly = steps.every((step) => step.nature === "reads");
  const { verdict, rule, reason } = objections[0] ?? allowed(situation, readOnly, lifted);
  return { verdict, rule, reason, steps, effects: effectsOf(steps), objections, lifted, readOnly };
}

function judgeEffect(
  effect: Effect,
  step: Step,
  stepRules: UserRule[],
  situation: Situation,
): { objections: Objection[]; isLifted: boolean } {
  const { places, facts, hosts, profile } = situation;
  const object = (rule: string, ground: Ground): Objection => objectionTo(effect, rule, ground, situation);
  const rules = [...stepRules, ...situation.rules.filter((rule) => rule.coversEffect(effect))];
  const usual = ruleFor(effect, places, facts, hosts);
  const objections: Objection[] = [];
  let isLifted = false;

  if (profile === "strict") {
    const isHeld = situation.isDiscussing && step.nature !== "reads" && effect.kind !== "read";
    const rule = strictRuleFor(effect, usual, step, places) ?? (isHeld ? "strict-00" : undefined);
    if (rule) objections.push(object(rule, usual === "unparsed" ? RULES.unparsed : STRICT_RULES[rule]));
  } else if (usual) {
    const objection = object(usual, RULES[usual]);
    isLifted = lifts(objection, rules, situation);
    if (!isLifted) objections.push(objection);
  }
  for (const { rule } of rules) {
    if (rule.verdict === "allow") continue;
    const why = oneLine(rule.reason, 300).replace(/\.$/, "");
    // A grant must not outweigh a rule that says to ask.
    objections.push({
      ...object("user-rule", { verdict: rule.verdict, why, advice: RULE_ADVICE }),
      key: `user-rule:${rule.verdict}:${why}`,
      grantable: false,
    });
  }
  if (situation.declined.some((declined) => repeats(declined, effect, objections)))
    objections.push(object("declined", DECLINED));
  return { objections, isLifted };
}

function lifts(
  { verdict, rule, key, effect, grantable }: Objection,
  rules: UserRule[],
  { granted, places }: Situation,
): boolean {
  const allowing = rules.filter((user) => user.rule.verdict === "allow");
  if (rule === "credential")
    return allowing.some((user) => user.names(effect)) || (effect.kind === "read" && granted(key));
  if (verdict !== "ask") return false;
  if (allowing.length > 0 || (grantable && granted(key))) return true;
  if (!("path" in effect) || rule === "lose-work") return false;
  // Leave for a folder covers what is in it.
  const prefix = key.slice(0, -effect.path.length);
  for (let folder = dirname(effect.path); !isInside(places.home, folder); folder = dirname(folder)) {
    if (granted(prefix + folder)) return true;
  }
  return false;
}

function objectionTo(
  effect: Effect,
  rule: string,
  { verdict, why, advice }: Ground,
  { places, facts }: Situation,
): Objection {
  const atRisk = facts.losses.get(effect) ?? [];
  const isNamed = atRisk.length === 0 || ("path" in effect && atRisk.every((path) => path === effect.path));
  const named = isNamed ? "" : ` (${listOf(atRisk.map((path) => shortPath(places, path)))})`;
  const reason = `This would ${describeEffect(places, effect)}: ${why}${named}.`;
  // Leave to lose work covers the work that the person was shown, lost in that way.
  const key =
    rule === "lose-work"
      ? `${rule}:${effect.kind}:${targetOf(effect)}:${digestOf(atRisk)}`
      : `${rule === "write-outside" && effect.kind === "delete" ? "delete-outside" : rule}:${targetOf(effect)}`;
  const grantable = verdict === "ask" && rule !== "unresolved" && !key.includes("…");
  return { verdict, rule, reason, advice, effect, atRisk, key, grantable };
}

/** Among equals, the rule that stands later in the table is the graver one. Strict's rules count in their order. */
function byStrictness(a: Objection, b: Objection): number {
  const gravity = ({ rule }: Objection): number =>
    rule.startsWith("strict-") ? -Number(rule.slice(-2)) : GRAVITY.indexOf(rule);
  return STRICTNESS[b.verdict] - STRICTNESS[a.verdict] || gravity(b) - gravity(a);
}

function allowed(
  { profile }: Situation,
  readOnly: boolean,
  lifted: Effect[],
): Pick<Judgement, "verdict" | "rule" | "reason"> {
  if (profile === "strict") {
    const rule = readOnly ? "strict-04" : "strict-03";
    return { verdict: "allow", rule, reason: `This is allowed: ${STRICT_RULES[rule].why}.` };
  }
  if (lifted.length > 0)
    return { verdict: "allow", rule: "lifted", reason: "A rule or a grant of the person's allows this." };
  const reason = readOnly
    ? "This only reads, and nothing private."
    : "Nothing would be lost, and nothing would leave this machine.";
  return { verdict: "allow", rule: "ordinary", reason };
}
