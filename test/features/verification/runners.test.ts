// Each runner that Belay knows, for real. Those that this machine lacks are skipped.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findProgram, run } from "../../../src/base/system/index.ts";
import { runTrial } from "../../../src/features/verification/trial.ts";
import { CHECKOUT, useMachine, writeFiles } from "../../support/index.ts";

const SUITE = `describe("cart", () => {
  it("adds", () => {});
  it("rounds", () => { throw new Error("no"); });
  it.skip("later", () => {});
});`;
const NODE_SUITE = { "a.test.mjs": `import { describe, it } from "node:test";\n${SUITE}` };
const expected = (prefix) => [`passed ${prefix}adds`, `failed ${prefix}rounds`, `skipped ${prefix}later`];

const CASES = [
  ["node --test", NODE_SUITE, expected("a.test.mjs > cart > ")],
  ["node --test --test-reporter=dot", NODE_SUITE, expected("a.test.mjs > cart > ")],
  [
    "node --test --test-reporter=junit --test-reporter-destination=out.xml",
    NODE_SUITE,
    expected("a.test.mjs > cart > "),
  ],
  ["node --test-reporter=tap a.test.mjs", NODE_SUITE, [...expected(""), "failed cart"]],
  ["node --test-reporter=spec a.test.mjs", NODE_SUITE, [...expected(""), "failed cart"]],
  ["node_modules/.bin/mocha -R dot a.js", { "a.js": SUITE }, expected("a.js > cart ")],
  ["node_modules/.bin/mocha --no-warnings a.js", { "a.js": SUITE }, expected("a.js > cart ")],
  ["env NODE_OPTIONS=--no-warnings node_modules/.bin/mocha a.js", { "a.js": SUITE }, expected("a.js > cart ")],
  [
    "npm test",
    {
      "a.js": SUITE,
      "package.json": { scripts: { test: "A=1 NODE_OPTIONS='--no-warnings --trace-exit' mocha a.js" } },
    },
    expected("a.js > cart "),
  ],
  ["node_modules/.bin/vitest run --globals --no-cache", { "a.test.js": SUITE }, expected("a.test.js > cart > ")],
  [
    "pytest -q",
    {
      "test_a.py":
        'import pytest\n@pytest.mark.parametrize("n", ["a - b"])\ndef test_adds(n): pass\ndef test_rounds(): assert [1] == [2]\n',
    },
    ["failed test_a.py::test_rounds", "passed test_a.py::test_adds[a - b]"],
  ],
  [
    "python3 -m unittest -v",
    {
      "test_a.py":
        "import unittest\nclass A(unittest.TestCase):\n  def test_adds(self): pass\n  def test_rounds(self): self.fail()\n",
    },
    ["passed test_a.A.test_adds", "failed test_a.A.test_rounds"],
  ],
  [
    "python3 -m unittest",
    {
      "test_a.py":
        "import unittest\nclass A(unittest.TestCase):\n  def test_a(self): self.skipTest('')\n  def test_b(self): self.fail()\n",
    },
    ["skipped (not named)", "failed (not named)"],
  ],
  [
    "go test -vet=off ./...",
    {
      "go.mod": "module a\n",
      "a_test.go":
        'package a\nimport "testing"\nfunc TestAdds(t *testing.T) {}\nfunc TestRounds(t *testing.T) { t.Fail() }\n',
    },
    ["passed TestAdds", "failed TestRounds"],
  ],
  [
    "cargo test --offline -- --test-threads=1",
    {
      "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n',
      "src/lib.rs": "#[test] fn adds() {}\n#[test] #[ignore] fn later() {}\n#[test] fn rounds() { panic!() }\n",
    },
    ["passed adds", "skipped later", "failed rounds"],
  ],
];

test.for(CASES)("%s names its tests", async ([check, files, results], { skip }) => {
  const [program] = check.split(" ");
  skip(!program.includes("/") && !findProgram(program), `${program} is not installed`);
  const rustup = process.env.RUSTUP_HOME ?? join(process.env.HOME, ".rustup");
  const { project, root } = useMachine();
  writeFiles(project, files);
  symlinkSync(join(CHECKOUT, "node_modules"), join(project, "node_modules"));
  const checkout = {
    folder: project,
    temporary: root,
    silenceMs: 100_000,
    run: (command) => run({ ...command, env: { ...command.env, RUSTUP_HOME: rustup } }),
    blocked: () => undefined,
    setupCache: { restore: async () => 0, save: async () => {} },
    observer: { starting() {}, finished() {} },
  };
  const trial = await runTrial(checkout, { setup: [], checks: [check] }, []);
  expect(trial.checks[0].exitCode).not.toBe(0);
  expect(trial.tests.map(({ status, name }) => `${status} ${name}`).sort(), trial.checks[0].output).toEqual(
    results.toSorted(),
  );
});
