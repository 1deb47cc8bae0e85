import {
  existsSync,
  globSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { auditEvidence } from "../../../src/base/receipt/index.ts";
import { languageOf } from "../../../src/features/review/code/languages.ts";
import { factsOf } from "../../../src/features/review/code/walk.ts";
import { describeReview, noteCommits, reviewCode } from "../../../src/features/review/index.ts";
import { writeFiles } from "../../support/index.ts";
import { places, RENAMED, TOTAL, useRepository } from "./support.ts";

const facts = (extension, text) => factsOf(languageOf(`a.${extension}`), text);

test.each([
  ["ts", "function f(a) { if (a) { x() } else if (b) { y() } else { z() } }", 3, 3],
  ["py", "def f(a):\n if a: x()\n elif b: y()\n else: z()", 3, 3],
  ["go", "func f() { if a { x() } else if b { y() } else { z() } }\n", 3, 3],
  ["rs", "fn f() { if a { x() } else if b { y() } else { z() } }", 3, 3],
  ["js", "function f() { o: for (;;) { for (;;) { if (a) continue o } } }", 7, 4],
  ["py", "def f():\n for a in b:\n  while c:\n   if d: break", 6, 4],
  ["go", "func f() { o: for { for { if a { continue o } } } }\n", 7, 4],
  ["rs", "fn f() { 'o: loop { while b { if a { continue 'o; } } } }", 7, 4],
  ["ts", "function f() { if (a) {} else if (b) { if (c) {} } }", 4, 4],
  ["tsx", "const F = () => (a && b && c) || d ? <b/> : null", 3, 5],
  ["py", "def f(): return a and b and not (c or d) if e else 0", 3, 5],
  ["ts", "function f() { switch (a) { case 1: case 2: break; default: } }", 1, 3],
  ["rs", "fn f() { match a { 1 => b, 2 => c, _ => d } }", 1, 3],
  ["go", "func f() { switch a {\ncase 1:\ncase 2:\ndefault:\n} }\n", 1, 3],
  ["ts", "function f() { try { a.map((b) => { if (b) f() }) } catch { } finally { } }", 4, 3],
])("in %s, %j has cognitive complexity %i and cyclomatic %i", async (extension, text, cognitive, cyclomatic) => {
  expect(await facts(extension, text)).toMatchObject({ isPartial: false, units: [{ cognitive, cyclomatic }] });
});

test.each([
  ["ts", "import { a } from 'm'; let n = 0, k = 1; export const f = (x: A): B => { n++; let k; k = 2 }", "m"],
  ["js", "const m = require('m'); var n; exports.f = function (x) { n = x }", "m"],
  ["py", "from m import a\nn = 0\nk = 0\ndef f(x: A) -> B:\n global n\n n += 1\n k = 1", "m"],
  ["go", 'package p\nimport "m"\nvar (\n n int\n k int\n)\nfunc F(x A) B { n++; k := 1; k = 2 }\n', "m"],
  ["rs", "use m::a;\nstatic mut n: u8 = 0;\npub fn f(x: A) -> B { unsafe { n += 1; } }", "m"],
])("finds the imports, exports and mutable globals of %s", async (extension, text, module) => {
  expect(await facts(extension, text)).toMatchObject({
    imports: [module],
    globals: [{ name: "n" }],
    units: [{ isExported: true, parameters: [extension === "js" ? "" : "A"] }],
  });
});

test.each([
  [
    "ts",
    "const n = new Map(), k = [1], j = [];\nfunction f() { n.set(1, k[0]); api.delete(); const j = []; j.push(1) }",
  ],
  ["js", "const api = client(), n = {};\nfunction f(k) { n[k] = 1; api.delete(k) }"],
  ["py", "n = []\nk = {}\ndef f():\n n.append(1)\n k = {}\n k['a'] = 1"],
  ["go", "package p\nvar n = map[string]int{}\nfunc f(k string) { n[k]++ }\n"],
  ["rs", "static n: Mutex<u8> = Mutex::new(0);\nstatic K: u8 = 1;\nfn f() { *n.lock().unwrap() += K; }"],
])("in %s, a container that a function changes is a mutable global", async (extension, text) => {
  expect((await facts(extension, text)).globals).toMatchObject([{ name: "n", writers: ["f"] }]);
});

test("a function's shape does not depend on its names, comments or layout", async () => {
  const shapeOf = async (text) => (await facts("ts", text)).units[0].print;
  const original = await shapeOf(TOTAL);
  const name = fc.stringMatching(/^_[a-zé]{1,8}$/);
  await fc.assert(
    fc.asyncProperty(
      fc.uniqueArray(name, { minLength: 3, maxLength: 3 }),
      fc.constantFrom("\n", " /* 😀 */ ", "\r\n\t"),
      async ([a, b, c], gap) => {
        const text = TOTAL.replace("cartTotal", a)
          .replace(/\bsum\b/g, b)
          .replace(/\bline\b/g, c)
          .replaceAll("\n", gap);
        expect(await shapeOf(text)).toEqual(original);
      },
    ),
  );
});

const TANGLED = `export function tangled(a) { ${"if (a) { ".repeat(10)}${"}".repeat(10)} }\n`;

test("reports costs, follows git, and names what it could not read", async () => {
  const { code, project } = useRepository({
    "a.ts": TOTAL,
    "src/b c.ts": `\ufeff\r\n${RENAMED.replaceAll("\n", "\r\n")}`,
    "src/state.py": "count = 0\ndef bump():\n    global count\n    count += 1\n",
    "src/lazy.js": "let db;\nexport function open() { db ??= connect(); return db; }",
    "test/copy.test.ts": TOTAL,
    "broken.go": "package a\nfunc (((",
    "deep.js": `${"[\n".repeat(3000)}${"]".repeat(3000)}`,
    "meant.js": `// eslint-disable-next-line complexity\n${TANGLED}`,
    "pkg/vendor/x/y.js": TANGLED,
    "lib/a.js": TANGLED,
    "main.c": "int main;",
    ".gitignore": "dist\n",
  });
  writeFiles(project, { "new.js": TANGLED, "dist/out.js": TANGLED });
  const review = await code();
  expect(places(review)).toEqual(["complexity new.js:1", "clone src/b c.ts:2"]);
  expect(review.costs).toMatchObject({
    clonedLines: 8,
    mutableGlobals: [
      { file: "src/lazy.js", name: "db" },
      { file: "src/state.py", name: "count", writers: ["bump"] },
    ],
    testCases: 30,
  });
  expect(review.skipped).toEqual([
    { file: "broken.go", reason: "it was only partly parsed" },
    { file: "deep.js", reason: "it is nested too deeply" },
    { file: "lib/a.js", reason: "it is generated" },
    { file: "main.c", reason: "its language is not supported" },
    { file: "pkg/vendor", reason: "it is judged only when you name it" },
  ]);
  expect(places(await code({ path: "a.ts" }))).toEqual(["clone a.ts:1"]);
  expect(places(await code({ path: "pkg/vendor" }))).toEqual(["complexity pkg/vendor/x/y.js:1"]);
  await expect(code({ path: "dist" })).rejects.toThrow("git ignores");
});

test("says nothing of flat cases, demos, a platform's twin or a short pair that uses other constants", async () => {
  const pair = (name) => TOTAL.replace("cartTotal", name).replace("(1 + rate)", `(${name}Tax + rate)`);
  const { code } = useRepository({
    "flat.js": `function flat(a) { ${Array.from({ length: 60 }, (_, at) => `if (a.k${at}) f(${at});`).join("\n")} }`,
    "overloads.ts": "function f(a: A): A;\nfunction f(a: any) { return a; }",
    "out/chunk-4ZQBZDF3.js": TANGLED,
    "_demos/a.js": TANGLED,
    "lib/generated/a.js": TANGLED,
    "defs.js": `/** @preserve This file is generated by a script. */\n${TANGLED}`,
    "total.native.ts": TOTAL,
    "blocking/client.ts": TOTAL,
    "wasm/client.ts": TOTAL,
    "pair.ts": pair("food") + pair("books"),
  });
  const review = await code();
  expect(review.findings).toEqual([]);
  expect(review.costs).toMatchObject({ clonedLines: 16, functions: { 0: { name: "flat", cognitive: 60 } } });
  expect(review.costs.functions.filter(({ name }) => name === "f")).toHaveLength(1);
});

test("says nothing of short methods, mirror pairs, other types, other realms or a wrapper's depth", async () => {
  const steps = "for (const cell of cells) if (cell.fill > 0) total += Math.max(cell.pad, cell.size, 1);\n".repeat(8);
  const long = (name, type, more = "") => `function ${name}(cells: ${type}) {\nlet total = 0;\n${steps}${more}}\n`;
  const method = (name) => `class ${name} {\n${TOTAL.replace("export function ", "")}}\n`;
  const { code } = useRepository({
    "methods.ts": method("Cart") + method("Quote"),
    "pair.ts": long("rows", "Cell[]") + long("columns", "Cell[]", "return total;"),
    "typed.ts": long("spans", "Span[]"),
    "v1/sum.js": long("rows", "").replace(": ", "").replaceAll("cell.", "cell.old."),
    "v2/add.js": long("rows", "").replace(": ", "").replaceAll("cell.", "cell.old."),
    "theirs.js": `/*\n\nCopied from the tangle package.\n*/\n${TANGLED}`,
    "lib.rs": `#[cfg(test)]\n#[cfg(unix)]\nmod tests {\nfn f() { ${"if a { ".repeat(11)}${"}".repeat(11)} }\n}\n`,
    "codec.js": TANGLED.replace("{", "{ a = (a << 8) | (a >> 4) | (a >>> 2);"),
    "tuned.js": `// In one piece for speed.\n${TANGLED}`,
    "guards.go": `package a\nfunc g() {\nfor { for {\n${"if err != nil {\nreturn\n}\n".repeat(18)}} }\n}\n`,
    "wrap.js": `const wrap = (a) => () => () => () => () => { ${"if (a) f();".repeat(12)} };`,
    "hot.go": `package a\nfunc f() {\ntop:\n${"if a { ".repeat(11)}goto top\n${" }".repeat(11)}\n}\n`,
  });
  const review = await code();
  expect(review.findings).toEqual([]);
  expect(review.costs.clonedLines).toBeGreaterThan(40);
  expect(review.costs.functions.slice(0, 2).map(({ cognitive }) => cognitive)).toEqual([67, 60]);
  expect(review.skipped).toEqual([{ file: "theirs.js", reason: "it is judged only when you name it" }]);
  expect(places(await code({ path: "theirs.js" }))).toEqual(["complexity theirs.js:5"]);
});

test("a pyramid of eight conditions is a finding, unless the comment above it gives a reason", async () => {
  const pyramid = (depth) => `function f(a) { ${"if (a) ".repeat(depth)}g(); }\n`;
  const { code } = useRepository({
    "seven.js": pyramid(7),
    "chain.js": `function f(a) { return ${"a.b ? c : ".repeat(9)}a.map((d) => { if (d) g(); }); }`,
    "eight.js": `// A rule ported from the old parser.\nconst a = 1;\n${pyramid(8)}`,
    "taken.js": `const a = 1;\n/**\n * It was ported from the old parser.\n *\n * @param a the tree\n */\n${pyramid(8)}`,
    "paper.js": `// Tarjan's algorithm, without recursion.\n${pyramid(8)}`,
    "taken.py": `def f(a):\n # It was copied from the old parser.\n${[1, 2, 3, 4, 5, 6, 7, 8].map((at) => `${" ".repeat(at)}if a.b:\n`).join("")}         g()`,
  });
  expect(places(await code())).toEqual(["complexity eight.js:3"]);
});

test("new code is held to lower limits than old, and a finding says where the nesting is deepest", async () => {
  const nest = (depth) => `${"if (a) {\n".repeat(depth)}g();\n${"}\n".repeat(depth)}`;
  const shapes = {
    six: nest(6),
    seven: nest(7),
    four: nest(6).repeat(4),
    five: nest(6).repeat(5),
    flat: nest(5).repeat(9),
  };
  const { code, project } = useRepository({ "README.md": "" });
  for (const [name, body] of Object.entries(shapes))
    writeFiles(project, { [`${name}.js`]: `function ${name}(a) {\n${body}}\n` });
  expect((await code()).findings).toMatchObject([
    {
      file: "five.js",
      message: expect.stringContaining("complexity 105, cyclomatic 31, 67 lines. It nests 6 deep, 6 lines in."),
    },
  ]);
  expect((await code({ base: "HEAD" })).findings.map(({ file }) => file)).toEqual(["five.js", "four.js", "seven.js"]);
});

test.each([
  [
    "js",
    `function f(a) { ${"if (a) ".repeat(3)}{ function g() { a(() => a(() => { ${"if (a) ".repeat(5)}h(); })); } } }`,
    [3, 5],
  ],
  ["go", "func f() { for { if a { if err != nil { return } } } }\n", [2]],
  ["rs", "fn f() { match a { 1 => if b { c } else if d { e } else { g }, _ => h } }", [2]],
])("in %s, the depth of %j is its functions' own", async (extension, text, depths) => {
  expect((await facts(extension, text)).units.map(({ deepest }) => deepest.depth)).toEqual(depths);
});

test("nothing excuses a deep or a huge tangle but a reason", async () => {
  const deep = `${"if (a) ".repeat(8)}g();`;
  const { code } = useRepository({
    "diluted.js": `function a(a) { ${"if (a.b) g();".repeat(40)} ${deep} }`,
    "huge.js": `function b(a) { ${`${"if (a) ".repeat(5)}g();`.repeat(14)} }`,
    "upgrade-1.2.0.js": `// Load the paper tray\nfunction c(a) { g(a.doi); ${deep} }`,
  });
  expect((await code()).findings.map(({ file }) => file)).toEqual(["diluted.js", "huge.js", "upgrade-1.2.0.js"]);
});

test("a finding's length covers the functions inside it, as its distance to the nesting does", async () => {
  const inner = `function inner() {\n${"g();\n".repeat(20)}}\n`;
  const { findings } = await useRepository({
    "a.js": `function f(a) {\n${inner}${"if (a) ".repeat(8)}g();\n}\n`,
  }).code();
  expect(findings[0].message).toContain("25 lines. It nests 8 deep, 23 lines in.");
});

test("a link, a deprecated module and a packager's files are neither judged nor originals", async () => {
  const { code, project } = useRepository({
    "a.ts": TOTAL,
    ".pc/fix.patch/old.ts": TOTAL,
    "debian/sources/x.js": TANGLED,
    "old.ts": `/** This module is deprecated. */\nimport "a";\n${TOTAL}`,
    "overloads.py": "@overload\ndef f(a: int) -> int: ...\ndef f(a): return a\n",
  });
  symlinkSync("a.ts", join(project, "alias.ts"));
  const review = await code();
  expect([review.findings, (await code({ base: "HEAD" })).findings]).toEqual([[], []]);
  expect(review.skipped).toContainEqual({ file: "alias.ts", reason: "it is a link" });
  expect(review.costs.functions.map(({ name }) => name)).toEqual(["cartTotal", "f"]);
});

test("code that .gitattributes marks as vendored or generated is judged only when it is named", async () => {
  const named = (name) => TANGLED.replace("tangled", name).replace("if (a)", `if (a.${name})`);
  const { code, project } = useRepository({
    "zlib/my ü.js": named("a"),
    "zlib/ours.js": named("b"),
    "api/client.js": named("c"),
  });
  expect((await code()).findings).toHaveLength(3);
  writeFiles(project, {
    ".gitattributes": "zlib/** linguist-vendored\r\nzlib/ours.js linguist-vendored=false\r\n",
    "api/.gitattributes": "*.js linguist-generated=true",
  });
  const review = await code();
  expect(places(review)).toEqual(["complexity zlib/ours.js:1"]);
  expect(review.skipped.map(({ file }) => file)).toEqual(["api/client.js", "zlib/my ü.js"]);
  expect(places(await code({ path: "api/client.js" }))).toEqual(["complexity api/client.js:1"]);
  writeFiles(project, { "api/.gitattributes": "" });
  expect(places(await code())).toEqual(["complexity api/client.js:1", "complexity zlib/ours.js:1"]);
});

test("a change is judged by the marks of the person's checkout, and not by those that it adds", async () => {
  const { code, commit, git, project } = useRepository({ ".gitattributes": "zlib/** linguist-vendored\n" });
  const base = git("rev-parse", "HEAD");
  const head = commit({
    "zlib/new.js": TANGLED.replace("tangled", "inflate"),
    "own/new.js": TANGLED,
    "own/.gitattributes": "* linguist-generated\n",
  });
  const patch = `${git("diff", base)}\n`;
  git("checkout", "--quiet", base);
  expect(places(await noteCommits(project, base, head))).toEqual(["complexity own/new.js:1"]);
  expect(places(await code({ patch }))).toEqual(["complexity own/new.js:1"]);
});

test("a closure that Go binds to a name is scored alone", async () => {
  const { units } = await facts("go", "func f() { g := func() { if a { x() } }; g() }\n");
  expect(units.map(({ name, cognitive }) => `${name} ${cognitive}`)).toEqual(["f 0", "g 1"]);
});

test("gives one finding for all the copies of a function", async () => {
  const { code } = useRepository({ "a.ts": TOTAL, "b.ts": RENAMED, "c.ts": TOTAL });
  expect((await code()).findings).toMatchObject([
    { file: "b.ts", message: "amountDue (8 lines) repeats cartTotal at a.ts:1. Keep one copy. It is also at c.ts:1." },
  ]);
});

test("lists statements that were pasted into another function among the costs", async () => {
  const steps = Array.from({ length: 15 }, (_, index) => `  report.add("row ${index}", data.get(${index}));\n`).join(
    "",
  );
  const { code } = useRepository({
    "a.js": `function a() {\n${steps}}`,
    "b.js": `function b() {\n${"  while (x) y(1, 2, 3);\n".repeat(5)}${steps}}`,
  });
  expect(await code()).toMatchObject({
    findings: [],
    costs: { clones: [{ file: "b.js", original: { file: "a.js", line: 2 } }] },
  });
});

test("parses only new contents, and signs each tree that it describes", async () => {
  const { code, project, git, ledger, state } = useRepository({ "a.ts": TOTAL, "b.py": "x = 1\n" });
  const first = (await code()).inventory;
  expect(first).toMatchObject({ files: 2, parsed: 2, head: git("rev-parse", "HEAD") });
  expect((await code()).inventory).toEqual({ ...first, parsed: 0 });
  git("mv", "a.ts", "moved.ts");
  writeFiles(project, { "b.py": "x = 2\n" });
  const second = (await code()).inventory;
  expect([second.parsed, second.tree === first.tree]).toEqual([1, false]);
  expect(JSON.parse(readFileSync(second.receipt, "utf8")).summary).toMatchObject({
    tree: second.tree,
    verdict: "advisory",
  });
  expect((await auditEvidence(ledger)).problems).toEqual([]);
  rmSync(join(state, "inventories"), { recursive: true });
  expect((await code()).inventory).toEqual({ ...second, parsed: 2 });
});

test("sees an edit that keeps a file's size and time, and survives a damaged cache", async () => {
  const { code, project, state, ledger } = useRepository({ "a.ts": TOTAL, "b.ts": RENAMED });
  const file = join(project, "b.ts");
  utimesSync(file, 1e9, 1e9);
  // To the review, each file is old enough to be known by its stamp.
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 3_600_000);
  onTestFinished(() => clock.mockRestore());
  const first = await code();
  expect(await code()).toEqual({ ...first, inventory: { ...first.inventory, parsed: 0 } });
  const guarded = await reviewCode(ledger, {}, { cwd: project, mayRead: async (path) => path !== file });
  expect([places(first), places(guarded), guarded.skipped.length]).toEqual([["clone b.ts:1"], [], 1]);
  for (const name of globSync(join(state, "inventories/*"))) truncateSync(name, 50);
  expect(places(await code())).toEqual(["clone b.ts:1"]);
  writeFileSync(file, RENAMED.replace("round", "floor"));
  utimesSync(file, 1e9, 1e9);
  expect(await code()).toMatchObject({ findings: [], inventory: { parsed: 1 } });
});

test("a small mend to a tangled function and a tool for development get no note", async () => {
  const namesake = "class A { tangled() {} }\n";
  const { code, project } = useRepository({ "a.js": namesake + TANGLED, "package.json": {} });
  writeFiles(project, {
    "a.js": namesake + TANGLED.replace("{", "{ if (!a) return;"),
    "package.json": { devDependencies: { x: "1" } },
  });
  const review = await code({ base: "HEAD" });
  expect([review.findings, describeReview(review)]).toEqual([
    [],
    expect.stringContaining("New dependencies: x (version: 1, licence: unknown)."),
  ]);
});

const CHANGE = {
  "due.ts": RENAMED,
  "hård é.js": TANGLED,
  "package.json": { dependencies: { old: "1.0.0", ms: "*", left: "1.0.0" } },
};
const NOTES = ["prior-art due.ts:1", "complexity hård é.js:1", "new-dependency package.json:4"];

test("notes only what a change adds, from the work tree, a patch or two commits alike", async () => {
  const { code, project, git, commit } = useRepository({
    "a.ts": TOTAL,
    "old.js": TANGLED.replace("(a)", "(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z)"),
    "package.json": { dependencies: { old: "1.0.0" } },
  });
  const base = git("rev-parse", "HEAD");
  git("mv", "old.js", "moved.js");
  expect(places(await code({ base: "HEAD" }))).toEqual([]);
  git("mv", "moved.js", "old.js");
  writeFiles(project, CHANGE);
  const review = await code({ base: "HEAD" });
  expect(places(review)).toEqual(NOTES);
  expect(describeReview(review)).toContain("The change touches no test. Branches that it adds: 12.");
  writeFiles(project, { "due.test.ts": "" });
  expect((await code({ base: "HEAD" })).costs.untestedBranches).toBe(0);
  rmSync(join(project, "due.test.ts"));
  const head = commit({});
  const patch = `${git("diff", base)}\n`;
  expect(places(await code({ patch }))).toEqual(NOTES);
  const forms = [
    ["format-patch", "--stdout"],
    ["diff", "--color"],
    ["diff", "--no-prefix"],
    ["-c", "diff.mnemonicPrefix", "diff"],
  ];
  for (const form of forms) expect(places(await code({ patch: `${git(...form, base)}\n` }))).toEqual(NOTES);
  git("checkout", "--quiet", base);
  expect(places(await code({ patch }))).toEqual(NOTES);
  expect(existsSync(join(project, "due.ts"))).toBe(false);
  expect(places(await noteCommits(project, base, head)).sort()).toEqual(NOTES.toSorted());
  expect((await noteCommits(project, base, head)).newDependencies).toMatchObject([{ name: "ms" }, { name: "left" }]);
  expect(await noteCommits(project, base, "missing")).toMatchObject({
    findings: [],
    error: expect.stringContaining("missing"),
  });
  await expect(code({ patch: "hello" })).rejects.toThrow("changes no text");
  await expect(code({ patch: patch.replaceAll("/due.ts", "/../due.ts") })).rejects.toThrow("outside the workspace");
});

test("runs none of the programs that a repository names", async () => {
  const { code, project, git } = useRepository({ "a.ts": TOTAL });
  for (const key of ["filter.x.clean", "diff.x.textconv", "core.fsmonitor"]) git("config", key, "touch ran; cat");
  writeFiles(project, { ".gitattributes": "* filter=x diff=x\n", "a.ts": `${TOTAL}${TANGLED}` });
  expect(places(await code({ base: "HEAD" }))).toContain("complexity a.ts:9");
  expect(existsSync(join(project, "ran"))).toBe(false);
});

test("fetches nothing that a partial clone lacks", async () => {
  const { code, project, git } = useRepository({ "a.ts": TOTAL });
  const blob = git("rev-parse", "HEAD:a.ts");
  const settings = { url: project, promisor: "true", uploadpack: `touch ${project}/ran; false` };
  for (const [key, value] of Object.entries(settings)) git("config", `remote.origin.${key}`, value);
  rmSync(join(project, ".git/objects", blob.slice(0, 2), blob.slice(2)));
  writeFiles(project, { "a.ts": RENAMED });
  await code({ base: "HEAD" }).catch(() => {});
  expect(existsSync(join(project, "ran"))).toBe(false);
});

test.each([
  [
    "a.go",
    `// Copyright. ${"Terms apply. ".repeat(90)}\n\n// THIS FILE IS AUTOMATICALLY GENERATED.\npackage a\n`,
    "generated",
  ],
  ["a.py", "from __future__ import print_function\n# Generated Thu Jun 11 2009 by a tool.\n", "generated"],
  ["a.py", "#!/usr/bin/env python\n# generated by a tool\n", "generated"],
  ["a.js", `/***/ 12:\n${TANGLED}`, "generated"],
  ["a.rs", "// This file contains generated code. Do not edit directly.\n", "generated"],
  ["a.py", "# The file was automatically generated by Lark\n", "generated"],
  ["a.go", "// This code is based on encoding/json.\npackage a\n", "name it"],
  ["a.js", `;(function (root, factory) {\n${TANGLED}})();`, "name it"],
  ["a.py", '# By somebody.\n"""local copy of a library"""\n', "name it"],
  ["a.js", `Object.defineProperty(exports, "__esModule", { value: true });\n${TANGLED}`, "name it"],
  ["a.mjs", `// src/tangled.ts\n${TANGLED}`, "name it"],
  ["thirdparty/a.js", TANGLED, "name it"],
  ["a.go", "// Package a reads the profiles\n// generated by the tests.\npackage a\n", undefined],
  ["conf.py", "# Not all values are present in this\n# autogenerated file.\n", undefined],
  ["a.py", "# You may obtain a\n# copy of the License there.\n", undefined],
])("tells whether %s is written by hand: %j", async (file, text, reason) => {
  const { findings, skipped } = await useRepository({ [file]: text }).code();
  expect(findings).toEqual([]);
  expect(skipped.map((each) => each.reason)).toEqual(reason ? [expect.stringContaining(reason)] : []);
});

test("says nothing of test helpers, or of guards and optional fields in a loop", async () => {
  const loops = `${"for range a {\n".repeat(10)}${"}\n".repeat(10)}`;
  const fields = "if (!b.ok) continue;\nall.push({ ...(b.id ? { id: b.id } : {}) });\n".repeat(12);
  const { code } = useRepository({
    "testutil.go": `package a\nfunc All() {\n${loops}}\n`,
    "suite.go": `package a\nfunc Check(t *testing.T) {\n${loops}}\n`,
    "rows.js": `function rows(all) { for (const a of all) for (const b of a) { ${fields} } }`,
    "log.go": `package a\nvar Format = func() {\n${loops}}\n`,
  });
  expect((await code()).findings).toMatchObject([{ file: "log.go", message: expect.stringMatching(/^Format is/) }]);
});

test("a function that moves with a small change is not new, and one in two files is reported once", async () => {
  const { code, project } = useRepository({ "a.js": TANGLED });
  rmSync(join(project, "a.js"));
  writeFiles(project, { "b.js": TANGLED.replace("{ if", "{ log(); if") });
  expect((await code({ base: "HEAD" })).findings).toEqual([]);
  writeFiles(project, { "x/package.json": {}, "x/b.js": TANGLED.replace("{ if", "{ log(); if") });
  expect((await code()).findings).toMatchObject([{ message: expect.stringContaining("Also in x/b.js:1.") }]);
});

test("a change's note gives the score before, and a renamed function is not new", async () => {
  const { code, project } = useRepository({ "a.js": TANGLED });
  writeFiles(project, { "a.js": `${TANGLED.replace("tangled", "inner").replace("{ if", "{ log(); if")}` });
  expect((await code({ base: "HEAD" })).findings).toEqual([]);
  writeFiles(project, {
    "a.js": TANGLED.replace("{ if (a) {", "{ if (a) { if (b) { if (c) {").replace("} }", "}}} }"),
  });
  expect((await code({ base: "HEAD" })).findings[0].message).toContain("complexity 78 (up from 55)");
});

test("functions that use two types of one name are no copies", async () => {
  const text = (name) => `pub struct Request { id: u8 }
pub fn ${name}(items: &[u8]) -> u8 {
    let mut total = 0;
    for item in items {
        if *item > 1 { total += send(Request { id: *item }, total, "first", "second", 3); }
        if *item > 9 { total += send(Request { id: 0 }, total, "third", "fourth", 5); }
    }
    total
}\n`;
  const review = await useRepository({ "a.rs": text("ask"), "b.rs": text("query") }).code();
  expect(review).toMatchObject({ findings: [], costs: { clones: [{ apart: "with another Request" }] } });
});

test("a build's output and another skill's script are no originals", async () => {
  const files = { "build/app.ts": TOTAL, "src/cart.ts": TOTAL, "skills/a/b/x.ts": TOTAL, "skills/a/c/y.ts": TOTAL };
  expect((await useRepository(files).code()).findings).toEqual([]);
});

test("a new function does not take the place of an unlike one that went", async () => {
  const { code, project } = useRepository({ "a.js": "export function tangled() {}\n" });
  rmSync(join(project, "a.js"));
  writeFiles(project, { "b.js": TANGLED });
  expect((await code({ base: "HEAD" })).findings[0].message).toContain("complexity 55, cyclomatic");
});
