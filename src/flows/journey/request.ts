import type { Person } from "../../base/approval/index.ts";
import type { Mode, Policy } from "../../base/ledger/index.ts";
import type { Board } from "../../features/board/index.ts";
import type { Server } from "../../features/fleet/index.ts";
import type { Attempt, Attendant, Conductor, Order, Watcher } from "../attempt/index.ts";

/** The interface that a journey is started from. */
export interface Desk extends Watcher {
  /** Approves the journey. */
  person: Person | undefined;
  /** Someone who is really there. No flag makes one. */
  attendant: Attendant | undefined;
  /** There a model or any text can ask for a journey, so the person is always asked, and chooses the mode. */
  isInPi: boolean;
  /** Shows what a policy in force lets start unasked. */
  show(lines: string[]): void;
  showBoard(board: Board): Promise<unknown>;
  /** Throws unless the fleet can be used. */
  connect?(root: string, fleet: Fleet): Promise<Dispatcher>;
  /** Calls off the attempts on other hosts that no runner will pick up. */
  recall?(root: string): Promise<void>;
}

/** Other hosts, which run a journey's attempts. */
export interface Fleet {
  server: Server;
  /** The git remote that code travels through, and where it led when the person was asked. */
  remote: string;
  url: string;
  /** The keys of trusted workers, beside those in the config. */
  workers: string[];
}

export interface Dispatcher extends AsyncDisposable {
  /** Throws if no attempt on this base could be sent. */
  preflight(journey: string, base: string, watcher: Watcher): Promise<void>;
  /** Once the runner `isLeaving`, it throws, and leaves the attempt running for the next runner. */
  attempt(order: Order, conductor: Conductor, isLeaving: () => boolean): Promise<Attempt>;
  /** Whether an earlier runner left an attempt at this card running. */
  isOut(journey: string, card: string): boolean;
  /** Resolves when another card could go out at once, so that claims do not run ahead of envelopes. */
  hasRoom(): Promise<void>;
}

/** What a person can set of a policy. The config and the defaults give the rest. */
export interface PolicyWishes {
  /** Each as `ROLE` or `ROLE=MODEL`. */
  cast?: string[];
  model?: string;
  thinking?: string;
  placement?: string;
  concurrency?: number;
  maxRisk?: Policy["maxRisk"];
  profile?: Policy["profile"];
  hosts?: string[];
  maxTurns?: number;
  maxSilenceMs?: number;
  cardCostUsd?: number;
  cardTimeMs?: number;
  repairs?: number;
  replacements?: number;
  maxCostUsd?: number;
  maxTimeMs?: number;
  maxSteps?: number;
}

/** What to run. With no cards and no tasks, it is the board's ready cards, or the journey that was interrupted. */
export interface JourneyRequest {
  cards?: string[];
  tasks?: string[];
  /**
   * Runs `cards` again, also those that were plain tasks, with the settings of their last journey. The worker gets the
   * note. With `grant`, the dialog lists what their last attempts were refused, and a yes allows it for this journey.
   */
  retry?: { note?: string; grant?: boolean };
  /** The commit to start from, instead of HEAD. */
  base?: string;
  /** Its tasks and checks come from a dispatcher that the person set up, and a standing policy covers them. */
  isDispatched?: boolean;
  checks?: string[];
  setup?: string[];
  scope?: string[];
  policy?: PolicyWishes;
  fleet?: Fleet;
  mode?: Mode;
  /** Waits for the person after each card. */
  step?: boolean;
  detach?: boolean;
  /** The person's command for when the journey ends. */
  onEnd?: string;
}
