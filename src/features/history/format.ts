import { countOf, formatTime, oneLine, printable } from "../../base/text/index.ts";
import type { GraphNode, Linked } from "./graph.ts";
import type { Lineage, Relative } from "./lineage.ts";
import type { Results } from "./search.ts";
import type { Trace } from "./trace.ts";

const MAX_DAMAGE_SHOWN = 5;
const MAX_LINE_LENGTH = 500;

function line(...parts: unknown[]): string {
  return parts
    .filter(Boolean)
    .map((part) => oneLine(String(part), MAX_LINE_LENGTH))
    .join("  ");
}

/** `wide` adds each hit's project. */
export function formatHits({ hits }: Results, wide: boolean): string[] {
  return hits.flatMap(({ cite, time, role, tools, standing, project, snippet }) => [
    line(
      cite,
      formatTime(time),
      [role, ...tools].join(" "),
      standing !== "current" && `(${standing})`,
      wide && project,
    ),
    `  ${line(snippet)}`,
  ]);
}

/** "Matches 21 to 40 of 312" */
export function formatCount({ total, hits }: Results, offset = 0): string {
  if (hits.length === total) return total === 0 ? "No matches." : `${total} ${total === 1 ? "match" : "matches"}.`;
  if (hits.length === 0) return `The offset is past the last of ${total}.`;
  return `Matches ${offset + 1} to ${offset + hits.length} of ${total}, newest first.`;
}

export function formatDamage(damage: Results["damage"]): string[] {
  const files = [...Map.groupBy(damage, ({ file }) => file)];
  const lines = files.slice(0, MAX_DAMAGE_SHOWN).map(([file, [first, ...rest]]) => {
    const more = rest.length > 0 ? `, and ${countOf(rest.length, "more fault")}` : "";
    return line(`Damaged: ${file}:${first?.line}: ${first?.message}${more}. The rest was read.`);
  });
  return files.length > lines.length ? [...lines, `${files.length} files are damaged in all.`] : lines;
}

export function formatTrace(traced: Trace | Lineage): string[] {
  if ("self" in traced) return formatLineage(traced);
  const { id, kind, time, standing, text, before, after, causes, effects } = traced;
  const section = (title: string, nodes: (GraphNode | Linked)[]): string[] =>
    nodes.length === 0
      ? []
      : [
          "",
          title,
          ...nodes.map((node) => `  ${line(node.id, node.kind, "by" in node && `(by ${node.by})`, node.label)}`),
        ];
  return [
    line(id, formatTime(time), kind, `(${standing})`),
    ...printable(text.replaceAll("\r\n", "\n"))
      .split("\n")
      .map((each) => `│ ${each}`),
    ...section("Causes", causes),
    ...section("Effects", effects),
    ...section("Before", before),
    ...section("After", after),
  ];
}

function formatLineage({ self, ancestors, descendants, missing }: Lineage): string[] {
  const describe = ({ session, time, relation, attempt }: Relative, depth: number, mark = ""): string =>
    "  ".repeat(depth) + line(session, formatTime(time), relation, attempt && `of attempt:${attempt}`, mark);
  return [
    ...(missing ? [line(missing, "(gone, or in another project)")] : []),
    ...ancestors.toReversed().map((ancestor, depth) => describe(ancestor, depth)),
    describe(self, ancestors.length, "<- this one"),
    ...descendants.map((descendant) => describe(descendant, ancestors.length + descendant.depth)),
  ];
}
