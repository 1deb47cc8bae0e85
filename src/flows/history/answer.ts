import { formatTime, oneLine } from "../../base/text/index.ts";
import type { AttemptRecord, CallRecord, Edge, GraphNode, Story } from "../../features/history/index.ts";
import type { Commit } from "./commits.ts";

const MAX_LEADS = 5;

const EVIDENCE = {
  checkpoint: "the file before and after the call",
  arguments: "the call's arguments",
  commit: "the commit's id",
  trailer: "the commit's message, which anyone can write",
  crash: "not certain: the file changed between the start of a call that a crash cut short and the resume",
};

/** One change, as it was found. */
export interface Finding {
  evidence: keyof typeof EVIDENCE;
  time: number;
  /** Calls that ran at once share a checkpoint, and a worker may edit a file several times. */
  calls: CallRecord[];
  /** Where no call is shown to have made the change: those that name the file. */
  leads?: CallRecord[];
  prompt?: string;
  checkpoint?: { id: string; label: string; isUndo: boolean };
  commit?: Commit;
  attempt?: AttemptRecord;
}

interface Change extends Pick<Finding, "evidence"> {
  time: string;
  calls: GraphNode[];
  leads: GraphNode[];
  prompts: GraphNode[];
  approvals: GraphNode[];
  card: GraphNode | null;
  attempt: GraphNode | null;
  receipt: GraphNode | null;
  decisions: GraphNode[];
  checkpoint: Finding["checkpoint"] | null;
  commit: Pick<Commit, "id" | "author" | "subject"> | null;
}

export interface Answer {
  path: string;
  line: number | null;
  text: string | null;
  total: number;
  /** Newest first. */
  changes: Change[];
  graph: { nodes: GraphNode[]; edges: Edge[] };
}

/** The fields by which a path in the graph may cross routine events. */
export const BRIDGES = ["call", "attempt", "session", "journey", "child", "prompt", "path"];

export function answerFrom(
  story: Story,
  root: string,
  subject: Omit<Answer, "changes" | "graph">,
  findings: Finding[],
  redact: (text: string) => string,
): Answer {
  const shown = new Set<string>();
  const nodes = (...ids: (string | undefined)[]): GraphNode[] =>
    [...new Set(ids)].flatMap((id) => {
      if (id) shown.add(id);
      return story.graph.nodes.get(id ?? "") ?? [];
    });
  const changes = findings.map(({ evidence, time, calls, leads = [], prompt, checkpoint, commit, attempt }): Change => {
    for (const { node } of calls) nodes(story.addFile(node, root, subject.path, evidence));
    const chain = calls.flatMap(withDelegations);
    for (const { node, stream } of chain) nodes(node, stream);
    if (attempt)
      nodes(
        attempt.commit,
        ...attempt.sessions,
        story.addFile(attempt.commit, attempt.repository, subject.path, "files"),
      );
    return {
      evidence,
      time: new Date(time).toISOString(),
      calls: nodes(...calls.map(({ node }) => node)),
      leads: nodes(...leads.slice(-MAX_LEADS).map(({ node }) => node)),
      prompts: calls.length > 0 ? nodes(...chain.map((call) => call.prompt)) : nodes(prompt),
      approvals: nodes(...chain.map(({ approval }) => approval), attempt?.approval),
      card: nodes(attempt?.card)[0] ?? null,
      attempt: nodes(attempt?.node)[0] ?? null,
      receipt: nodes(attempt?.receipt)[0] ?? null,
      decisions: nodes(...(attempt?.decisions ?? [])),
      checkpoint: checkpoint ?? null,
      commit: commit ? { id: commit.id, author: commit.author, subject: redact(commit.subject) } : null,
    };
  });
  return { ...subject, changes, graph: story.graph.part(({ id }) => shown.has(id), BRIDGES) };
}

/** A call, after the calls that delegated to it. */
function withDelegations(call: CallRecord): CallRecord[] {
  const chain = new Set([call]);
  for (const each of chain) chain.add(each.via ?? each);
  return [...chain].reverse();
}

/** Whether the record has an agent's work behind a change, and not only a commit. */
export function isRecorded({ calls, attempt, checkpoint }: Change): boolean {
  return calls.length > 0 || attempt !== null || checkpoint !== null;
}

export function formatAnswer({ path, line, text, total, changes }: Answer): string[] {
  const title = [oneLine(line ? `${path}:${line}` : path, 300), text && oneLine(text)].filter(Boolean).join("  ");
  const rest =
    total > changes.length ? ["", `The newest ${changes.length} of ${total} changes. Pass --limit for more.`] : [];
  const none = changes.length === 0 ? ["No recorded call or commit is behind it."] : [];
  return [title, ...none, ...changes.flatMap(formatChange), ...rest];
}

function formatChange(change: Change): string[] {
  const { evidence, time, calls, leads, prompts, approvals, card, attempt, receipt, checkpoint, commit } = change;
  const row = (name: string, words: string, cite = ""): string =>
    `  ${name.padEnd(9)} ${oneLine(words, 160)}${cite && `  [${oneLine(cite)}]`}`;
  const rows = (name: string, nodes: (GraphNode | null)[]): string[] =>
    nodes.flatMap((node) => (node ? row(name, node.label, node.id) : []));
  const isCrash = evidence === "crash";
  const proof = isRecorded(change) ? `shown by ${EVIDENCE[evidence]}` : "no recorded call is behind this commit";
  return [
    "",
    `${formatTime(time)}  ${isCrash ? EVIDENCE.crash : proof}`,
    ...rows("Call", calls),
    ...(attempt && calls.length === 0 ? [row("Call", "not known: no write or edit of the worker's shows it")] : []),
    ...rows(isCrash ? "Cut short" : "Names it", leads),
    ...rows("Prompt", prompts),
    ...(checkpoint && prompts.length === 0 ? [row(checkpoint.isUndo ? "Undo" : "Prompt", checkpoint.label)] : []),
    ...rows("Approval", approvals),
    ...rows("Card", [card]),
    ...rows("Attempt", [attempt]),
    ...rows("Receipt", [receipt]),
    ...rows("Decision", change.decisions),
    ...(commit ? [row("Commit", `${commit.id.slice(0, 10)} ${commit.subject} (${commit.author})`)] : []),
  ];
}
