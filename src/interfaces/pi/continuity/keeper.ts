import { existsSync } from "node:fs";
import type { ContextEvent, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { withDelegates } from "../../../base/envelope/index.ts";
import type { Message } from "../../../base/transcript/index.ts";
import {
  applyPatch,
  claimWriter,
  describeFaults,
  inspectFile,
  lastCompaction,
  listConstraints,
  recoverHeadless,
  releaseResults,
  sweepResults,
  withCallsPaired,
  withConstraints,
} from "../../../features/continuity/index.ts";
import type { Session } from "../../../flows/call/index.ts";
import { answerCalls } from "../../../flows/continuity/index.ts";
import type { Belay } from "../belay.ts";
import { tell } from "../host.ts";
import { conversationOf, managerOf, nodes } from "./conversation.ts";
import { noteOf } from "./handover.ts";
import { type Reply, Requests } from "./requests.ts";
import { type Refusal, refuseWriter } from "./second-writer.ts";
import { endingOfSummary } from "./summary.ts";

/** The share of the model's context at which a handover note is written. */
const NEARLY_FULL = 0.8;

type Messages = ContextEvent["messages"];

/** Keeps one Pi session whole. With the feature off, it only records that requests were made. */
export class Keeper {
  readonly requests: Requests;
  isResumed = false;
  /** Set when another Pi is the session's writer. */
  refusal: Refusal | undefined;
  readonly #belay: Belay;
  readonly #session: Session;
  readonly #isOn: boolean;
  #release: (() => void) | undefined;
  #ending: { compacted: unknown; text: string } | undefined;
  #fullness: "room" | "full" | "noted" = "room";

  constructor(belay: Belay, session: Session) {
    this.#belay = belay;
    this.#session = session;
    this.#isOn = session.envelope !== undefined || session.uses("continuity");
    this.requests = new Requests(session, this.#isOn);
  }

  /** Becomes the session's one writer, mends its file and answers the calls that a crash left open. */
  async resume(ctx: ExtensionContext): Promise<void> {
    if (this.refusal) throw this.refusal.error;
    const { ledger, stream, transcript } = this.#session;
    const { file } = transcript;
    if (!this.isResumed && this.#isOn && file) {
      this.#release ??= claimWriter(file);
      const found =
        this.#release && existsSync(file)
          ? inspectFile(ledger, stream, file, nodes(ctx.sessionManager.getEntries()))
          : { faults: [], patch: [], isStale: false };
      if (!this.#release || found.isStale) {
        this.close();
        this.refusal = refuseWriter(this.#belay.pi, ctx, file);
        throw this.refusal.error;
      }
      const isContinued = !this.#session.parent && process.argv.some((word) => ["--continue", "-c"].includes(word));
      const passedOver = isContinued ? recoverHeadless(file, ctx.cwd) : [];
      if (found.faults.length > 0) this.#session.record("session.damaged", { file, faults: found.faults });
      if (found.patch.length > 0) {
        applyPatch(file, found.patch);
        managerOf(ctx).setSessionFile(file);
      }
      const damage = found.faults.length > 0 ? [describeFaults(file, found.faults)] : [];
      this.#report(ctx, [...passedOver, ...damage, ...(await this.#answerCalls(ctx))]);
    }
    this.isResumed = true;
  }

  /** The messages of a request, as the model should get them. */
  async shape(ctx: ExtensionContext, messages: Messages, isPromptFixed: boolean): Promise<Messages> {
    this.requests.expectTurn();
    if (!this.#isOn) return messages;
    await this.rest(ctx);
    const { ledger, envelope, workspace } = this.#session;
    const shaped = withCallsPaired(messages as unknown as Message[]);
    const summary = shaped.find(({ role }) => role === "compactionSummary");
    if (summary) {
      if (!this.#ending || this.#ending.compacted !== summary.timestamp)
        this.#ending = { compacted: summary.timestamp, text: await endingOfSummary(this.#session, ctx) };
      summary.summary += this.#ending.text;
    }
    const rules = envelope?.constraints.map((text) => ({ text, time: 0 })) ?? listConstraints(ledger, workspace);
    return withConstraints(shaped, rules, isPromptFixed) as unknown as Messages;
  }

  async replied(ctx: ExtensionContext, reply: Reply): Promise<void> {
    await this.requests.reply(ctx, reply);
    const tokens = reply.usage?.totalTokens;
    if (!tokens || !this.#isOn || this.#session.parent) return;
    if (tokens < NEARLY_FULL * (ctx.model?.contextWindow || Infinity)) this.#fullness = "room";
    else if (this.#fullness === "room") this.#fullness = "full";
  }

  async compacted(ctx: ExtensionContext): Promise<void> {
    // The entry in Pi's event is the first one with the same summary.
    const { usage } = lastCompaction(conversationOf(ctx).branch) as Pick<Reply, "usage">;
    await this.requests.reply(ctx, { stopReason: "stop", usage });
    if (!this.#isOn) return;
    this.#fullness = "room";
    await endingOfSummary(this.#session, ctx);
    if (!this.#session.parent) await noteOf(this.#session, ctx, "context");
    // The summary names this tool, and the prompt cache is lost now anyway.
    const { pi } = this.#belay;
    pi.setActiveTools([...new Set([...pi.getActiveTools(), "recall"])]);
  }

  /** Between turns, when Pi's file has every result. */
  async rest(ctx: ExtensionContext): Promise<void> {
    releaseResults(this.#session.stream);
    if (this.#fullness !== "full") return;
    this.#fullness = "noted";
    await noteOf(this.#session, ctx, "context");
    const advice = "`/handover new` goes on from it in a fresh session.";
    if (!this.#session.envelope)
      tell(ctx, `Belay: the context is nearly full, so a handover note was written. ${advice}`, "info");
  }

  close(): void {
    this.refusal?.lift();
    this.#release?.();
    this.#release = undefined;
  }

  async #answerCalls(ctx: ExtensionContext): Promise<string[]> {
    const { ledger, stream, transcript } = this.#session;
    // An extension can reload Belay while calls run.
    if (ctx.signal) return [];
    const answers = await answerCalls(ledger, stream, conversationOf(ctx));
    for (const { call, tool, outcome, files, content, isError } of answers) {
      const result = { role: "toolResult", toolCallId: call, toolName: tool, content, isError, timestamp: Date.now() };
      managerOf(ctx).appendMessage(result as Parameters<ReturnType<typeof managerOf>["appendMessage"]>[0]);
      transcript.cite(() => this.#session.record("call.recovered", { call, outcome, files }));
    }
    // What a delegate finished is in these answers too.
    for (const each of withDelegates(ledger, [stream])) releaseResults(each);
    sweepResults();
    const lines = answers.map(({ line }) => `- ${line}`);
    return lines.length > 0
      ? [["These calls were left without a result. None was run again.", ...lines].join("\n")]
      : [];
  }

  /** Into the conversation, where the person and the model both see it, and where it stays. */
  #report(ctx: ExtensionContext, parts: string[]): void {
    if (parts.length === 0) return;
    const content = `Belay made repairs on resume.\n\n${parts.join("\n\n")}`;
    this.#belay.pi.sendMessage({ customType: "belay-repair", content, display: true }, { triggerTurn: false });
    if (ctx.mode !== "tui") tell(ctx, content, "warning");
  }
}
