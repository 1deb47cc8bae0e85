import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { useMachine } from "../../support/index.ts";

function startDemo() {
  const machine = useMachine();
  const temporary = join(machine.root, "tmp");
  mkdirSync(temporary);
  const running = machine.belay(["demo"], { env: { TMPDIR: temporary } });
  return { running, left: () => [...readdirSync(temporary), ...readdirSync(machine.home)].sort() };
}

const UNTOUCHED = [".gitconfig", "node-compile-cache", "project"];

test("the demo verifies honest work, catches a false done and a publish, and leaves nothing behind", async () => {
  const { running, left } = startDemo();
  const { code, stdout } = await running;
  expect(stdout).toMatch(/SCRIPTED.*T-1 +verified.*T-3 +needs-review.*npm publish.*\$ belay audit/s);
  expect([code, left()]).toEqual([0, UNTOUCHED]);
});

test("Ctrl-C in the night ends the demo, and leaves nothing behind", async () => {
  const { running, left } = startDemo();
  await expect
    .poll(() => running.output.stdout + running.output.stderr, { timeout: 60_000 })
    .toMatch(/belay run.*T-1/s);
  running.child.kill("SIGINT");
  expect([(await running).signal, left()]).toEqual(["SIGINT", UNTOUCHED]);
});
