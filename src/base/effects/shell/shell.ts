import type { SyntaxNode } from "unbash";
import type { Step } from "../effect.ts";
import type { Output } from "../text.ts";
import type { View } from "../view.ts";
import type { Outcome, State } from "./state.ts";
import type { Scope } from "./words.ts";

/** A command's standard input, and the list that takes what it prints. */
export interface Streams {
  input: Output;
  printed: Output[];
  /** What it prints goes straight to the model. */
  isShown?: boolean;
  /** More commands follow, so the call may succeed though this one fails. */
  isFollowed?: boolean;
}

/** The walker, as the commands that it meets see it. */
export interface Shell {
  readonly view: View;
  readonly steps: Step[];
  /** The functions that are being followed, to notice one that calls itself. */
  readonly calling: { name: string; forks: number }[];
  /** How many pipelines and background jobs enclose the current command. */
  readonly forks: number;
  script(source: string, state: State, streams: Streams): Outcome;
  walk(node: SyntaxNode, states: State[], streams: Streams): Outcome;
  /** Counts one more level against the limit on depth. */
  nested<T>(follow: () => T): T;
  scope(state: State, streams: Streams): Scope;
  /**
   * Follows `body` for some items. Where they are many or costly to list, it first tries one unknown item, and lists
   * them only if that leaves a change unresolved.
   */
  forItems(list: (thorough: boolean) => string[], body: (items: string[]) => void): void;
}
