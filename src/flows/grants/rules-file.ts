import { applyEdits, type JSONPath, modify } from "jsonc-parser";
import { parseSettings, type Rule, userConfigFile, userSchema } from "../../base/config/index.ts";
import { digestOf, readText, realPath, writeDurably } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";

/** The user's config as they wrote it, comments and all. */
export function readConfig(): string {
  return readText(userConfigFile()) ?? "{}\n";
}

/** People keep such files in a repository of their own, so a link to one stays a link. */
export function writeConfig(text: string): void {
  writeDurably(realPath(userConfigFile()), text);
}

export function rulesIn(text: string): Rule[] {
  return parseSettings(userConfigFile(), text, userSchema).rules;
}

export function withRules(text: string, rules: readonly Rule[]): string {
  return rules.reduce((edited, rule) => edit(edited, ["rules", -1], rule), text);
}

export function withoutRules(text: string, ids: readonly string[]): string {
  return rulesIn(text).reduceRight(
    (edited, rule, index) => (ids.includes(idOf(rule)) ? edit(edited, ["rules", index], undefined) : edited),
    text,
  );
}

function edit(text: string, path: JSONPath, value: unknown): string {
  const indent = text.match(/^[ \t]+(?=")/m)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length };
  return applyEdits(text, modify(text, path, value, { formattingOptions }));
}

/** Names what a rule does. It stays the same when the file is reordered or the reason reworded. */
export function idOf({ reason: _reason, examples: _examples, ...rule }: Rule): string {
  return digestOf(rule).slice(0, 8);
}

export function describeRule({ verdict, reason, command, matches, path, access, host, tool }: Rule): string {
  const targets = Object.entries({ command, matches, path, access, host, tool }).flatMap(([name, value]) =>
    value === undefined
      ? []
      : `${name} ${[value]
          .flat()
          .map((each) => JSON.stringify(each))
          .join(", ")}`,
  );
  return `${verdict.padEnd(5)} ${oneLine(targets.join(", "), Infinity)}: ${oneLine(reason, 200)}`;
}
