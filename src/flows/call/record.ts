import type { Events, EventType } from "../../base/ledger/index.ts";
import type { Judgement } from "../../base/policy/index.ts";
import { digestOf, explain } from "../../base/system/index.ts";
import { clip } from "../../base/text/index.ts";
import { holdResult } from "../../features/continuity/index.ts";
import type { GitCall } from "./errands.ts";
import type { Session } from "./session.ts";
import { summarise } from "./summary.ts";

/** Pi's file holds the whole input, and the ledger its digest. */
const MAX_SUMMARY_LENGTH = 2000;

/** What the ledger is told about one call. */
export class CallRecord {
  readonly #session: Session;
  readonly #call: string;
  #unwritten: (() => void)[] = [];
  #startTime = 0;

  constructor(session: Session, id: string) {
    this.#session = session;
    this.#call = id;
  }

  /** Writes an event that nobody waits for with the next one, which saves a sync. */
  readonly later = (append: () => void): void => void this.#unwritten.push(append);

  judged(call: GitCall, parent: string | undefined, { verdict, rule, reason, lifted }: Judgement): void {
    const session = this.#session;
    const summary = clip(session.ledger.redact(summarise(call)), MAX_SUMMARY_LENGTH);
    const about = { call: this.#call, parent, tool: call.tool, summary, inputDigest: digestOf(call.input) };
    const append = (): void => session.record("call.judged", { ...about, verdict, rule, reason });
    if (verdict === "allow" && lifted.length === 0 && !call.commit) this.later(append);
    else append();
  }

  started({ readOnly }: Judgement, checkpoint: string | undefined): void {
    const append = (): void => this.#write("call.started", { call: this.#call, checkpoint });
    // No side effect may outlast the line of Pi's file that asked for it.
    if (readOnly) append();
    else this.#session.transcript.cite(append);
    this.#unwritten = [];
    this.#startTime = performance.now();
  }

  finished(result: unknown, failed: boolean): void {
    const session = this.#session;
    const ms = Math.round(performance.now() - this.#startTime);
    const { file } = session.transcript;
    if (file && (session.envelope || session.uses("continuity"))) holdResult(session.stream, file, result);
    this.#write("call.finished", { call: this.#call, failed, ms, resultDigest: digestOf(result) });
  }

  refused(tool: string, error: unknown): void {
    this.#write("call.refused", { call: this.#call, tool, reason: explain(error) });
  }

  #write<T extends EventType>(type: T, payload: Events[T]): void {
    this.#session.ledger.transaction(() => {
      for (const append of this.#unwritten) append();
      this.#session.record(type, payload);
    });
  }
}
