import { expect, test } from "vitest";
import { oneAtATime, pause, until } from "../../src/base/system/index.ts";

test("queued work runs in order, also after a failure", async () => {
  const [inTurn, done] = [oneAtATime(), []];
  const first = inTurn(async () => {
    await pause(5);
    done.push("first");
    throw new Error("It failed.");
  });
  const second = inTurn(() => done.push("second"));
  await expect(first).rejects.toThrow("It failed.");
  await second;
  expect(done).toEqual(["first", "second"]);
});

test("a wait ends when it is done, out of time or stopped, and says which", async () => {
  let looks = 0;
  expect(await until(() => ++looks === 2, Infinity)).toBe(true);
  expect(await until(() => false, 0)).toBe(false);
  expect(await until(() => false, Infinity, AbortSignal.abort())).toBe(false);
  await pause(3_600_000, AbortSignal.abort());
});
