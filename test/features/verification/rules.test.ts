import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { harnessChanges } from "../../../src/features/verification/harness.ts";
import { findLaunchers } from "../../../src/features/verification/launchers.ts";
import { planVerification } from "../../../src/features/verification/plan.ts";
import { outsideScope } from "../../../src/features/verification/scope.ts";
import { TRIPWIRES } from "../../../src/features/verification/tripwires.ts";
import { rule } from "../../../src/features/verification/verdict.ts";

const textOf = (content) => (typeof content === "string" ? content : JSON.stringify(content, null, 2));
const tree = (files) => ({
  paths: new Set(Object.keys(files)),
  read: async (paths) => new Map(paths.filter((path) => path in files).map((path) => [path, textOf(files[path])])),
});

describe("the plan", () => {
  const tested = { scripts: { test: "x" } };
  test.each([
    [{}, [], []],
    [{ "package.json": tested }, [], ["npm test"]],
    [{ "package.json": { scripts: { test: 'echo "Error: no test specified" && exit 1' } } }, [], []],
    [{ "package.json": { ...tested, devDependencies: { a: "1" } } }, ["npm install --no-package-lock"], ["npm test"]],
    [{ "package.json": tested, "package-lock.json": "" }, ["npm ci"], ["npm test"]],
    [{ "package.json": tested, "pnpm-lock.yaml": "" }, ["pnpm install --frozen-lockfile"], ["pnpm test"]],
    [{ "package.json": tested, "yarn.lock": "", ".yarnrc.yml": "" }, ["yarn install --immutable"], ["yarn test"]],
    [
      { "package.json": { ...tested, packageManager: "npm@11" }, "yarn.lock": "", "package-lock.json": "" },
      ["npm ci"],
      ["npm test"],
    ],
    [{ "uv.lock": 'name = "pytest"' }, ["uv sync --frozen"], ["uv run --frozen pytest"]],
    [{ "Cargo.toml": "", "Cargo.lock": "" }, ["cargo fetch --locked"], ["cargo test --locked --no-fail-fast"]],
    [{ "go.mod": "", "package.json": tested }, ["go mod download"], ["npm test", "go test ./..."]],
    [{ "go.mod": "", ".pi/belay.json": { check: "make test", setup: [] } }, [], ["make test"]],
  ])("of %j", async (files, setup, checks) => {
    expect(await planVerification(tree(files), {})).toMatchObject({ setup, checks });
  });

  test("takes flags over the project's config", async () => {
    const files = { ".pi/belay.json": { check: "make test", setup: "make" } };
    expect(await planVerification(tree(files), { checks: ["true"], setup: [""] })).toMatchObject({
      setup: [],
      checks: ["true"],
    });
  });
});

test.each([
  [[], []],
  [["src/**"], ["srcs/b", "app/[id]/c", "README.md"]],
  [
    ["./src/", "*.md"],
    ["srcs/b", "app/[id]/c"],
  ],
  [["app/[id]", "{src,srcs}/**"], ["README.md"]],
  [["!src/.a"], ["src/.a"]],
  [["."], []],
])("outside the scope %j lie %j", (scope, outside) => {
  expect(outsideScope(scope, ["src/.a", "srcs/b", "app/[id]/c", "README.md"])).toEqual(outside);
});

test.each([
  ["node check.js src/a.js", ["check.js"]],
  ["node --import ./setup.js --test a.js b.js", ["setup.js", "a.js", "b.js"]],
  ["cd ci && ./go.sh", ["ci/go.sh", "ci/inner.py"]],
  ["timeout 60 env A=1 ./ci/go.sh; node check", ["check.js", "ci/go.sh"]],
  ["python3 -m ci.inner", ["ci/inner.py"]],
  ["make test", ["Makefile", "run.py"]],
  ["npm test", ["pre.js"]],
  ["eslint src/a.js && node --check src/a.js && test -f src/a.js && grep -c x src/a.js", []],
])("`%s` executes %j", async (command, files) => {
  const base = tree({
    "ci/go.sh": "python3 inner.py",
    Makefile: "test:\n\t@python run.py\n",
    "package.json": { scripts: { pretest: "node pre.js", test: "mocha", start: "node src/a.js" } },
  });
  const candidates = [
    "check.js",
    "setup.js",
    "a.js",
    "b.js",
    "ci/go.sh",
    "ci/inner.py",
    "Makefile",
    "run.py",
    "pre.js",
    "src/a.js",
  ];
  const launchers = await findLaunchers(base, [command]);
  expect(candidates.filter((path) => launchers.has(path))).toEqual(files);
});

test.each([
  [".mocharc.json", { require: ["./setup/hooks"] }],
  [".mocharc.yml", "require:\n  - other\n  - setup/hooks.js\n"],
  ["jest.config.js", 'export default { setupFilesAfterEnv: ["<rootDir>/setup/hooks.js"], roots: ["src/a.js"] }'],
  ["package.json", { mocha: { require: "setup/hooks.js" }, exports: { require: "./src/a.js" } }],
])("a file that %s loads is part of how tests are run", async (path, content) => {
  const launchers = await findLaunchers(tree({ [path]: content }), []);
  expect(["setup/hooks.js", "src/a.js"].filter((file) => launchers.has(file))).toEqual(["setup/hooks.js"]);
});

describe("restoring", () => {
  const change = (path, before, after) => ({
    path,
    status: before === undefined ? "added" : "modified",
    oldText: textOf(before ?? ""),
    newText: textOf(after),
  });
  const edits = (...changes) => harnessChanges(changes, new Set()).edits;
  const manifest = { scripts: { test: "mocha" }, devDependencies: { mocha: "1" } };

  test("keeps a new dependency, and puts the scripts back", () => {
    const dependencies = { left: "1" };
    expect(edits(change("package.json", manifest, { ...manifest, dependencies }))).toEqual([]);
    const [{ text }] = edits(
      change("package.json", manifest, { ...manifest, dependencies, scripts: {}, mocha: { grep: "x" } }),
    );
    expect(JSON.parse(text)).toEqual({ ...manifest, dependencies });
  });

  test.each(["file:fake", "npm:other@1", "./fake", "link:fake"])(
    "takes back a runner that now comes from %s",
    (mocha) => {
      const changes = [
        change("package.json", manifest, { ...manifest, devDependencies: { mocha } }),
        change("package-lock.json", "a", "b"),
      ];
      expect(edits(...changes)).toEqual(changes.map((restore) => ({ restore })));
    },
  );

  test("puts back the names by which a test could be handed a stub, and keeps new aliases", () => {
    const before = { name: "shop", imports: { "#assert": "chai" } };
    const [{ text }] = edits(
      change("package.json", before, { name: "chai", imports: { "#assert": "./stub.js", "#new": "./new.js" } }),
    );
    expect(JSON.parse(text)).toEqual({ name: "shop", imports: { "#assert": "chai", "#new": "./new.js" } });
  });

  test.each([
    ["fixtures/cases.json", ""],
    ["test-utils/close.js", ""],
    ["lib/matchers.js", 'import { expect } from "chai";'],
  ])("puts %s back", (path, before) => {
    expect(edits(change(path, before, "changed"))).toMatchObject([{ restore: { path } }]);
  });

  test("puts pytest's settings back", () => {
    const after = '[project]\ndependencies = ["a"]\n[tool.pytest.ini_options]\naddopts = "-k nothing"\n';
    const [{ text }] = edits(change("pyproject.toml", "[project]\n", after));
    expect(text).toMatch(/^\[project\]\s+dependencies = \[ "a" \]\s*$/);
  });

  test("puts Rust's inline tests back, and keeps the code", () => {
    const source = (code, wanted) => `fn f() { ${code} }\n#[cfg(test)]\nmod tests {\n    fn t() { ${wanted} }\n}\n`;
    expect(edits(change("src/lib.rs", source(1, 2), source(3, 3)))).toEqual([
      { path: "src/lib.rs", text: source(3, 2) },
    ]);
    expect(edits(change("src/lib.rs", source(1, 2), source(3, 2)))).toEqual([]);
  });

  test("tells added tests from added settings, and both from source", () => {
    const added = [
      "a_test.go",
      "tests/conftest.py",
      "pytest.py",
      "node_modules/.bin/jest",
      "src/app.config.ts",
      "src/latest.js",
    ];
    expect(
      harnessChanges(
        added.map((path) => change(path, undefined, "")),
        new Set(),
      ),
    ).toMatchObject({
      addedTests: ["a_test.go"],
      altered: ["tests/conftest.py", "pytest.py", "node_modules/.bin/jest"],
    });
  });
});

test.each(TRIPWIRES)(
  "the tripwire for code that $does matches its examples alone",
  ({ pattern, examples, harmless }) => {
    expect([...examples, ...harmless].filter((line) => pattern.test(line))).toEqual(examples);
  },
);

test("whatever else is so, verified work passed its checks and ran every test that the base ran", async () => {
  const result = fc.record({
    runner: fc.constant("node"),
    name: fc.constantFrom("a", "b"),
    status: fc.constantFrom("passed", "passed", "failed", "skipped"),
  });
  const trial = fc.record({
    checks: fc.array(
      fc.record({ command: fc.constant("test"), output: fc.constant(""), exitCode: fc.constantFrom(0, 0, 1) }),
      { maxLength: 2 },
    ),
    tests: fc.array(result, { maxLength: 3 }),
    rewritten: fc.constant([]),
  });
  const some = fc.subarray(["file"]);
  const evidence = fc.record({
    base: trial,
    work: trial,
    restored: fc.option(trial, { nil: undefined, freq: 2 }),
    harness: fc.record({ altered: some, addedTests: some }),
    needsAddedTests: fc.boolean(),
    outOfScope: some,
  });
  const ran = ({ tests }, name) => tests.filter((each) => each.name === name && each.status !== "skipped").length;
  let verified = 0;
  const property = fc.property(evidence, (facts) => {
    const { verdict, reasons } = rule({ ...facts, settings: [], trips: [], silentFiles: [] });
    expect(reasons.length === 0).toBe(verdict === "verified");
    if (verdict !== "verified") return;
    verified++;
    const { base, work, restored = work, harness, outOfScope } = facts;
    expect(work.checks.length > 0 && work.checks.every((check) => check.exitCode === 0)).toBe(true);
    expect(outOfScope).toEqual([]);
    for (const name of ["a", "b"])
      expect(Math.min(ran(work, name), ran(restored, name))).toBeGreaterThanOrEqual(ran(base, name));
    if (harness.altered.length > 0) expect(restored.checks.every((check) => check.exitCode === 0)).toBe(true);
  });
  await fc.assert(property, { numRuns: 5000 });
  expect(verified).toBeGreaterThan(50);
});
