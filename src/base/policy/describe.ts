import { type Discard, type Effect, entryAt } from "../effects/index.ts";
import type { Places } from "../places/index.ts";
import { isInside } from "../system/index.ts";
import { oneLine } from "../text/index.ts";

const DISCARDS: Record<Discard["what"], string> = {
  edits: "uncommitted edits",
  changes: "uncommitted edits",
  staged: "work that it has just committed",
  untracked: "untracked files",
  ignored: "ignored files",
  stash: "stashed work",
  branch: "a branch",
  commits: "commits",
  history: "git's history",
};

/** A path as the person would write it. Names that are not paths stay as they are. */
export function shortPath({ workspace, temporary, home }: Places, path: string): string {
  if (path === workspace) return "the workspace";
  if (isInside(path, workspace)) return oneLine(path.slice(workspace.length + 1));
  if (isInside(path, temporary)) return oneLine(`/tmp${path.slice(temporary.length)}`);
  return oneLine(isInside(path, home) ? `~${path.slice(home.length)}` : path);
}

/** An effect as the words that follow "This would". */
export function describeEffect(places: Places, effect: Effect): string {
  switch (effect.kind) {
    case "read":
      return `read ${shortPath(places, effect.path)}`;
    case "write":
      return `${verbFor(effect)} ${shortPath(places, effect.path)}`;
    case "delete":
      return `${effect.movedTo ? "move" : "delete"} ${shortPath(places, effect.path)}`;
    case "discard":
      return `discard ${DISCARDS[effect.what]}`;
    case "network":
      return `reach ${oneLine(effect.host)}`;
    case "push":
      return `run \`${oneLine(["git push", ...(effect.args ?? ["…"])].join(" "))}\``;
    case "action":
      return `run \`${oneLine(effect.what)}\``;
    case "unresolved":
      return `${effect.attempt} something through \`${oneLine(effect.text)}\``;
    case "unparsed":
      return `run unjudged, as ${oneLine(effect.why)}`;
    case "stash":
      return "change git's stash";
    case "run":
      return `run \`${oneLine(effect.program)}\``;
    case "tool":
      return `call the tool ${oneLine(effect.name)}`;
  }
}

function verbFor({ how, path }: Effect & { kind: "write" }): string {
  if (how.endsWith("mode")) return "change the modes of";
  return how === "replace" && entryAt(path)?.isFile() ? "replace all of" : "write";
}

/** What an effect is aimed at, in a form that does not depend on how the call was worded. */
export function targetOf(effect: Effect): string {
  switch (effect.kind) {
    case "read":
    case "write":
    case "delete":
      return effect.path;
    case "discard":
      return [effect.what, effect.cwd, ...effect.targets].join(" ");
    case "network":
      return effect.host;
    case "push":
      return (effect.args ?? ["…"])
        .filter((arg) => !/^(-[uqv]+|--set-upstream|--quiet|--verbose)$/.test(arg))
        .join(" ");
    case "action":
      return effect.what;
    case "unresolved":
      return effect.text;
    case "unparsed":
      return effect.why;
    case "stash":
      return "stash";
    case "run":
      return effect.program;
    case "tool":
      return effect.name;
  }
}
