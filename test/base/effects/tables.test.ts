import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { examplesOf, RULES_FILE, ruleReference } from "../../../scripts/rules.ts";
import { FAMILIES } from "../../../src/base/effects/index.ts";
import { guardIn, shareProject } from "../../features/guard/project.ts";

const machine = shareProject();

describe.each(FAMILIES)("$title", (family) => {
  test.each(examplesOf(family))("%s: %s", async (command, rule) => {
    expect(await guardIn(machine).rule(command)).toBe(rule);
  });
});

test("docs/rules.md is current (run `node scripts/rules.ts`)", () => {
  expect(readFileSync(RULES_FILE, "utf8")).toBe(ruleReference());
});
