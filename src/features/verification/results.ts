import { join } from "node:path";
import * as v from "valibot";
import { packageRoot } from "../../base/system/index.ts";

export interface TestResult {
  /** The runner and the name together tell one test from another. A name may occur more than once. */
  runner: string;
  name: string;
  status: "passed" | "failed" | "skipped";
  /** Not a test, but what stood in for its tests: a hook that failed, or a file that could not load or ended early. */
  wholeFile?: boolean;
  /** Known only from a count. */
  unnamed?: boolean;
}

export const REPORTER = join(packageRoot(), "dist/report.helper.cjs");

/** The variables that make the runners that Belay knows name their tests. Node's runners write into `reports`. */
export function reportingEnvironment(env: NodeJS.ProcessEnv, reports: string): NodeJS.ProcessEnv {
  const add = (name: string, option: string): NodeJS.ProcessEnv => ({ [name]: `${env[name] ?? ""} ${option}`.trim() });
  return {
    BELAY_REPORTS: reports,
    ...add("NODE_OPTIONS", `--require=${JSON.stringify(REPORTER)}`),
    ...add("PYTEST_ADDOPTS", "-rfEp"),
    ...add("GOFLAGS", "-v"),
  };
}

const helperLine = v.object({
  runner: v.string(),
  file: v.optional(v.string(), ""),
  names: v.array(v.string()),
  status: v.picklist(["passed", "failed", "skipped"]),
  wholeFile: v.boolean(),
});

/** What Jest and Vitest write. */
const jestReport = v.object({
  testResults: v.array(
    v.object({
      name: v.string(),
      assertionResults: v.array(
        v.object({ ancestorTitles: v.array(v.string()), title: v.string(), status: v.string() }),
      ),
    }),
  ),
});

/** Reads report files, given one JSON document a line. `folder` is the checkout, whose path differs from run to run. */
export function resultsInReports(reports: string, folder: string): TestResult[] {
  const nameOf = (...parts: string[]): string => parts.join(" > ").replaceAll(`${folder}/`, "");
  return reports.split("\n").flatMap((line): TestResult[] => {
    const document = parseJson(line);
    const own = v.safeParse(helperLine, document);
    if (own.success) {
      const { runner, file, names, status, wholeFile } = own.output;
      return [{ runner, name: nameOf(file, ...names), status, wholeFile }];
    }
    const jest = v.safeParse(jestReport, document);
    return (jest.success ? jest.output.testResults : []).flatMap((file) =>
      file.assertionResults.map(({ ancestorTitles, title, status }) => ({
        runner: "jest",
        name: nameOf(file.name, ...ancestorTitles, title),
        status: status === "passed" || status === "failed" ? status : "skipped",
      })),
    );
  });
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

interface OutputFormat {
  runner: string;
  /** Shows that this runner printed the output, so that other programs' lines are not taken for tests. */
  signature: RegExp;
  /** Has the groups `name` and `word`, and `skip` for a mark that the test did not count. */
  line: RegExp;
  passed: string;
  failed: string[];
  /** Node's runners print these too. Their reports are better evidence, and then the output is not read. */
  node?: true;
}

const OUTPUT_FORMATS: OutputFormat[] = [
  {
    runner: "pytest",
    signature: /short test summary info/,
    line: /^(?<word>PASSED|FAILED|ERROR) (?<name>\S+::[^\s[]+(\[.*?\](?= - |$))?)/gm,
    passed: "PASSED",
    failed: ["FAILED", "ERROR"],
  },
  {
    runner: "unittest",
    signature: /^Ran \d+ tests? in /m,
    line: /^\w+ \((?!unittest\.loader)(?<name>[\w.]+)\)(\n.*)? \.\.\. (?<word>ok|FAIL|ERROR|skipped)/gm,
    passed: "ok",
    failed: ["FAIL", "ERROR"],
  },
  {
    runner: "go",
    signature: /^=== RUN /m,
    line: /^ *--- (?<word>PASS|FAIL|SKIP): (?<name>\S+)/gm,
    passed: "PASS",
    failed: ["FAIL"],
  },
  {
    runner: "cargo",
    signature: /^running \d+ tests?$/m,
    line: /^test (?<name>.+?)( \(line \d+\))?( - [\w ]+)? \.\.\. (?<word>ok|FAILED|ignored)/gm,
    passed: "ok",
    failed: ["FAILED"],
  },
  {
    runner: "tap",
    signature: /^(TAP version \d+|1\.\.\d+)$/m,
    line: /^ *(?<word>ok|not ok) \d+ (- )?(?<name>[^\n#]*[^\s#])(?<skip> +# *(SKIP|TODO|skip|todo))?/gm,
    passed: "ok",
    failed: ["not ok"],
    node: true,
  },
  {
    runner: "node:test",
    signature: /^ℹ tests \d+$/m,
    line: /^ *(?<word>[✔✖﹣]) (?<name>.+) \([\d.]+ms\)(?<skip> # )?/gm,
    passed: "✔",
    failed: ["✖"],
    node: true,
  },
];

/** Reads the names of tests from what a check printed. */
export function resultsInOutput(output: string, folder: string, hasReports: boolean): TestResult[] {
  // Node lists each failure a second time at the end.
  const text = output.replaceAll(`${folder}/`, "").replaceAll("\r\n", "\n").split("\n✖ failing tests:")[0] ?? "";
  const named = OUTPUT_FORMATS.filter(({ signature, node }) => !(node && hasReports) && signature.test(text)).flatMap(
    ({ runner, line, passed, failed }) =>
      [...text.matchAll(line)].map(({ groups: { name = "", word = "", skip } = {} }): TestResult => {
        const status = skip ? "skipped" : word === passed ? "passed" : failed.includes(word) ? "failed" : "skipped";
        return { runner, name, status };
      }),
  );
  return named.some(({ runner }) => runner === "unittest") ? named : [...named, ...countedByUnittest(text)];
}

/** Without -v, unittest prints only how many tests ran. That still shows when some have gone. */
function countedByUnittest(text: string): TestResult[] {
  const [, total = "0", summary = ""] = text.match(/^Ran (\d{1,6}) tests? in .*\n+(.*)/m) ?? [];
  const count = (word: string): number => Number(summary.match(`[(,] ?${word}=(\\d+)`)?.[1] ?? 0);
  const [skipped, failed] = [count("skipped"), count("failures") + count("errors")];
  return Array.from({ length: Number(total) }, (_, index) => ({
    runner: "unittest",
    name: "(not named)",
    status: index < skipped ? "skipped" : index < skipped + failed ? "failed" : "passed",
    unnamed: true,
  }));
}

/** The results in `wanted` that have no match in `found`. Long numbers and ids in a name may differ from run to run. */
export function unmatched(wanted: TestResult[], found: TestResult[]): TestResult[] {
  const keyOf = ({ runner, name }: TestResult): string => `${runner} ${name.replace(/\b[0-9a-f]{8,}\b|\d{4,}/g, "#")}`;
  const remaining = Map.groupBy(found, keyOf);
  return wanted.filter((result) => remaining.get(keyOf(result))?.pop() === undefined);
}
