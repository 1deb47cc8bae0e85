import { zoneOf } from "../../places/index.ts";
import { readText } from "../../system/index.ts";
import { SHOWN } from "../text.ts";
import { entryAt } from "../view.ts";
import type { Command } from "./command.ts";
import { discardFiles, earlier, shift } from "./git-shifts.ts";
import type { Options } from "./options.ts";

// A diff that is applied backwards, or an archive that is unpacked in place, drops edits just as `git restore` does.

const MAX_PATCH_BYTES = 20 * SHOWN.bytes;

/** Notes what `git diff` or `git show` prints. */
export function printsDiff(git: Command, name: string, own: Options): void {
  if (own.has("--stat --name-only --name-status --quiet")) return;
  const isPath = (word: string): boolean => git.exists(word) || /[*?[]|^:/.test(word);
  const count = own.separator ?? own.operands.filter((word) => !isPath(word)).length;
  const commits = own.operands.slice(0, count);
  if (name === "show" || commits.length > 1 || commits[0]?.includes("..")) shift(git, "diff-commits");
  else shift(git, own.has("-R") ? "diff-reversed" : "diff", own.operands.slice(count));
}

/** For `git apply` and `patch`. With no `files`, the patch comes from standard input. */
export function appliesPatch(command: Command, isReversed: boolean, files: string[]): void {
  const { places } = command.shell.view;
  const paths = files.map((file) => command.locate(file) ?? "");
  const isScratch = (path: string): boolean => zoneOf(places, path || "/") === "temporary";
  const diff = earlier(command, "diff", "diff-reversed", "diff-commits").at(-1);
  // A patch that lies in the workspace keeps what it takes away.
  if (paths.length > 0 && paths.every((path) => !isScratch(path) && entryAt(path)?.isFile())) return;
  if (diff) {
    if (diff.did === (isReversed ? "diff" : "diff-reversed"))
      discardFiles(command.within(diff.cwd), "changes", diff.names);
  } else if (isReversed && (paths.some(isScratch) || (paths.length === 0 && command.program === "git"))) {
    discardFiles(command.within(places.workspace), "edits", paths.flatMap(namesIn));
  }
}

function namesIn(patch: string): string[] {
  const stats = entryAt(patch);
  const text = stats?.isFile() && stats.size <= MAX_PATCH_BYTES ? (readText(patch) ?? "") : "";
  return [...text.matchAll(/^\+\+\+ b\/([^\t\n]+)/gm)].map(([, name]) => name as string);
}

/** For a program that unpacks an archive into the folder that `command` works in. */
export function unpacks(command: Command): void {
  for (const { cwd, names } of earlier(command, "archive"))
    if (cwd === command.locate(".")) discardFiles(command, "changes", names.length > 0 ? names : ["."]);
}
