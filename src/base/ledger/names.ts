import { sha256 } from "../system/index.ts";

/** How an event is cited in text: `stream#seq`. */
export function eventName({ stream, seq }: { stream: string; seq: number }): string {
  return `${stream}#${seq}`;
}

/** The name of a stream that a project has one of, such as its `cards` or its `decisions`. */
export function projectStream(kind: string, project: string): string {
  return `${kind}:${sha256(project).slice(0, 16)}`;
}

/** The stream of the claims on a repository's cards. Its worktrees share the git folder, and so the stream. */
export function claimStream(commonFolder: string): string {
  return projectStream("board", commonFolder);
}

/** The stream of what a person decided about a checkout's results. */
export function decisionStream(root: string): string {
  return projectStream("decisions", root);
}
