import { applyEdits, createScanner, type Edit, findNodeAtLocation, modify, type Node, parseTree } from "jsonc-parser";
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
  const indent = text.match(/^[ \t]+(?=")/m)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length };
  return rules.reduce((now, rule) => applyEdits(now, modify(now, ["rules", -1], rule, { formattingOptions })), text);
}

export function withoutRules(text: string, ids: readonly string[]): string {
  return rulesIn(text).reduceRight((now, rule, index) => (ids.includes(idOf(rule)) ? cut(now, index) : now), text);
}

/** Cuts a rule and one comma. The library's own removal would take the comments between two rules too. */
function cut(text: string, index: number): string {
  const tree = parseTree(text);
  const [previous, rule] = [index - 1, index].map((at) => tree && findNodeAtLocation(tree, ["rules", at]));
  if (!rule) return text;
  const scanner = createScanner(text, true);
  const commaAfter = ({ offset, length }: Node): Edit | undefined => {
    scanner.setPosition(offset + length);
    scanner.scan();
    const at = scanner.getTokenOffset();
    return text[at] === "," ? { offset: at, length: 1, content: "" } : undefined;
  };
  const comma = commaAfter(rule) ?? (previous && commaAfter(previous));
  const isLastOnLine = /^,?[ \t]*\r?\n/.test(text.slice(rule.offset + rule.length));
  const margin = (isLastOnLine && text.slice(0, rule.offset).match(/\r?\n[ \t]*$/)?.[0].length) || 0;
  const removal = { offset: rule.offset - margin, length: rule.length + margin, content: "" };
  return applyEdits(text, comma ? [removal, comma] : [removal]);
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
