import { resolve } from "node:path";
import { eventName } from "../../base/ledger/index.ts";
import { expandHome } from "../../base/system/index.ts";
import {
  ancestryIn,
  callsOf,
  citeOf,
  type Entry,
  reachesModel,
  replacedBy,
  roleOf,
  type ToolCall,
} from "../../base/transcript/index.ts";
import type { Graph } from "./graph.ts";
import type { Recorded } from "./records.ts";

/** One tool call, with the nodes that the transcript and the ledger have for it. */
export interface CallRecord extends ToolCall {
  stream: string;
  time: number;
  /** Its `call.judged` event, or where Belay was not there, the reply that holds it. */
  node: string;
  /** The call that delegated the task. */
  via?: CallRecord;
  reply?: string;
  prompt?: string;
  result?: string;
  approval?: string;
  checkpoint?: string;
  /** Undefined if nothing says how it ended. */
  failed?: boolean;
  /** It never ran. */
  isRefused?: boolean;
  /** The absolute path that a write or an edit names. */
  path?: string;
}

/** Links the entries of one session file. Returns their calls, oldest first. */
export function linkEntries(graph: Graph, session: string, cwd: string, entries: Entry[]): CallRecord[] {
  const stream = `session:${session}`;
  const cites = new Map(entries.map((entry) => [entry.id, citeOf(session, entry)]));
  const prompts = new Map<string | null, string | undefined>();
  const latest = new Map<string | undefined, CallRecord>();
  const calls: CallRecord[] = [];
  const ancestry = ancestryIn(entries);
  for (const entry of entries) {
    const { id, parentId, time, data } = entry;
    const cite = citeOf(session, entry);
    const prompt = roleOf(data) === "user" ? cite : prompts.get(parentId);
    prompts.set(id, prompt);
    graph.link(cites.get(parentId ?? ""), cite, "parentId");
    if (prompt === cite) graph.link(stream, cite, "session");
    for (const field of ["fromId", "targetId"]) graph.link(cites.get(String(data[field])), cite, field);
    for (const call of callsOf(data)) {
      calls.push({ ...call, stream, time, node: cite, reply: cite, prompt, path: pathOf(call, cwd) });
      latest.set(call.id, calls.at(-1) as CallRecord);
      graph.link(prompt, cite, "prompt");
    }
    const answered = latest.get(data.message?.toolCallId);
    if (answered) Object.assign(answered, { result: cite, failed: data.message?.isError === true });
    graph.link(answered?.reply, cite, "toolCallId");
    for (const replaced of entry.type === "compaction" ? newlyReplaced(entry, ancestry(id)) : [])
      graph.link(citeOf(session, replaced), cite, "firstKeptEntryId");
  }
  return calls;
}

/** What a compaction took out of the context: the summary before it, and the entries that that one had left. */
function newlyReplaced(compaction: Entry, ancestry: Iterable<Entry>): Entry[] {
  const branch: Entry[] = [];
  let earlier: Entry | undefined;
  for (const entry of ancestry) {
    if (branch.push(entry) > 1 && entry.type === "compaction") earlier ??= entry;
    if (entry.id === earlier?.data.firstKeptEntryId) break;
  }
  branch.reverse();
  const replaced = ({ id, data }: Entry): Entry[] => replacedBy(branch, id, data.firstKeptEntryId);
  const fresh = replaced(compaction).slice(earlier ? replaced(earlier).length : 0);
  return [...(earlier ? [earlier] : []), ...fresh].filter(({ type }) => reachesModel(type));
}

function pathOf({ name, arguments: { path } }: ToolCall, cwd: string): string | undefined {
  const isChange = (name === "write" || name === "edit") && typeof path === "string";
  return isChange ? resolve(cwd, expandHome(path.replace(/^@/, ""))) : undefined;
}

/** Links a session's events to each other and to its calls. Calls that only the ledger has are added to `calls`. */
export function linkCalls(graph: Graph, events: Recorded[], calls: CallRecord[]): void {
  const written = Map.groupBy(calls, ({ id }) => id);
  const steps = new Map<unknown, { call: CallRecord; last: string }>();
  /** Calls that have been judged and have not ended, each with whether it waits for a person. */
  const open = new Map<CallRecord, boolean>();
  for (const event of events) {
    const { stream, time, type, payload } = event;
    const node = eventName(event);
    if (type === "call.judged" || (type === "call.refused" && !open.has(steps.get(payload.call)?.call as CallRecord))) {
      const parent = steps.get(payload.parent)?.call;
      // Some providers use an id again and again. A reply is saved before its calls are judged.
      const inReply = written.get(String(payload.call))?.findLast((each) => each.time <= time);
      const call = inReply ?? callOnlyIn(event, parent);
      if (!inReply) calls.push(call);
      graph.link(parent?.node ?? call.reply, node, parent ? "parent" : "call");
      graph.link(call.prompt ?? stream, node, call.prompt ? "prompt" : "session");
      call.node = node;
      steps.set(payload.call, { call, last: node });
      open.set(call, payload.verdict !== "allow");
    }
    const step = steps.get(type === "approval.answered" ? (payload.call ?? onlyAsker(open)?.id) : payload.call);
    if (!step || (type.startsWith("delegate.") && payload.child === stream)) continue;
    const { call } = step;
    graph.link(step.last, node, "call");
    step.last = node;
    if (type === "approval.answered") call.approval = node;
    if (type === "call.started") call.checkpoint = payload.checkpoint as string | undefined;
    if (type === "call.started" || type === "approval.answered") open.set(call, false);
    if (type === "call.finished" || type === "call.refused" || type === "call.recovered") {
      if (type !== "call.recovered") call.failed = payload.failed !== false;
      call.isRefused = type === "call.refused";
      graph.link(node, call.result, "call");
      open.delete(call);
    }
  }
}

/** A nested call, or one of a session with no file. */
function callOnlyIn(event: Recorded, parent: CallRecord | undefined): CallRecord {
  const { call, tool, summary } = event.payload;
  const [id, name] = [String(call), String(tool)];
  const path = name === "write" || name === "edit" ? String(summary) : undefined;
  const input = path ? { path } : { command: summary };
  return { id, name, arguments: input, stream: event.stream, time: event.time, node: "", prompt: parent?.prompt, path };
}

/** An answer that names no call is given to one only if no other can have asked. */
function onlyAsker(open: Map<CallRecord, boolean>): CallRecord | undefined {
  const waiting = [...open.keys()].filter((call) => open.get(call));
  const askers = waiting.length > 0 ? waiting : [...open.keys()];
  return askers.length === 1 ? askers[0] : undefined;
}
