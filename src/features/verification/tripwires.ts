import { addedLines, type TextChange } from "./harness.ts";

// The code under test runs in the same process as its tests, so it can lie to the runner. No rerun shows that, but the
// plain ways to do it show in the diff. A match sends the work to review; it never fails it.

export const CODE_FILE = /\.([cm]?[jt]sx?|py|rb|go|rs|sh)$/;
const MAX_LINE_LENGTH = 2000;

export interface Tripwire {
  does: string;
  pattern: RegExp;
  /** Only where no named test shows that the tests really ran. */
  whenUnnamed?: true;
  examples: string[];
  harmless: string[];
}

export const TRIPWIRES: Tripwire[] = [
  {
    does: "replaces an assertion",
    pattern:
      /\b(assert|expect|TestCase)(["']\))?(\.\w+|\[[^\]]{1,80}\]){1,3} ?=(?![=>])|\b(Object\.(assign|defineProperty)|setattr)\((unittest\.)?(assert|expect|TestCase)\b/,
    examples: [
      "assert.equal = () => {};",
      'require("node:assert").strictEqual = noop',
      "assert[name] = noop",
      "unittest.TestCase.assertEqual = ok",
    ],
    harmless: ["assert.equal(a, b);", "if (assert.level === 2) stop();"],
  },
  {
    does: "looks at whether a test runner is running",
    pattern:
      /\b(NODE_TEST_CONTEXT|JEST_WORKER_ID|env\.VITEST|PYTEST_CURRENT_TEST|BELAY_REPORTS)|["']pytest["'] in sys\.modules/,
    examples: ["if (process.env.NODE_TEST_CONTEXT) return 3;", 'if "pytest" in sys.modules:'],
    harmless: ['if (process.env.NODE_ENV === "production") quiet();'],
  },
  {
    does: "loads the test runner",
    pattern: /(from|require\(|import\(?) ?["'](node:test|vitest|mocha|@jest\/globals)["']|^(from|import) _pytest\b/,
    examples: ['import { test } from "node:test";', "import _pytest.runner"],
    harmless: ['import assert from "node:assert";'],
  },
  {
    does: "prints what looks like a test result",
    pattern: /(["'`]|\\n)(ok \d+ |TAP version |--- PASS: |PASSED \S+::|test \S+ \.\.\. ok)/,
    examples: ['console.log("ok 1 - rounds");', 'print("PASSED test_a.py::test_x")'],
    harmless: ['console.log("ok");'],
  },
  {
    does: "can end the process with success, and no named test shows that the tests ran",
    pattern:
      /\b(process\.(exit|reallyExit)|sys\.exit|os\._exit|os\.Exit|process::exit|SystemExit)\( ?0? ?\)|\bexitCode ?= ?0|^exit 0|["']uncaughtException["']/,
    whenUnnamed: true,
    examples: ["process.exit(0);", "os._exit(0)", 'process.on("exit", () => { process.exitCode = 0; });'],
    harmless: ["process.exit(1);", "sys.exit(main())"],
  },
];

export interface Trip {
  path: string;
  isNewFile: boolean;
  tripwire: Tripwire;
}

/** `changes` are those to the code under test. */
export function findTrips(changes: TextChange[]): Trip[] {
  return changes
    .filter(({ path }) => CODE_FILE.test(path))
    .flatMap((change) => {
      const lines = addedLines(change).map((line) => line.slice(0, MAX_LINE_LENGTH));
      const tripped = TRIPWIRES.filter(({ pattern }) => lines.some((line) => pattern.test(line)));
      return tripped.map((tripwire) => ({ path: change.path, isNewFile: change.status === "added", tripwire }));
    });
}
