import { isEnvFile } from "../../base/places/index.ts";
import { printable } from "../../base/text/index.ts";
import type { Value } from "./changes.ts";
import type { Contents } from "./contents.ts";
import { formatLine, linesOf, type Place, shownName } from "./describe.ts";
import type { Step } from "./plan.ts";

const DIFF_TIMEOUT_MS = 1000;

/** What the steps would do, as a unified diff from the present to the restored state. */
export async function formatPatch(steps: readonly Step[], place: Place, contents: Contents): Promise<string> {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import("diff");
  const parts: string[] = [];
  const isText = ({ item }: Step): boolean => item.kind === "file" && !item.git;
  for (const step of steps.filter(isText)) {
    const [line] = linesOf([step], place);
    if (!line || line.path.endsWith("/")) continue;
    parts.push(formatLine(line).trim());
    const [from, to] = [step.current, step.target].map((value) => textOf(value, contents));
    const [fromMode, toMode] = [step.current, step.target].map(modeOf);
    if (fromMode && toMode && fromMode !== toMode) parts.push(`mode ${fromMode} -> ${toMode}`);
    if (isEnvFile(line.path)) parts.push("(may hold secrets: contents not shown)");
    else if (from === undefined || to === undefined) parts.push("(binary or large: contents not shown)");
    else if (from !== to) {
      const name = (side: string, value: Value | undefined): string =>
        value ? `${side}/${shownName(line.path)}` : "/dev/null";
      const options = { context: 3, timeout: DIFF_TIMEOUT_MS, headerOptions: FILE_HEADERS_ONLY };
      const patch = createTwoFilesPatch(
        name("a", step.current),
        name("b", step.target),
        from,
        to,
        undefined,
        undefined,
        options,
      );
      parts.push(printable(patch?.replaceAll("\r\n", "\n").replace(/\n$/, "") ?? "(too many differences to show)"));
    }
  }
  const rest = steps.filter((step) => !isText(step) || modeOf(step.target ?? step.current)?.startsWith("d"));
  return [...parts, ...linesOf(rest, place).map((line) => formatLine(line).trim())].join("\n");
}

function textOf(value: Value | undefined, contents: Contents): string | undefined {
  if (value === undefined || typeof value === "string") return value;
  if (value === null || value.kind === "folder") return "";
  if (value.kind === "link") return `link to ${value.target}\n`;
  const bytes = value.kind === "file" && contents.isSmall(value.id) ? contents.get(value.id) : undefined;
  return bytes?.includes(0) ? undefined : bytes?.toString();
}

function modeOf(value: Value | undefined): string | undefined {
  if (!value || typeof value === "string" || !("mode" in value)) return undefined;
  return (value.kind === "folder" ? "d" : "") + value.mode.toString(8);
}
