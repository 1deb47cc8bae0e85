import { execFileSync } from "node:child_process";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import {
  firstOf,
  formatBytes,
  formatDuration,
  oneLine,
  parseDuration,
  parseSize,
  printable,
  shellWord,
} from "../../src/base/text/index.ts";

const nasty = fc.string({ unit: fc.constantFrom(..."a '\"$`\\;\n\r\t\x1b\x07\x9b\u202e*é😀") });

test("printable text holds nothing that a terminal would act on", async () => {
  await fc.assert(fc.property(nasty, (text) => void expect(printable(text)).not.toMatch(/(?![\t\n])[\p{Cc}\u202e]/u)));
  await fc.assert(fc.property(nasty, (text) => void expect(oneLine(text, 5)).not.toMatch(/[\p{Cc}\p{Cs}]/u)));
});

test("a shell reads a quoted word back unchanged", async () => {
  const words = await fc.sample(nasty, { numRuns: 100 });
  const printed = execFileSync("bash", ["-c", `printf '%s\\0' ${words.map(shellWord).join(" ")}`], {
    encoding: "utf8",
  });
  expect(printed.split("\0").slice(0, -1)).toEqual(words);
});

test("a duration is read back as it is shown", async () => {
  await fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 600_000 }),
      (s) => void expect(parseDuration(formatDuration(s * 1000))).toBe(s * 1000),
    ),
  );
  expect(["30", "1d", "m", "-5s", ""].map(parseDuration)).toEqual(Array(5).fill(undefined));
});

test("sizes are read as people type them, and shown in the nearest unit", () => {
  expect(["100", "2k", "1.5 GiB", " 500MB ", "lots", "-1G"].map(parseSize)).toEqual([
    100,
    2048,
    1.5 * 2 ** 30,
    500 * 2 ** 20,
    NaN,
    NaN,
  ]);
  expect([0, 1536, 50 * 2 ** 20, 2 ** 31].map(formatBytes)).toEqual(["0 B", "1.5 KiB", "50 MiB", "2 GiB"]);
});

test("a list that is cut counts the rest", () => {
  expect(firstOf([1, 2, 3], 2, String, "  ")).toEqual(["  1", "  2", "  and 1 more"]);
  expect(firstOf([1, 2], 2, String)).toEqual(["1", "2"]);
});
