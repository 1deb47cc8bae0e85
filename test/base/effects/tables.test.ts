import { describe, expect, test } from "vitest";
import { examplesOf } from "../../../scripts/generated/rules.ts";
import { FAMILIES } from "../../../src/base/effects/index.ts";
import { guardIn, shareProject } from "../../features/guard/project.ts";

const machine = shareProject();

describe.each(FAMILIES)("$title", (family) => {
  test.each(examplesOf(family))("%s: %s", async (command, rule) => {
    expect(await guardIn(machine).rule(command)).toBe(rule);
  });
});
