import * as v from "valibot";
import { described, section, text, texts } from "./fields.ts";

function ruleSchema<const Verdicts extends v.PicklistOptions>(verdicts: Verdicts) {
  return section({
    verdict: v.picklist(verdicts),
    command: described("The words that a shell command starts with.", texts),
    reason: described("Shown to the person and the model.", text),
  });
}

export const userRule = ruleSchema(["allow", "ask", "deny"]);

/** A project can tighten the policy and never loosen it, so it has no `allow`. */
export const projectRule = ruleSchema(["ask", "deny"]);

export type Rule = v.InferOutput<typeof userRule>;
