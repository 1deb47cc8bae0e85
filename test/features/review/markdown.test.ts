import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readMarkdown } from "../../../src/features/review/plan/markdown.ts";
import { settle } from "../../../src/features/review/plan/parts.ts";
import { idsIn } from "../../../src/features/review/plan/phrases.ts";

const read = (text) => settle(readMarkdown(text));
const FENCE = "```";

test.each([
  ["bullets", "## Files\n- `src/cart.ts` (new)\n- **src/tax/rate.ts**: the rates"],
  ["details", "## Files\n- `src/cart.ts`\n  - Links back to `/`\n  - Calls `total.js` once\n- `src/tax/rate.ts`"],
  ["groups", "## Files\n- New\n  - src/cart.ts\n- Changed\n  - src/tax/rate.ts"],
  ["a table", "## Files\n| Step | File |\n|---|---|\n| Create | `src/cart.ts` |\n| Edit | src/tax/rate.ts |"],
  ["a block", `## Files to change\n${FENCE}\nsrc/cart.ts\nsrc/tax/rate.ts   # the rates\n${FENCE}`],
  ["a tree", `## File structure\n${FENCE}text\nsrc/\n├── tax/\n│   └── rate.ts\n└── cart.ts  # new\n${FENCE}`],
  ["headings", "## Files\n### 1. `src/cart.ts`\n- Add `total()`\n### 2. src/tax/rate.ts\n- Tests and/or docs"],
  ["labels", "## Task 1\n**Files:**\n- Create: `src/cart.ts`\n## Task 2\nFiles:\n- Modify: `src/tax/rate.ts:10-20`"],
  ["repeats", "## One\n**Files:**\n- src/cart.ts\n## Two\n**Files:**\n- src/cart.ts\n- src/tax/rate.ts"],
  ["lines", "## Files\n\nCreate: `src/cart.ts`\n\nUpdate: `src/tax/rate.ts`"],
  ["steps", "## Steps\n1. Add `total()` to `src/cart.ts`.\n2. Read `rate.max` in `src/tax/rate.ts`."],
  ["prose", "## Design\nWe change src/cart.ts. The rates (see src/tax/rate.ts) move, as Node.js and/or Vue.js need."],
  ["links", "## Design\nEdit [the cart](src/cart.ts#L4) and src/tax/rate.ts:10, as https://a.test/lib/b.js does."],
  ["a list of names", "## Design\n`src/cart.ts`, `src/tax/rate.ts`: for React/Next.js and Node.js/Express.js"],
  ["a task", "## Count references\n**Files:**\n- src/cart.ts\n- src/tax/rate.ts"],
  ["an aside", "## Files\n- src/cart.ts\n- src/tax/rate.ts\n## Related files\n- src/old.ts"],
])("finds a plan's files in %s", (_, text) => {
  const paths = read(`# Checkout\n\n${text}\n`).files.map(({ path }) => path);
  expect(paths.sort()).toEqual(["src/cart.ts", "src/tax/rate.ts"]);
});

test("reads requirements from a table, tests from a block and a draft from its code", () => {
  const plan = read(`# Checkout
## Requirements
| Id | What |
|:--|--|
| **FR-001** | Refund an order |
## Out of scope
### Requirements
- Gift cards
## Symbols
${FENCE}ts
# not a heading
${FENCE}
## Testing
${FENCE}sh
npm test
${FENCE}
`);
  expect(plan).toMatchObject({
    goal: "Checkout",
    requirements: [{ id: "FR-001", text: "Refund an order" }],
    symbols: [{ body: "# not a heading" }],
    tests: [{ name: "npm test" }],
  });
});

test.each([
  ["a.ts (R1, R3)", "R1 R3"],
  ["a.ts (R1): the checks [R2]", "R1 R2"],
  ["(FR-001, FR-002 and FR-010)", "FR-001 FR-002 FR-010"],
  ["(FR-009 – FR-011)", "FR-009 FR-010 FR-011"],
  ["(R2-R3, R5-6) (AC1 to AC2)", "R2 R3 R5 R6 AC1 AC2"],
  ["The form. Covers R4 & R7", "R4 R7"],
  ["Uploads to R2 or S3", ""],
])("%j names the requirements %j", (line, ids) => {
  expect(idsIn(line).join(" ")).toBe(ids);
});

test("gives each item its own line, and takes links from a column or a heading", () => {
  const plan = read(`---
title: x
---
# Cache
Today \`src/b.ts\` is missing.
## Requirements
### R1: Cache the files
#### Acceptance criteria
- It is quick
#### Files
- src/a.ts
### R2: Expire them
## Files
| File | Covers |
|---|---|
| \`src/b.ts\` | R1, R2 |
`);
  expect(plan).toMatchObject({
    goal: "Cache",
    requirements: [
      { id: "R1", text: "Cache the files", line: 7 },
      { id: "R2", line: 12 },
    ],
    files: [
      { path: "src/a.ts", line: 11, requirements: ["R1"] },
      { path: "src/b.ts", line: 16, requirements: ["R1", "R2"] },
    ],
  });
});

test("any Markdown gives a plan", async () => {
  const pieces = ["\n", "\n", "## Files\n", "### Tests\n", "## Requirements\n", "## Symbols\n", "## Dependencies\n"];
  const piece = fc.constantFrom(...pieces, FENCE, "- ", "  ", "|", "`", "**", ":", "a.ts", "src/", "é", "(R1)", "---");
  await fc.assert(
    fc.property(fc.array(piece, { maxLength: 40, size: "max" }), (parts) => {
      expect(read(parts.join("")).files.filter(({ path }) => /[\s`]/.test(path))).toEqual([]);
    }),
    { numRuns: 2000 },
  );
});
