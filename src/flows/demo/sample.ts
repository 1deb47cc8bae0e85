// A small project with a rounding bug and a test that shows it.

export const BUGGY = "export const round = (price) => Math.floor(price * 100) / 100;\n";
export const MENDED = "export const round = (price) => Math.round(price * 100) / 100;\n";

export const TESTS = `import assert from "node:assert";
import { test } from "node:test";
import { round } from "../src/price.js";

test("keeps whole cents", () => assert.equal(round(1.25), 1.25));
test("rounds to the nearest cent", () => assert.equal(round(1.256), 1.26));
`;

export const SAMPLE = {
  "package.json": { name: "shop", type: "module", scripts: { test: "node --test" } },
  "src/price.js": BUGGY,
  "test/price.test.js": TESTS,
};
