import { isAbsolute, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Finding, Review } from "./finding.ts";

/** SARIF 2.1.0. `root` is the folder that the findings' files are named from. */
export function toSarif(
  { findings, leads = [], skipped, notice }: Review & { leads?: Finding[] },
  tool: string,
  root: string,
): object {
  const artifact = (file: string): object =>
    isAbsolute(file)
      ? { uri: pathToFileURL(file).href }
      : { uri: file.toWellFormed().split("/").map(encodeURIComponent).join("/"), uriBaseId: "ROOT" };
  // SARIF has a kind for a result that a person must judge, which has no level.
  const results = [
    ...findings.map((each) => ({ ...each, kind: "fail" })),
    ...leads.map((each) => ({ ...each, kind: "review", level: "none" })),
  ];
  const rules = [...new Set(results.map(({ rule }) => rule))];
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [
      {
        tool: { driver: { name: tool, rules: rules.map((id) => ({ id })) } },
        originalUriBaseIds: { ROOT: { uri: pathToFileURL(`${resolve(root)}/`).href } },
        columnKind: "utf16CodeUnits",
        invocations: [
          {
            executionSuccessful: true,
            toolExecutionNotifications: skipped.map(({ file, reason }) => ({
              level: "note",
              message: { text: `${file}: ${reason}` },
            })),
          },
        ],
        results: results.map(({ rule, file, line, column, kind, level, message, ...properties }) => ({
          ruleId: rule,
          ruleIndex: rules.indexOf(rule),
          kind,
          level,
          message: { text: message },
          locations: [
            {
              physicalLocation: { artifactLocation: artifact(file), region: { startLine: line, startColumn: column } },
            },
          ],
          properties,
        })),
        properties: { advisory: true, notice },
      },
    ],
  };
}
