import { expect, test } from "vitest";
import { completing } from "../../../src/interfaces/pi/parts/declare.ts";

test("a word that is typed in full is not offered again, so Enter runs the command", () => {
  const offered = (typed) => completing(["list", "add", "revoke"])(typed).map(({ value }) => value);
  expect(["", "li", "list", "x"].map(offered)).toEqual([["list", "add", "revoke"], ["list"], [], []]);
});
