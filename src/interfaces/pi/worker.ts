import { existsSync, readFileSync } from "node:fs";
import type { ExtensionContext, ToolCallEvent, ToolExecutionEndEvent } from "@earendil-works/pi-coding-agent";
import { resolveCall } from "../../base/effects/index.ts";
import { attemptStream, checkEnvelope, journeyStream, pauseQueue, retryAfterMs } from "../../base/envelope/index.ts";
import type { Envelope, Grantable } from "../../base/ledger/index.ts";
import { BelayError, explain, sha256 } from "../../base/system/index.ts";
import { firstLine, isSameName, oneLine } from "../../base/text/index.ts";
import type { Session } from "../../flows/call/index.ts";
import { tell } from "./host.ts";

const CHANGES_NOTHING = ["read", "grep", "find", "ls", "ask_person", "tool_search"];
const REFUSED_HOSTS = /^Belay's sandbox refused to reach (.*?)\. /m;

/** What Belay does inside a worker, for its journey. */
export interface Duties {
  /** Throws to refuse the call. */
  beforeCall(event: ToolCallEvent, ctx: ExtensionContext): Promise<void>;
  afterCall(event: ToolExecutionEndEvent, ctx: ExtensionContext): Promise<void>;
  afterRefusal(response: { status: number; headers: Record<string, string> }): void;
}

export function createDuties(session: Session, envelope: Envelope): Duties {
  const { ledger } = session;
  const stream = attemptStream(envelope.attempt);
  const inputs = new Map<string, Record<string, unknown>>();
  let { board } = envelope;

  /** Loading the board's reader takes time, so that waits until the file has changed. */
  async function confirmCard(): Promise<void> {
    if (!board || (existsSync(board.file) && sha256(readFileSync(board.file)) === board.digest)) return;
    const { BoardWatch } = await import("../../flows/journey/index.ts");
    board = new BoardWatch(envelope.repository).confirm(envelope.card, envelope.cardDigest);
  }

  function owesGap(): boolean {
    const issued = ledger.last(stream, "envelope.issued")?.seq ?? 0;
    return envelope.isReplacement && (ledger.last(stream, "gap.stated")?.seq ?? 0) < issued;
  }

  function requireCast(role: string): void {
    if (role === "?" || envelope.cast.some((member) => isSameName(member, role))) return;
    ledger.append(journeyStream(envelope.journey), "role.refused", { card: envelope.card, role: oneLine(role) });
    throw new BelayError(
      `Belay refused this call: the role ${oneLine(role)} is not in this journey's cast.`,
      "Do that part yourself.",
    );
  }

  async function effectsWanted(tool: string, input: Record<string, unknown>, cwd: string): Promise<Grantable[]> {
    const { objections } = await (await session.guard()).judge(resolveCall(session.places, { tool, input, cwd }));
    if (!objections.every(({ verdict, grantable }) => verdict === "ask" && grantable)) return [];
    return objections.map(({ key, reason }) => ({ kind: "effect", key, description: reason }));
  }

  return {
    async beforeCall({ toolCallId, toolName, input }, ctx) {
      inputs.set(toolCallId, input);
      if (CHANGES_NOTHING.includes(toolName)) return;
      try {
        checkEnvelope(ledger, envelope);
        await confirmCard();
      } catch (error) {
        const cause = firstLine(explain(error));
        tell(ctx, `Belay stopped the worker. ${cause}`, "error");
        ctx.abort();
        throw new BelayError(`Belay refused this call. ${cause}`);
      }
      if (owesGap())
        throw new BelayError("Belay refused this call: first say what remains.", "Until then you can only read files.");
      if (toolName === "delegate" && envelope.cast) requireCast(String((input as { agent?: unknown }).agent));
    },

    async afterCall({ toolCallId: call, toolName, result, isError }, ctx) {
      const input = inputs.get(call);
      inputs.delete(call);
      const text: string = (result?.content ?? []).map((part: { text?: string }) => part.text ?? "").join("\n");
      const isRefused = isError && input && text.startsWith("Belay refused");
      const wanted = isRefused
        ? await effectsWanted(toolName, input, ctx.cwd)
        : toolName === "bash"
          ? hostsWanted(text)
          : [];
      if (wanted.length > 0) session.record("grant.wanted", { call, wanted });
    },

    afterRefusal({ status, headers }) {
      const ms = status === 429 || status >= 500 ? retryAfterMs(headers, Date.now()) : undefined;
      if (ms !== undefined) pauseQueue(ledger, envelope.journey, ms, `The provider answered ${status}.`);
    },
  };
}

/** A command can print these words too. That only puts a host before the person, who sees it and decides. */
function hostsWanted(output: string): Grantable[] {
  const hosts = output.match(REFUSED_HOSTS)?.[1]?.match(/[\w.-]+:\d+/g) ?? [];
  return hosts.map((key) => ({ kind: "host", key, description: `reaching ${key}` }));
}
