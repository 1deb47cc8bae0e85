import { expect, test } from "vitest";
import { CASES } from "./cases.ts";
import { guardIn, shareProject } from "./project.ts";

const machine = shareProject();

test.each(CASES)("%j: %s", async (command, rule) => {
  expect(await guardIn(machine).rule(command)).toBe(rule);
});
