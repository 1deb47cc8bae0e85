import { sha256 } from "../system/index.ts";

/** How an event is cited in text: `stream#seq`. */
export function eventName({ stream, seq }: { stream: string; seq: number }): string {
  return `${stream}#${seq}`;
}

/** The name of a stream that a project has one of, such as its `cards` or its `decisions`. */
export function projectStream(kind: string, project: string): string {
  return `${kind}:${sha256(project).slice(0, 16)}`;
}
