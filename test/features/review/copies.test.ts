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
  ["a variable each", "let round; function set(f) { round = f; }", "let round; function set(f) { round = f; }", false],
  ["an alias", 'import { round } from "./lib/money";', 'import { round } from "@/lib/money/index.js";', true],
  ["modules of one name", 'import { round } from "./eu/money";', 'import { round } from "../us/money";', false],
  ["constants from two others", "const N = 1, round = to(N);", "const N = 2, round = to(N);", false],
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
  ["two modules of one interface", { "bash.ts": SHELL, "fish.ts": SHELL.replace("quote()", "quote(a)") }],
  ["a client and its asynchronous twin", { "_sync/x.ts": TOTAL, "_async/y.ts": TOTAL }],
])("copies in %s are counted, and are no finding", async (_, files) => {
  const { findings, costs } = await useRepository(files).code();
  expect([findings, costs.clones.length]).toEqual([[], 1]);
});

test("a whole file that was copied is a finding, and a copy that is none says why", async () => {
  const review = await useRepository({ "a.ts": SHELL, "b.ts": SHELL, "c.web.ts": SHELL }).code();
  expect([places(review), review.costs.clones.map(({ apart }) => apart)]).toEqual([
    ["clone b.ts:3"],
    [undefined, "in a twin"],
  ]);
});

test.each([
  ["py", "from .money import round", "from shop.money import round", "from .tax import round"],
  ["rs", "use super::money::round;", "use crate::shop::money::{Coin, round};", "use super::tax::round;"],
])("in %s, two ways to import one module agree", async (extension, ...imports) => {
  const source = {
    py: `def total(lines):\n t = 0\n${" if lines.a > 1: t += round(lines.a * lines.b)\n".repeat(5)} return t`,
    rs: `pub fn total(lines: L) -> u8 {\nlet mut t = 0;\n${"if lines.a > 1 { t += round(lines.a * lines.b); }\n".repeat(5)}t }`,
  }[extension];
  const files = imports.map((line, at) => [`shop/${"abc"[at]}.${extension}`, `${line}\n${source}\n`]);
  const { costs } = await useRepository(Object.fromEntries(files)).code();
  expect(costs.clones.map(({ apart }) => apart)).toEqual([undefined, "with another round"]);
});

test("a copy that has to stay does not hide two that need not", async () => {
  const { code } = useRepository({ "a.native.ts": TOTAL, "b.ts": TOTAL, "c.ts": TOTAL });
  expect((await code()).findings).toMatchObject([{ file: "c.ts", message: expect.stringContaining("at b.ts:1") }]);
});
