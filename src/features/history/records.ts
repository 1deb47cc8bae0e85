import { projectStream } from "../../base/ledger/index.ts";
import type { History } from "./history.ts";

/** An event of any type, this host's or another's. A stream of another host is named `@HOST/STREAM`. */
export interface Recorded {
  stream: string;
  seq: number;
  time: number;
  type: string;
  payload: Record<string, unknown>;
}

/** The `@HOST/` of another host's stream, and nothing for this host's. */
export function hostOf(stream: string): string {
  return stream.match(/^@[^/]*\//)?.[0] ?? "";
}

export function eventsOf({ ledger, imported }: History, stream: string, type?: string): Recorded[] {
  if (hostOf(stream)) return imported.events(stream).filter((event) => !type || event.type === type);
  return ledger.events(stream, { types: type ? [type as never] : undefined }) as unknown as Recorded[];
}

/** The streams of all hosts whose names, without the host, start with `prefix`. */
export function streamsNamed({ ledger, imported }: History, prefix: string): string[] {
  return [...ledger.streams(prefix), ...imported.streams(prefix)];
}

/** The project that a stream records work in, or "" if its events do not say. */
function projectOfStream(history: History, stream: string): string {
  const first = (type: string): Recorded["payload"] | undefined => eventsOf(history, stream, type)[0]?.payload;
  if (hostOf(stream)) return "";
  const { project } = history.scope;
  if (project && stream.endsWith(projectStream("", project))) return project;
  const started = first("session.started");
  const attempt = (started ?? first("card.claimed"))?.attempt;
  if (attempt) return projectOfStream(history, `attempt:${attempt}`);
  const folder = started?.cwd ?? (first("envelope.issued") ?? first("journey.started"))?.repository;
  return history.projectOf(String(folder ?? ""));
}

export function isInScope(history: History, stream: string): boolean {
  return history.scope.project === undefined || projectOfStream(history, stream) === history.scope.project;
}

/** The streams in scope, each with its project. */
export function streamsIn(history: History, prefix = ""): [stream: string, project: string][] {
  return streamsNamed(history, prefix)
    .map((stream): [string, string] => [stream, projectOfStream(history, stream)])
    .filter(([, project]) => project === (history.scope.project ?? project));
}
