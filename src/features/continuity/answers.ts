import type { Events } from "../../base/ledger/index.ts";
import { clip, contentText, listOf, oneLine } from "../../base/text/index.ts";
import { type Block, reachesModel, roleOf, type ToolCall } from "../../base/transcript/index.ts";
import { callsMade, type Node } from "./branch.ts";
import type { Witness } from "./witness.ts";

const MAX_FILES = 50;
const MAX_NESTED = 100;
const MAX_NESTED_LENGTH = 1000;

export const NO_RECORD =
  "OUTCOME_UNKNOWN: there is no record here of how this call ended. It may have run in full, in part or not at all.";

/** The calls of the last reply that have no result. */
export interface Unanswered {
  calls: ToolCall[];
  /** The entries at which the request for that reply can have been made. */
  leaves: Set<string>;
}

export type Answer = Events["call.recovered"] & { tool: string; content: Block[]; isError: boolean };

export function unansweredIn(branch: readonly Node[]): Unanswered | undefined {
  const speaks = (entry: Node): boolean =>
    reachesModel(entry.type) && !["toolResult", "system"].includes(roleOf(entry));
  const place = branch.findLastIndex(speaks);
  const reply = branch[place];
  const answered = new Set(branch.slice(place + 1).map(({ message }) => message?.toolCallId));
  const calls = reply ? callsMade(reply).filter(({ id }) => !answered.has(id)) : [];
  if (calls.length === 0) return undefined;
  const asked = branch.slice(0, place).findLastIndex(({ type }) => reachesModel(type));
  return { calls, leaves: new Set(branch.slice(Math.max(0, asked), place).map(({ id }) => id)) };
}

/** The true answer to a call. Without a witness Belay was not there, and then nothing is known. */
export async function answerFor({ id, name }: ToolCall, witness: Witness | undefined): Promise<Answer> {
  const answer = { call: id, tool: name };
  if (!witness) return { ...answer, outcome: "OUTCOME_UNKNOWN", content: text(NO_RECORD), isError: true };
  const { outcome, content, isError, checkpoint } = fateOf(id, witness);
  if (outcome !== "OUTCOME_UNKNOWN") return { ...answer, outcome, content, isError };

  const nested = nestedIn(id, witness.events).map((call) => ({ ...call, ...fateOf(call.call, witness) }));
  const checkpoints = new Set([checkpoint, ...nested.map((call) => call.checkpoint)].flatMap((each) => each ?? []));
  const files = checkpoints.size > 0 ? await witness.changedSince(checkpoints) : undefined;
  const lines = [contentText(content), describeChanges(files), ...describeNested(nested)];
  return { ...answer, outcome, files, content: text(lines.join("\n")), isError };
}

type Fate = Pick<Answer, "outcome" | "content" | "isError"> & { checkpoint?: string };

function fateOf(id: string, { events, result, isLive }: Witness): Fate {
  const own = events.filter(({ payload }) => payload.call === id);
  const started = own.find((event) => event.type === "call.started")?.payload;
  const finished = own.find((event) => event.type === "call.finished")?.payload;
  const refused = own.find((event) => event.type === "call.refused")?.payload;
  const checkpoint = started?.checkpoint;
  if (finished) {
    const lost = `This call ran to its end and ${finished.failed ? "failed" : "succeeded"}, but its output was not kept.`;
    const content = result(finished.resultDigest) ?? text(lost);
    return { outcome: "FINISHED", content, isError: finished.failed, checkpoint };
  }
  if (started || (isLive && !refused)) {
    const cause = isLive ? "another Pi has this call in hand" : "Pi stopped while this call ran";
    const words = `OUTCOME_UNKNOWN: ${cause}. It may have taken effect in full, in part or not at all. Look before you run it again.`;
    return { outcome: "OUTCOME_UNKNOWN", content: text(words), isError: true, checkpoint };
  }
  const cause = refused
    ? `this call was refused.\n${refused.reason}`
    : "Pi stopped before this call ran. It had no effect.";
  return { outcome: "NOT_STARTED", content: text(`NOT_STARTED: ${cause}`), isError: true };
}

/** The calls that this one made, and those that they made. */
function nestedIn(id: string, events: Witness["events"]): Events["call.judged"][] {
  const family = new Set([id]);
  return events.flatMap(({ type, payload }) => {
    if (type !== "call.judged" || !family.has(payload.parent ?? "")) return [];
    family.add(payload.call);
    return payload;
  });
}

function describeChanges(files: string[] | undefined): string {
  if (!files) return "There is no checkpoint to tell which files changed.";
  if (files.length === 0) return "No file has changed since its checkpoint.";
  return `Changed since its checkpoint: ${listOf(files, MAX_FILES)}`;
}

function describeNested(calls: (Events["call.judged"] & Fate)[]): string[] {
  if (calls.length === 0) return [];
  const lines = calls.slice(-MAX_NESTED).map(({ tool, summary, outcome, content, isError }) => {
    const ending = `${isError ? "failed" : "finished"}: ${JSON.stringify(clip(contentText(content), MAX_NESTED_LENGTH))}`;
    return `- ${tool} ${oneLine(summary)}: ${outcome === "FINISHED" ? ending : outcome}`;
  });
  return [
    calls.length > MAX_NESTED ? `The last of the ${calls.length} calls that it made:` : "Calls that it made:",
    ...lines,
  ];
}

function text(words: string): Block[] {
  return [{ type: "text", text: words }];
}

/** For the person. */
export function describeAnswer({ outcome, files }: Answer, { name, arguments: input }: ToolCall): string {
  const what = oneLine(`${name} ${input.command ?? input.path ?? ""}`, 80);
  const changed = files && `; ${files.length > 0 ? `changed: ${oneLine(listOf(files, 5), 300)}` : "no file changed"}`;
  return `${what}: ${outcome === "FINISHED" ? "had finished, and its result is restored" : outcome}${changed ?? ""}`;
}
