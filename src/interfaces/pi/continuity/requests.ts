import type {
  CompactionEntry,
  ExtensionContext,
  SessionBeforeCompactEvent,
  SessionBeforeTreeEvent,
  SessionEntry,
} from "@earendil-works/pi-coding-agent";
import type { Events } from "../../../base/ledger/index.ts";
import { roleOf } from "../../../base/transcript/index.ts";
import { type Node, RequestLog } from "../../../features/continuity/index.ts";
import type { Session } from "../../../flows/call/index.ts";
import { nodes } from "./conversation.ts";

export interface Reply {
  stopReason: string;
  usage?: CompactionEntry["usage"];
  errorMessage?: string;
}

/** Records each request before it is sent, and how it ended. */
export class Requests {
  readonly #session: Session;
  readonly #keepsBodies: boolean;
  #log: RequestLog | undefined;
  /** The entry that the last request followed. */
  #leaf: string | null = null;
  #isTurnDue = false;

  constructor(session: Session, keepsBodies: boolean) {
    this.#session = session;
    this.#keepsBodies = keepsBodies;
  }

  /** Pi has built a new context. With none, it only sends the last again, as when it keeps the prompt cache warm. */
  expectTurn(): void {
    this.#isTurnDue = true;
  }

  turn(ctx: ExtensionContext, payload: unknown): void {
    const { ledger, stream } = this.#session;
    if (!this.#isTurnDue && this.#leaf !== null) return void this.#record(ctx, "repeat", this.#log, payload, []);
    this.#isTurnDue = false;
    let added = this.#log && this.#added(ctx);
    if (!added && this.#keepsBodies) {
      added = nodes(ctx.sessionManager.buildContextEntries());
      this.#log = new RequestLog(ledger, stream, this.#log ? undefined : added);
    }
    this.#record(ctx, "turn", this.#log, payload, added ?? []);
    this.#leaf = ctx.sessionManager.getLeafId();
    this.#session.prepareUndo();
  }

  /** Pi shows no extension the request that it makes from these. */
  compaction(ctx: ExtensionContext, { preparation, customInstructions }: SessionBeforeCompactEvent): void {
    const { previousSummary, messagesToSummarize, turnPrefixMessages } = preparation;
    const messages = [...messagesToSummarize, ...turnPrefixMessages].map((message) => {
      const { role, content, summary, command, output } = Object(message);
      return { role, content, summary, command, output };
    });
    const body = { instructions: customInstructions, previousSummary, messages };
    this.#record(ctx, "compaction", this.#apart(), body, nodes(ctx.sessionManager.buildContextEntries()));
  }

  summary(
    ctx: ExtensionContext,
    { entriesToSummarize, customInstructions }: SessionBeforeTreeEvent["preparation"],
  ): void {
    const body = { instructions: customInstructions, entries: entriesToSummarize };
    this.#record(ctx, "summary", this.#apart(), body, nodes(entriesToSummarize));
  }

  async reply(ctx: ExtensionContext, { stopReason, usage, errorMessage }: Reply): Promise<void> {
    // A provider may quote the key that it refuses, and a key need not look like one.
    const provider = stopReason === "error" ? ctx.model?.provider : undefined;
    const key = provider && (await ctx.modelRegistry.getApiKeyForProvider(provider));
    this.#session.record("request.finished", {
      stopReason,
      tokens: usage?.totalTokens ?? 0,
      costUsd: usage?.cost.total ?? 0,
      error: key && key.length >= 8 ? errorMessage?.replaceAll(key, "[redacted]") : errorMessage,
    });
  }

  #apart(): RequestLog | undefined {
    return this.#keepsBodies ? new RequestLog(this.#session.ledger, this.#session.stream) : undefined;
  }

  #record(
    ctx: ExtensionContext,
    purpose: Events["request.started"]["purpose"],
    log: RequestLog | undefined,
    payload: unknown,
    added: Node[],
  ): void {
    const { transcript } = this.#session;
    const request = { purpose, model: `${ctx.model?.provider}/${ctx.model?.id}`, leaf: ctx.sessionManager.getLeafId() };
    // What is cited is not copied. So of a session that is not saved, the ledger keeps only the prompt and the tools.
    const cited = transcript.file ? added : added.filter((entry) => roleOf(entry) !== "system");
    if (log) log.record(request, payload, cited, transcript.cite);
    else transcript.cite(() => this.#session.record("request.started", request));
  }

  /** The entries since the last request. Undefined after a compaction or a move in the tree. */
  #added({ sessionManager }: ExtensionContext): Node[] | undefined {
    const added: SessionEntry[] = [];
    for (let id = sessionManager.getLeafId(); id !== this.#leaf; ) {
      const entry = id === null ? undefined : sessionManager.getEntry(id);
      if (!entry || entry.type === "compaction") return undefined;
      added.push(entry);
      id = entry.parentId;
    }
    return nodes(added);
  }
}
