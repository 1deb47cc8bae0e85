import { basename, dirname, relative } from "node:path";
import { fromRaw, type RawPath, toRaw } from "../../base/disk/index.ts";
import { isInside } from "../../base/system/index.ts";
import { countOf, listOf, printable } from "../../base/text/index.ts";
import { type Item, kindOf, type Value } from "./changes.ts";
import { DOUBTS, type Step } from "./plan.ts";

/** One step of an undo, as a person reads it. */
export interface Line {
  action: "restore" | "revert" | "remove";
  kind: "file" | "mode" | "ref" | "staged" | "git";
  /** Relative to the workspace, for a path in it. */
  path: string;
  /** Why it needs a question, or why it failed. */
  note?: string;
}

export interface Place {
  workspace: string;
  git?: RawPath;
}

/** The path that a person would name to choose this item. For staged state, that is the file in the work tree. */
export function pathOf(item: Item, { workspace, git }: Place): RawPath {
  if (item.kind !== "staged") return item.path;
  if (item.git === git) return `${toRaw(workspace)}/${item.name}`;
  return basename(item.git) === ".git" ? `${dirname(item.git)}/${item.name}` : item.path;
}

export function nameOf(item: Item, place: Place): string {
  const own = item.git && place.git && isInside(place.git, item.git);
  if (item.kind === "ref" && own) return fromRaw(item.name);
  const path = fromRaw(pathOf(item, place));
  return isInside(path, place.workspace) ? relative(place.workspace, path) || "." : path;
}

/** Leaves out a folder that comes or goes with its contents, and counts git's objects and logs in one line. */
export function linesOf(steps: readonly Step[], place: Place, notes?: ReadonlyMap<Step, string>): Line[] {
  const parents = new Set(steps.map(({ item }) => dirname(item.path)));
  const lines: Line[] = [];
  const stores = new Map<RawPath, Line>();
  for (const step of steps) {
    const { item, target, current, doubt } = step;
    const note = notes?.get(step) ?? (doubt && DOUBTS[doubt]);
    const folder = kindOf(target ?? current) === "folder";
    const action = target === null ? "remove" : current === null ? "restore" : "revert";
    if (folder && action !== "revert" && parents.has(item.path)) continue;
    if (item.git && (item.kind === "object" || item.kind === "spare")) {
      const path = nameOf({ kind: "file", path: item.git }, place);
      stores.set(item.git, { action: "restore", kind: "git", path, note });
    } else {
      const kind = item.kind === "ref" || item.kind === "staged" ? item.kind : isModeOnly(step) ? "mode" : "file";
      lines.push({ action, kind, path: nameOf(item, place) + (folder ? "/" : ""), note });
    }
  }
  const rank = (line: Line): number => (line.kind === "staged" ? 2 : Number(isGits(line)));
  return [...lines, ...stores.values()].sort((a, b) => rank(a) - rank(b));
}

function isModeOnly({ target, current }: Step): boolean {
  const idOf = (value: Value | undefined): string | undefined =>
    typeof value === "object" && value?.kind === "file" ? value.id : undefined;
  return idOf(target) !== undefined && idOf(target) === idOf(current);
}

function isGits({ kind, path }: Line): boolean {
  return kind === "ref" || kind === "git" || path.startsWith(".git/");
}

const SUFFIXES = { file: "", mode: " (permissions only)", ref: "", staged: " (staged)", git: " (objects and logs)" };

export function formatLine({ action, kind, path, note }: Line): string {
  const suffix = path === ".git/HEAD" ? " (which branch is checked out)" : SUFFIXES[kind];
  return `  ${action.padEnd(7)} ${shownName(path)}${suffix}${note ? `: ${shownName(note)}` : ""}`;
}

/** Files and git's refs are cut short separately, so that no number of files hides the removal of a branch. */
export function formatLines(lines: readonly Line[], shown: number): string[] {
  return [lines.filter((line) => !isGits(line)), lines.filter(isGits)].flatMap((group) => {
    const rest = group.length > shown ? [`  and ${group.length - shown} more`] : [];
    return [...group.slice(0, shown).map(formatLine), ...rest];
  });
}

/** "a.ts, b.ts and 4 more", for a list of checkpoints. */
export function summaryOf(files: readonly string[], gitItems: number): string {
  const git = gitItems > 0 ? [countOf(gitItems, "git change")] : [];
  return [...(files.length > 0 ? [listOf(files.map(shownName))] : []), ...git].join("; ");
}

/** A name may hold a line feed, and must not pass for a further line. */
export function shownName(name: string): string {
  return printable(name).replaceAll("\n", "\\n");
}
