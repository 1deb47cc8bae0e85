import { readFileSync } from "node:fs";

/** The commands of cases.txt, each with its rule. */
export const CASES = readFileSync(new URL("cases.txt", import.meta.url), "utf8")
  .split("\n## ")
  .slice(1)
  .flatMap((section) => {
    const [rule, ...lines] = section.trim().split("\n");
    return lines.map((line) => [line.replaceAll("⏎", "\n"), rule]);
  });
