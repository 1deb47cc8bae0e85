import type { ProcessMark } from "../../system/index.ts";

/** What the person approved, and what a named worker is held to before each prompt. */
export interface PaneTerms {
  role: string;
  model: string;
  /** With its links resolved. */
  repository: string;
}

/** What Belay, inside a named worker, says of it. */
export interface PaneSighting extends PaneTerms {
  state: "idle" | "working" | "blocked";
  pane: string;
  process: ProcessMark;
  session: string;
}

type PaneStep = "pane_created" | "tab_created" | "agent_started";

/** `text` is the report, or else says what went wrong. */
export interface PaneAnswer {
  status: "report" | "no-report" | "two-reports" | "cut-off" | "too-long" | "stopped" | "failed" | "not-sent";
  text: string;
}

/** Each named worker has a stream `pane:ID`, which is also the only channel to it. */
export interface PaneEvents {
  /** `workspace` is the coordinator's, and `process` the one that starts the worker. */
  "pane.requested": PaneTerms & { name: string; workspace: string; multiplexer: string; process: ProcessMark };
  "pane.opened": { done: PaneStep[]; pane?: string; problem?: string };
  "pane.seen": PaneSighting;
  "pane.prompted": { exchange: string; task: string; from: string };
  /** Written before the worker's model gets the prompt, so that it never gets it twice. */
  "pane.taken": { exchange: string };
  "pane.answered": PaneAnswer & { exchange: string };
}
