import { describe, expect, test } from "vitest";
import { FAMILIES } from "../../../src/base/effects/index.ts";
import { guardIn, shareProject } from "../../features/guard/project.ts";

const machine = shareProject();

describe.each(FAMILIES)("$title", ({ programs = [], uses = [] }) => {
  const examples = [
    ...programs.flatMap((program) => Object.entries(program.examples)),
    ...uses.map(({ example, is }) => [example, is === "harmless" ? "allow" : is]),
  ];
  test.each(examples)("%s: %s", async (command, rule) => {
    expect(await guardIn(machine).rule(command)).toBe(rule);
  });
});
