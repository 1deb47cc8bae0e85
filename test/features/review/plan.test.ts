import * as fc from "fast-check";
import { expect, test } from "vitest";
import { describeReview, toSarif } from "../../../src/features/review/index.ts";
import { drawBudget } from "../../../src/features/review/plan/budget.ts";
import { draftOf } from "../../../src/features/review/plan/data.ts";
import { link } from "../../../src/features/review/plan/links.ts";
import { settle } from "../../../src/features/review/plan/parts.ts";
import { writeFiles } from "../../support/index.ts";
import { places, RENAMED, TOTAL, useRepository } from "./support.ts";

const FILES = {
  "src/cart.ts": `${TOTAL}export function loadUser(id: string) { return fetch(id).then(parseUser); }\nexport class PriceList {}\n`,
  "text.py":
    "def slug(title):\n    words = title.lower().split()\n    return '-'.join(w for w in words if w.isalnum())\n",
  "sum.go": "package a\nfunc Sum(xs []int) int {\n t := 0\n for _, x := range xs { t += x }\n return t\n}\n",
  "max.rs": "pub fn top(xs: &[u32]) -> u32 { xs.iter().copied().max().unwrap_or(0) }\n",
};

async function matchesOf(plan, symbol) {
  return (await plan({ symbols: [symbol] })).priorArt[0].matches;
}

test("finds prior art by body, signature, uses and export, and not by wording", async () => {
  const { plan } = useRepository(FILES);
  const cases = [
    [{ body: RENAMED }, ["cartTotal"]],
    [{ body: RENAMED.replace("  return", "  log(sum2);\n  return") }, ["cartTotal"]],
    [
      {
        name: "due",
        signature: "due(lines2: Line[], rate: number)",
        body: RENAMED.split("\n").slice(1, -2).join("\n"),
      },
      ["cartTotal"],
    ],
    [{ body: "def key(s):\n  ps = s.lower().split()\n  return '-'.join(p for p in ps if p.isalnum())" }, ["slug"]],
    [{ body: "func add(v []int) int {\n n := 0\n for _, e := range v { n += e }\n return n\n}" }, ["Sum"]],
    [{ body: "fn best(v: &[u32]) -> u32 { v.iter().copied().max().unwrap_or(0) }" }, ["top"]],
    ["orderTotal(items: Line[], tax: number): Money", ["cartTotal"]],
    [{ name: "loadUserRecord", uses: ["fetch", "then"] }, ["loadUser"]],
    ["PriceList", ["PriceList"]],
    ["export class PriceList", ["PriceList"]],
    ["loadUser(id: number): Promise<void>", ["loadUser"]],
    ["cartTotalLabel(name: string): string", []],
    ["loadUserAvatar", []],
    [{ name: "cartTotal", file: "src/cart.ts" }, []],
  ];
  for (const [symbol, names] of cases) {
    expect(
      (await matchesOf(plan, symbol)).map(({ name }) => name),
      JSON.stringify(symbol),
    ).toEqual(names);
  }
  expect(await matchesOf(plan, { body: RENAMED })).toMatchObject([
    { file: "src/cart.ts", line: 1, evidence: [expect.stringContaining("the same body")] },
  ]);
});

test("gives the version and licence of a dependency that has it", async () => {
  const { plan, project, home } = useRepository({
    ".gitignore": "node_modules\n.venv\n",
    "package.json": { dependencies: { kit: "^1" } },
    "requirements.txt": "Py-Kit>=2  # tools\n",
    "go.mod": "module a\nrequire (\n\texample.com/Kit v3.0.0\n)\n",
    "Cargo.toml": '[dependencies]\nkit = { version = "4" }\n',
    "Cargo.lock": '[[package]]\nname = "kit"\nversion = "4.0.1"\n',
  });
  writeFiles(project, {
    "node_modules/kit/package.json": { version: "1.2.3", license: "ISC" },
    "node_modules/kit/index.d.ts": "export declare function deepMerge(a: object, b: object): object;",
    ".venv/lib/python3.12/site-packages/py_kit-2.1.dist-info/METADATA":
      "Version: 2.1\nLicense-Expression: BSD-3-Clause\n",
    ".venv/lib/python3.12/site-packages/py_kit/__init__.py": "def deep_merge(a, b): pass",
  });
  writeFiles(home, {
    "go/pkg/mod/example.com/!kit@v3.0.0/LICENSE": "Apache License\nVersion 2.0",
    "go/pkg/mod/example.com/!kit@v3.0.0/kit.go": "package kit\nfunc DeepMerge(a, b M) M { return a }\n",
    ".cargo/registry/src/index/kit-4.0.1/Cargo.toml": 'license = "MIT"\n',
    ".cargo/registry/src/index/kit-4.0.1/src/lib.rs": "pub fn deep_merge(a: M, b: M) -> M { a }",
  });
  const review = await plan({
    symbols: ["ts", "py", "go", "rs"].map((ending) => ({ name: "deepMerge", file: `a.${ending}` })),
  });
  expect(
    review.priorArt.map(({ matches }) => matches.map(({ dependency }) => Object.values(dependency).join(" "))),
  ).toEqual([["kit 1.2.3 ISC"], ["Py-Kit 2.1 BSD-3-Clause"], ["example.com/Kit v3.0.0 Apache-2.0"], ["kit 4.0.1 MIT"]]);
});

test("finds what CommonJS exports, and a library's function that has one word or more options", async () => {
  const { plan, project } = useRepository({
    ".gitignore": "node_modules\n.venv\n",
    "package.json": { dependencies: { kit: "^1", slugify: "^1" } },
    "requirements.txt": "tiny\n",
    "a.py": "",
    "b.py": "",
    "dates.js": "function formatDate(date) {}\nfunction padZero(n) {}\nmodule.exports = { formatDate };",
  });
  writeFiles(project, {
    "node_modules/kit/package.json": { version: "1.0.0" },
    "node_modules/kit/debounce.js": "function debounce(fn, wait, options) {}\nmodule.exports = debounce;",
    "node_modules/kit/more.js":
      "const cloneDeep = (a) => a;\nfunction parse(a) {}\nexports.cloneDeep = cloneDeep;\nexports.parse = parse;",
    "node_modules/kit/group.js": "var groupBy = aggregator();\nmodule.exports = groupBy;",
    "node_modules/slugify/package.json": { version: "1.0.0" },
    "node_modules/slugify/index.js": "module.exports = function slugify(text) {};",
    ".venv/lib/python3.12/site-packages/tiny-1.0.dist-info/RECORD": "tiny.py,,\n",
    ".venv/lib/python3.12/site-packages/tiny.py": "def ensure_text(s, encoding='utf-8'): pass",
  });
  const review = await plan({
    symbols: [
      "formatDate(date)",
      "padZero(n)",
      { signature: "debounce(fn, wait)", file: "a.js" },
      "cloneDeep(value)",
      "cloneDeep(value, depth)",
      "parse(text: string): Tree",
      "slugify(text: string): string",
      "ensure_text(s)",
      "groupBy(items, key)",
    ],
  });
  expect(
    describeReview(review)
      .match(/(?<=Before writing )\w+/gm)
      .join(" "),
  ).toBe("formatDate debounce cloneDeep cloneDeep slugify ensure_text groupBy");
});

const MARKDOWN = `# Checkout

## Requirements
- Reject an empty cart
- Email a receipt
- Refund within a day

## Files
- src/cart.ts: checks (R1)
- \`src/empty.ts\` (R1)
- src/receipt.ts
- src/telemetry.ts

## Tests
- test/cart.test.ts (R1, R9)
- test/colours.test.ts

## Dependencies
- nodemailer (R2)
`;

test("maps requirements to files and tests, and says what does not add up", async () => {
  const { plan, project } = useRepository(FILES);
  writeFiles(project, { "PLAN.md": `\ufeff${MARKDOWN.replaceAll("\n", "\r\n")}` });
  writeFiles(project, { "node_modules/nodemailer/package.json": { version: "1.0.0", license: "AGPL-3.0" } });
  const review = await plan({}, { path: "PLAN.md" });
  expect(places(review)).toEqual([
    "requirement-unmet PLAN.md:6",
    "file-unneeded PLAN.md:12",
    "unknown-requirement PLAN.md:15",
    "test-unneeded PLAN.md:16",
    "new-dependency PLAN.md:19",
  ]);
  expect(review.budget).toMatchObject({
    requirements: [
      { id: "R1", files: ["src/cart.ts", "src/empty.ts"], tests: ["test/cart.test.ts"], inferred: [] },
      { id: "R2", files: ["src/receipt.ts"], tests: [], inferred: ["src/receipt.ts"] },
      { id: "R3", files: [], tests: [] },
    ],
    fewestFiles: ["src/cart.ts", "src/receipt.ts"],
  });
  expect(review.budget.additions.slice(0, 3).map(({ without }) => without)).toEqual([
    "Nothing, if src/cart.ts can meet R1 without it.",
    "R2 may have no code.",
    "Nothing that the plan requires.",
  ]);
  expect(describeReview(review)).toContain("No test is linked to: R2, R3.");
  expect((await plan({}, { text: MARKDOWN })).budget).toEqual(review.budget);
  expect(review.costs).toMatchObject({ files: 1, testCases: 4 });
});

test("names the plan's file from the project, however it was given", async () => {
  const { plan, project } = useRepository({ "plan.md": MARKDOWN });
  const { findings } = await plan({}, { path: `${project}/plan.md` });
  expect(new Set(findings.map(({ file }) => file))).toEqual(new Set(["plan.md"]));
});

test("reads YAML as people write it", async () => {
  const text = "requirements:\n- REQ-1: Refund\nfiles:\n-\u00a0a.ts: the form (REQ-1)\n- test/a.test.ts (REQ-1)\n";
  const { plan } = useRepository(FILES);
  const { budget } = await plan({}, { text });
  expect(places(await plan({}, { text: `${text}- b.ts (REQ-2)\n` }))).toEqual(["unknown-requirement plan:6"]);
  expect(budget.requirements).toEqual([
    { id: "REQ-1", text: "Refund", files: ["a.ts"], tests: ["test/a.test.ts"], inferred: [] },
  ]);
});

test("takes a plan's files and tests from its diff", async () => {
  const { plan, project } = useRepository(FILES);
  writeFiles(project, {
    "src/a.ts": "export const refund = () => 1;",
    "src/b.ts": "export const stray = 1;",
    "test/a.test.ts": "test('refunds', f)",
  });
  const review = await plan({ requirements: ["Refund an order"] }, { base: "HEAD" });
  expect(review.budget.requirements).toMatchObject([{ files: ["src/a.ts"], tests: ["test/a.test.ts"] }]);
  expect([review.findings, review.budget.unlinked]).toEqual([[], ["src/b.ts"]]);
  const named = await plan({ requirements: ["Refund an order"], files: ["src/a.ts (R1)"] }, { base: "HEAD" });
  expect(named.findings).toMatchObject([{ rule: "file-unneeded", message: expect.stringContaining("src/b.ts") }]);
});

test("reads a plan that names no ids, and calls nothing unneeded for its words alone", async () => {
  const { plan, project } = useRepository(FILES);
  const text = `# Gift cards

## Files
### New
- Create: \`src/voucher.ts\` for the codes
- _(none)_
### Changed
- \`src/main.ts\`

## Acceptance criteria
- [ ] A code can be spent once
  - even from two tabs
- [ ] The build passes

## Dependencies
- task-03
- The pricing work must land first
`;
  writeFiles(project, { "PLAN.md": text });
  const review = await plan({}, { path: "PLAN.md" });
  expect(places(review)).toEqual([]);
  expect(review.budget).toMatchObject({
    requirements: [{ text: "A code can be spent once even from two tabs", files: ["src/voucher.ts"] }, { files: [] }],
    unlinked: ["src/main.ts"],
    fewestFiles: ["src/main.ts", "src/voucher.ts"],
  });
  expect(review.budget.additions[1]).toEqual({ kind: "file", name: "src/main.ts", without: null });
  expect(places(await plan({ requirements: ["Refund", "Email"] }))).toEqual(["requirement-unmet plan:1"]);
});

test("only the same code is a finding, and the other matches are places to look", async () => {
  const { plan } = useRepository({ ...FILES, "templates/hook.ts": TOTAL });
  const review = await plan({
    symbols: [
      { body: RENAMED },
      { name: "netDue", body: RENAMED.replace("<= 0", "<= 1") },
      "loadUser(id: string)",
      "orderTotal(items: Line[], tax: number): Money",
    ],
  });
  expect(review.findings.map(({ message }) => message.split(",")[0])).toEqual([
    "amountDue exists already as cartTotal",
  ]);
  const text = describeReview(review);
  expect(text).toContain(
    "Before writing loadUser, see loadUser, at src/cart.ts:9. Evidence: an export of the same name.",
  );
  expect(text).toContain("Before writing orderTotal, see cartTotal, at src/cart.ts:1.");
  expect(text).toContain("1 finding, and 4 leads to check.");
});

test("a requirement that the existing checks cover needs no file, and another kind of id is no link", async () => {
  const review = await useRepository(FILES).plan({
    requirements: ["Refund", "Email", "Run on Node 24", "The tests still pass"],
    files: ["a.ts (R1)", "refunds.ts (JIRA-12)", ".github/workflows/ci.yml"],
  });
  expect(review.findings.map(({ message }) => message)).toEqual(["R2 has no file and no test behind it: Email"]);
});

test("searches for what a plan's text adds and for the code that it shows, but not for what it quotes", async () => {
  const text = `# Totals
## Today
~~~ts
${TOTAL}~~~
## Changes
### \`src/due.ts\`
Add \`loadUser(id: string)\` and \`PriceList\`. Add a call to \`cartTotal()\`.
~~~typescript
import { a } from "./a.ts";
function first() {}
${RENAMED}~~~
`;
  const review = await useRepository(FILES).plan({}, { text });
  expect([places(review), places({ findings: review.leads })]).toEqual([
    ["prior-art plan:19"],
    ["prior-art plan:15", "prior-art plan:15"],
  ]);
  expect(review.costs.functions).toMatchObject([{ name: "amountDue", line: 19 }]);
  expect(toSarif(review, "belay", "/").runs[0].results.map(({ kind, level }) => `${kind} ${level}`)).toEqual([
    "fail note",
    "review none",
    "review none",
  ]);
});

test.each([
  ["### Update `cartTotal`", []],
  ["### Step 2: Modify cartTotal()", []],
  ["## Steps\nChange the function `cartTotal(lines, rate)` to this:", []],
  ["## Steps\n1. Rewrite `Cart.cartTotal`.", []],
  ["### Add `cartTotal`", ["cartTotal"]],
  ["### Update the checkout", ["cartTotal"]],
  ["### Update the checkout to call `cartTotal`", ["cartTotal"]],
])("a function that the plan says it changes is not its own prior art: %s", async (heading, searched) => {
  const text = `# Discounts\n${heading}\n~~~ts\n${TOTAL.replace("line.price", "line.net")}~~~\n`;
  const review = await useRepository(FILES).plan({}, { text });
  expect(review.priorArt.map(({ symbol }) => symbol)).toEqual(searched);
  expect(review.leads).toHaveLength(searched.length);
});

test("a new function is searched for, though its heading says that it is changed", async () => {
  const text = `# Totals\n### Update \`amountDue\`\n~~~ts\n${RENAMED}~~~\n`;
  expect(places(await useRepository(FILES).plan({}, { text }))).toEqual(["prior-art plan:4"]);
});

test("words alone drop no file, and make a requirement with nothing behind it a lead", async () => {
  const review = await useRepository(FILES).plan({
    requirements: ["AC1: Reject an empty cart", "AC1: Keep the cart", "Email a receipt"],
    files: ["receipt/cart.ts", "receipt/empty-cart.ts"],
  });
  expect(review).toMatchObject({
    findings: [],
    leads: [{ message: expect.stringContaining("stands behind R3 (Email a receipt).") }],
    budget: { fewestFiles: { length: 2 } },
  });
});

test("a card needs no field, and its text gives its files and symbols", async () => {
  const { plan } = useRepository(FILES);
  const card = { title: "Fix a typo", body: "", scope: [], checks: [], file: "TASKS.md", line: 3 };
  expect(await plan({}, { card })).toMatchObject({ findings: [], leads: [{ rule: "requirement-unmet" }] });
  const body = "We need a helper `loadUser(id)`, e.g. `loadUser(1)`. Put it in `src/cart.ts`, with `test/a.test.ts`.";
  expect(await plan({}, { card: { ...card, body } })).toMatchObject({
    leads: [{ rule: "prior-art", file: "TASKS.md", line: 3 }],
    budget: { requirements: { length: 3, 0: { files: ["src/cart.ts"], tests: ["test/a.test.ts"] } } },
  });
});

test("reads the labelled lines of a card", async () => {
  const body = "- **Tags**: infra\n- **Details**: It returns 200.\n- **Files**: `src/health.ts`, `src/app.ts`";
  const card = { title: "Add a health check", body, scope: [], checks: [], file: "TASKS.md", line: 3 };
  const review = await useRepository(FILES).plan({}, { card });
  expect(review.budget.requirements).toMatchObject([
    { text: "Add a health check" },
    { text: "It returns 200.", files: ["src/health.ts", "src/app.ts"] },
  ]);
  expect(review.budget.fewestFiles).toHaveLength(2);
  expect(places(review)).toEqual([]);
});

test("the fewest files are as few as any set that meets the same requirements", async () => {
  const ids = ["R1", "R2", "R3", "R4", "R5"];
  await fc.assert(
    fc.property(fc.array(fc.subarray(ids, { minLength: 1 }), { maxLength: 7 }), (sets) => {
      const files = sets.map((requirements, index) => ({ path: `${index}`, requirements }));
      const plan = settle(draftOf({ requirements: ids, files }));
      const { fewestFiles } = drawBudget(plan.requirements, link(plan), () => false);
      const covers = (chosen) => new Set(chosen.flat()).size === new Set(sets.flat()).size;
      const subsets = Array.from({ length: 2 ** sets.length }, (_, mask) =>
        sets.filter((_, index) => (mask >> index) & 1),
      );
      expect(covers(fewestFiles.map((path) => sets[path]))).toBe(true);
      expect(fewestFiles).toHaveLength(Math.min(...subsets.filter(covers).map(({ length }) => length)));
    }),
  );
});

test.each([
  ["{}", "has no requirement"],
  ["[1]", "not valid"],
  ["just words", "not valid"],
  ["files: [", "not valid JSON or YAML"],
  ['{"file": []}', "file is not one of its fields"],
  [JSON.stringify({ files: Array(501).fill("a") }), "files is too long: its limit is 500"],
  ['{"files": [""]}', "files.0.path is missing"],
  ['{"files": [{}]}', "files.0.path is missing"],
])("refuses the plan %j", async (text, message) => {
  await expect(useRepository(FILES).plan({}, { text })).rejects.toThrow(message);
});

test("any file of a change stands behind a requirement, by the lines that change", async () => {
  const { plan, project } = useRepository({ Makefile: "all:\n\tcc a.c\n", "a.py": "def run():\n    ping()\n" });
  writeFiles(project, {
    Makefile: "all:\n\tcc -fPIC a.c\n",
    "a.py": "def run():\n    pass\n",
    "CHANGELOG.md": "- Email a receipt",
    "planner.py": "sort_by_date()",
  });
  const requirements = ["Build with fPIC", "Send no ping", "Email a receipt", "Sort by date"];
  expect(await plan({ requirements }, { base: "HEAD" })).toMatchObject({
    findings: [],
    leads: [{ rule: "requirement-unmet", message: expect.stringContaining("behind R3 (Email a receipt).") }],
    budget: { requirements: [{ files: ["Makefile"] }, { files: ["a.py"] }, { files: [] }, { files: ["planner.py"] }] },
  });
});

test("a draft for a test or a generated file is not judged, and a method's namesake is no lead", async () => {
  const { plan } = useRepository({
    "cart.ts": TOTAL,
    "api.ts": "// Generated by a tool.\n",
    "a.go": "package a\nfunc (r *Retry) Read(p []byte) (n int, err error) { return r.body.Read(p) }\n",
  });
  const symbols = [
    { file: "api.ts", body: RENAMED },
    { file: "test/a.ts", body: RENAMED },
    { file: "b.go", signature: "func (f *File) Read(p []byte) (n int, err error)" },
  ];
  const review = await plan({ symbols });
  expect([review.findings, review.leads.length]).toEqual([[], 2]);
  expect(review.priorArt[2].matches[0].evidence).toEqual(["the same signature, ([]byte) → (n int,err error)"]);
});

test("a name that only gives a place is no symbol, and a test's cases are one test", async () => {
  const text = "# Cost\n\nAdd after `formatTime` a line.\n\n## Tests\n- Format a cost\n  - Zero\n  - A cent\n";
  const { budget } = await useRepository({ "a.ts": TOTAL }).plan({}, { text });
  expect(budget.counts).toMatchObject({ symbol: 0, test: 1 });
});

test.each([
  ["## Definition of Done\n- Tokens expire\n", { requirement: 1 }],
  ["Requirements\n------------\n\n- Tokens expire\n", { requirement: 1 }],
  [
    "<files>a.ts, b.ts</files>\n- A step\n<success_criteria>\n- Tokens expire\n</success_criteria>\n- A note\n",
    { requirement: 1, file: 2 },
  ],
  [
    "1. **Create `a.ts`**:\n   - `issue(): Token` - makes one\n2. Read it:\n   - `old(): Token`\n",
    { file: 1, symbol: 1 },
  ],
  ["Add helper functions:\n\n```ts\nwriteRun(dirs, run)\nlistRuns(dirs)\n```\n", { symbol: 2 }],
])("reads the parts of %j", async (text, counts) => {
  const { budget } = await useRepository({ "x.ts": TOTAL }).plan({}, { text: `# Tokens\n\n${text}` });
  expect({ requirement: budget.requirements.length, ...budget.counts }).toMatchObject({
    ...{ requirement: 0, file: 0, symbol: 0 },
    ...counts,
  });
});

test("a short requirement is matched beside a long one", async () => {
  const requirements = ["Mojo", "Colour every keyword, string, number and comment"];
  const files = ["mojo.py: colour every keyword, string, number and comment"];
  expect((await useRepository({ "x.ts": TOTAL }).plan({ requirements, files })).leads).toEqual([]);
});

test("a symbol that the change under review adds is not its own prior art", async () => {
  const { plan, project } = useRepository({ "a.ts": "export const rate = 1;\n" });
  writeFiles(project, { "cart.ts": TOTAL });
  expect((await plan({ symbols: ["cartTotal"] }, { base: "HEAD" })).leads).toEqual([]);
  expect((await plan({ symbols: ["cartTotal"] })).leads).toMatchObject([{ rule: "prior-art" }]);
});

test("a brief with no files gets a lead, and data with none a finding", async () => {
  const { plan } = useRepository({ "a.ts": TOTAL });
  const unmet = [{ rule: "requirement-unmet" }];
  expect(await plan({}, { text: "# Brief\n\n## Requirements\n- Refund" })).toMatchObject({
    findings: [],
    leads: unmet,
  });
  expect(await plan({ requirements: ["Refund"] })).toMatchObject({ findings: unmet, leads: [] });
});
