import * as fc from "fast-check";
import { expect, test } from "vitest";
import { languageOf } from "../../../src/features/review/code/languages.ts";
import { factsOf } from "../../../src/features/review/code/walk.ts";
import { places, TOTAL, useRepository } from "./support.ts";

const textOf = async (extension, source) => (await factsOf(languageOf(`a.${extension}`), source)).units[0].print.text;

/** `$a` to `$c` are the function's own names. Each `«…»` is a part that gives it its meaning. */
const FUNCTIONS = {
  ts: "function f($a, $b = «limit») { const $c = $b($a.«size», «1», «2»); return «outer».«size» + $c + «'x'»; }",
  py: "def f($a, $b=«limit»):\n $c = $b($a.«size», «key»=«1»)\n return [«outer» + $c for $c in $a], «'x'»",
  go: 'func f($a «T», $b F) R {\n $c, err := $b($a.«size», «1»)\n return «outer», $c, err, «"x"»\n}\n',
  rs: "fn f($a: «T», $b: F) { let $c = $b($a.«size», «1»); match $c { «None» => «io»::«read»(«outer»), _ => 0 } }",
};

test.each(Object.keys(FUNCTIONS))(
  "in %s, a copy may differ in its own names and in nothing else",
  async (extension) => {
    const template = FUNCTIONS[extension];
    const parts = template.match(/«.*?»/g).length;
    function fill(names, changed) {
      let at = 0;
      const other = (part) => part.replace(/\w(?=\W*$)/, "$&7");
      return template
        .replace(/«(.*?)»/g, (_, part) => (at++ === changed ? other(part) : part))
        .replace(/\$([abc])/g, (_, letter) => names["abc".indexOf(letter)]);
    }
    const original = await textOf(extension, fill(["p", "q", "r"]));
    const names = fc.uniqueArray(fc.stringMatching(/^v[a-z]{2,6}_$/), { minLength: 3, maxLength: 3 });
    await fc.assert(
      fc.asyncProperty(names, fc.nat(parts - 1), async (own, changed) => {
        expect(await textOf(extension, fill(own))).toBe(original);
        expect(await textOf(extension, fill(own, changed))).not.toBe(original);
      }),
    );
  },
);

const TAXED = TOTAL.replace("Math.round(sum", "round(sum");

test.each([
  ["one import", 'import { round } from "./money.ts";', 'import { round } from "../money.ts";', true],
  ["an import of the other's", "export function round(n) { return n | 0; }", 'import { round } from "../a.ts";', true],
  ["helpers that are alike", "function round(n) { return n | 0; }", "function round(m) { return m | 0; }", true],
  ["two imports", 'import { round } from "./euro.ts";', 'import { round } from "../yen.ts";', false],
  ["two requires", 'const { round } = require("./euro");', 'const { round } = require("../yen");', false],
  ["two helpers", "function round(n) { return n | 0; }", "function round(n) { return n; }", false],
  ["two constants", "const round = rounder(2);", "const round = rounder(0);", false],
  ["a table each", "const round = new Map();", "const round = new Map();", false],
  ["a comment that admits it", "", "// Kept in sync with a.ts.", false],
  ["a script that stands alone", "", "#!/usr/bin/env node", false],
])("the same text with %s: whether it is a copy", async (_, here, there, isCopy) => {
  const rest = (name) => `function ${name}1() {}\nfunction ${name}2() {}\n`;
  const { code, plan } = useRepository({
    "a.ts": `${here}\n${TAXED}${rest("a")}`,
    "shop/b.ts": `${there}\n${TAXED}${rest("b")}`,
  });
  const review = await code();
  expect([places(review), review.costs.clonedLines]).toEqual([isCopy ? ["clone shop/b.ts:2"] : [], 8]);
  const planned = await plan({ symbols: [{ file: "shop/b.ts", body: TAXED }] });
  expect(planned.priorArt[0].matches).toMatchObject([{ file: "a.ts", isCopy }]);
});

const SHELL = `function escape() {}\nfunction quote() {}\n${TOTAL}`;
const SUM = `func Sum(xs []Line) int {\n t := 0\n for _, x := range xs {\n${"  if x.n > 0 { t += x.n * x.price }\n".repeat(3)} }\n return t\n}\n`;

test.each([
  ["two packages", { "a/package.json": {}, "a/x.ts": TOTAL, "b/package.json": {}, "b/y.ts": TOTAL }],
  ["two Go packages", { "a/x.go": `package a\n${SUM}`, "b/y.go": `package b\n${SUM}` }],
  ["two templates", { "templates/x.ts": TOTAL, "templates/y.ts": TOTAL }],
  ["two modules of one interface", { "bash.ts": SHELL, "fish.ts": SHELL }],
  ["a client and its asynchronous twin", { "_sync/x.ts": TOTAL, "_async/y.ts": TOTAL }],
])("copies in %s are counted, and are no finding", async (_, files) => {
  const { findings, costs } = await useRepository(files).code();
  expect([findings, costs.clones.length]).toEqual([[], 1]);
});

test("a copy that has to stay does not hide two that need not", async () => {
  const { code } = useRepository({ "a.native.ts": TOTAL, "b.ts": TOTAL, "c.ts": TOTAL });
  expect((await code()).findings).toMatchObject([{ file: "c.ts", message: expect.stringContaining("at b.ts:1") }]);
});
