import * as v from "valibot";
import { described, section, text, texts } from "./fields/index.ts";

function isExpression(source: string): boolean {
  try {
    new RegExp(source);
    return true;
  } catch {
    return false;
  }
}

function ruleSchema<const Verdicts extends v.PicklistOptions>(verdicts: Verdicts) {
  const rule = section({
    verdict: described("What happens to a call that the rule matches.", v.picklist(verdicts)),
    command: described(
      "The words that a shell command starts with. `*` stands for any text in a word.",
      v.optional(texts),
    ),
    matches: described(
      "A regular expression that a shell command's words must hold. It can narrow `command`, or stand alone.",
      v.optional(v.pipe(text, v.check(isExpression, "a regular expression"))),
    ),
    path: described("Files, folders or globs: absolute, from `~`, or from the workspace.", v.optional(texts)),
    access: described(
      "With `path`. By default an allow rule covers reading, and the others cover both.",
      v.optional(v.picklist(["read", "write"])),
    ),
    host: described('Hosts, such as "example.com" or "*.example.com".', v.optional(texts)),
    tool: described("Names of tools. `*` stands for any text.", v.optional(texts)),
    reason: described("Shown to the person and the model.", text),
    examples: described(
      "Commands, paths, hosts or tool names that the rule must and must not match. A failing one is an error.",
      v.optional(
        section({
          match: described("Those that it must match.", v.optional(texts)),
          noMatch: described("Those that it must not.", v.optional(texts)),
        }),
      ),
    ),
  });
  return v.pipe(
    rule,
    v.check(
      ({ command, matches, path, host, tool, access }) =>
        [command ?? matches, path, host, tool].filter(Boolean).length === 1 && (!access || path !== undefined),
      'a rule with one of "command" (or "matches"), "path" (which alone takes "access"), "host" and "tool"',
    ),
  );
}

export const userRule = ruleSchema(["allow", "ask", "deny"]);

/** A project can tighten the policy and never loosen it, so it has no `allow`. */
export const projectRule = ruleSchema(["ask", "deny"]);

export type Rule = v.InferOutput<typeof userRule>;
