import type { Output } from "./text.ts";

export interface Call {
  tool: string;
  input: Record<string, unknown>;
  cwd: string;
  annotations?: { readOnlyHint?: boolean; destructiveHint?: boolean; openWorldHint?: boolean };
}

/** Things that a program does which are not about one path or host. Each is also the name of a rule. */
export type Action =
  | "sudo"
  | "publish"
  | "deploy"
  | "upload"
  | "remote-change"
  | "destroy-data"
  | "system-change"
  | "credential"
  | "settings"
  | "skip-hooks"
  | "authority"
  | "keystrokes"
  | "force-push"
  | "format-disk"
  | "fork-bomb";

/** How much of a path is seen: its name, some of its text, all of its text, or the text of everything under it. */
export type Reading = "name" | "part" | "whole" | "tree";

/** `create` leaves what exists alone, `edit` builds on it, `replace` throws it away. The rest change only modes. */
export type Writing = "create" | "edit" | "replace" | "mode" | "tree-mode";

export interface Delete {
  kind: "delete";
  path: string;
  recursive?: boolean;
  forced?: boolean;
  /** Where it lives on, if this is a move. */
  movedTo?: string;
  /** The folder that is being emptied, as by `rm -r folder/*`. */
  empties?: string;
}

export interface Discard {
  kind: "discard";
  /**
   * `edits` go back to the index, `changes` back to a commit, and `commits` are those that a reset leaves behind.
   * `staged` is the work that went into a commit of the same call.
   */
  what: "edits" | "changes" | "staged" | "untracked" | "ignored" | "stash" | "branch" | "commits" | "history";
  cwd: string;
  /** Pathspecs, or names of stashes, branches or commits. None means all. */
  targets: string[];
  /** Patterns that `git clean` spares, or the commit that a branch is moved to. */
  spared?: string[];
  /** What the call has done to the index by then. */
  after?: Restaging[];
  /** Paths under which the call has surely committed the edits by then. */
  saved?: string[];
  /** The newest commit that a branch gives up, if it keeps those that follow. */
  tip?: string;
}

/** A change to the index at or under a path. `add` takes untracked files too, and `add-ignored` takes any. */
export interface Restaging {
  did: "add" | "add-tracked" | "add-ignored" | "unstage" | "untrack";
  path: string;
}

/** Something that a git command has done, which bears on what a later one would lose. */
export interface Shift {
  did:
    | Restaging["did"]
    | ("commit" | "commit-index" | "rewind" | "switch" | "rename" | "drop" | "stash" | "pop")
    | ("stage" | "merge" | "reset" | "detach" | "drop-stash")
    | ("diff" | "diff-reversed" | "diff-commits" | "archive");
  cwd: string;
  /** Pathspecs, branches or commits. For a stash, the kinds of discard that it makes harmless. */
  names: string[];
  /** The step that did it. With none, it is known to have succeeded. */
  step?: Step;
}

/** What a call would do. Paths are absolute, on the host, with links followed; a delete keeps its last link. */
export type Effect =
  /** With `lines`, it shows all of a file that has at most so many. */
  | { kind: "read"; path: string; how: Reading; lines?: number }
  /** `from` are the files that it is made from. With `isOutput`, a compiler or the like makes it. */
  | { kind: "write"; path: string; how: Writing; from?: string[]; isOutput?: boolean }
  | Delete
  | Discard
  | { kind: "network"; host: string }
  | { kind: "push"; cwd: string; args: string[] | undefined }
  | { kind: "action"; action: Action; what: string }
  | { kind: "unresolved"; attempt: "delete" | "replace" | "edit" | "read" | "run" | "reach"; text: string }
  | { kind: "unparsed"; why: string }
  /** With `restores`, it may bring back files from git, which then look new. */
  | { kind: "run"; program: string; restores?: boolean }
  /** Work goes into git's stash, or comes out of it for good. */
  | { kind: "stash"; pops: boolean }
  | { kind: "tool"; name: string; risk: "none" | "unknown" | "destructive" | "remote" };

export type PathEffect = Extract<Effect, { path: string }>;

/** One program that a call starts, one redirect, or one call of another tool. */
export interface Step {
  /** The program's bare name and its arguments. Empty for what is not a program. */
  argv: string[];
  /** The launchers that it runs under, each as its whole command: `npx prisma …` for `prisma …`. */
  launchers: string[][];
  /** Its standard input, as far as the command spells it out. For git, also a message from a file or a trailer. */
  input?: Output;
  /** Whether it is known to change nothing, known to change only what its effects say, or neither. */
  nature: "reads" | "changes" | "unknown";
  /** It deletes all through a tree, however few files match now. */
  sweeps?: boolean;
  effects: Effect[];
}

/** All the effects of some steps, in order. This is several times as fast as `flatMap`, and every call needs it. */
export function effectsOf(steps: readonly Step[]): Effect[] {
  const effects: Effect[] = [];
  for (const step of steps) for (const effect of step.effects) effects.push(effect);
  return effects;
}
