import { relative, resolve } from "node:path";
import { decisionStream, eventName, projectStream } from "../../base/ledger/index.ts";
import { receiptFile } from "../../base/receipt/index.ts";
import { isInside, readText } from "../../base/system/index.ts";
import { clip } from "../../base/text/index.ts";
import { citeOf, readTranscript, roleOf, type Transcript, textOf } from "../../base/transcript/index.ts";
import { Graph } from "./graph.ts";
import type { History } from "./history.ts";
import { describeEvent, kindOfRole } from "./labels.ts";
import { eventsOf, hostOf, type Recorded, streamsNamed } from "./records.ts";
import { type CallRecord, linkCalls, linkEntries } from "./session-graph.ts";

const MAX_LABEL_LENGTH = 200;
/** Of a session's common events, a trace reads only so many on each side of its subject. */
const REACH = 10_000;
export const WITHHELD = "(kept from the model)";

/** One attempt, with the nodes behind it. */
export interface AttemptRecord {
  id: string;
  stream: string;
  node?: string;
  card?: string;
  approval?: string;
  commit?: string;
  receipt?: string;
  /** A person's acceptance of its work, and each push of it. */
  decisions: string[];
  repository: string;
  /** The worker's clone. */
  clone: string;
  /** The streams of its workers' sessions. */
  sessions: string[];
  /** The attempt that was cut off, and whose work it took over. */
  after?: AttemptRecord;
}

/** Builds the graph of what happened, from as many sessions and attempts as a question needs. */
export class Story {
  readonly graph = new Graph();
  readonly #history: History;
  readonly #events = new Map<string, Recorded[]>();
  readonly #calls = new Map<string, CallRecord[]>();
  readonly #attempts = new Map<string, AttemptRecord>();
  readonly #decisions = new Map<string, Recorded[]>();
  #claims: Map<string, Recorded[]> | undefined;
  /** The time that the question is about, if it is about one. Set it before anything is added. */
  focus: number | undefined;

  constructor(history: History) {
    this.#history = history;
  }

  /** Adds any stream, with the session or the attempt that it records. */
  addStream(stream: string): Recorded[] {
    const name = stream.slice(hostOf(stream).length);
    if (name.startsWith("session:")) this.addSession(stream);
    else if (name.startsWith("attempt:")) this.addAttempt(stream);
    return this.#addEvents(stream);
  }

  /** Returns its calls. Pass its transcript if that has been read. */
  addSession(stream: string, transcript?: Transcript): CallRecord[] {
    const known = this.#calls.get(stream);
    if (known) return known;
    const { graph } = this;
    const id = stream.replace(/^session:/, "");
    const source = this.#history.sources.find(({ session }) => session === id);
    const { header, entries = [] } = transcript ?? (source ? readTranscript(source.path) : {});
    const events = this.#addEvents(stream);
    const started = events.find(({ type }) => type === "session.started");
    const cwd = header?.cwd ?? String(started?.payload.cwd ?? "/");
    const name = entries.findLast(({ type }) => type === "session_info")?.data.name;
    this.#add(stream, "session", header?.time ?? started?.time ?? null, String(name ?? cwd));
    for (const entry of entries) {
      const isWithheld = this.#history.scope.forModel && entry.data.message?.excludeFromContext;
      const words = isWithheld ? WITHHELD : textOf(entry.data) || entry.type;
      this.#add(citeOf(id, entry), kindOfRole(roleOf(entry.data)), entry.time, words);
    }
    const calls = linkEntries(graph, id, cwd, entries);
    this.#calls.set(stream, calls);
    linkCalls(graph, events, calls);

    const cites = new Map<unknown, string>(entries.map((entry) => [entry.id, citeOf(id, entry)]));
    const checkpoints = new Map<unknown, string>();
    for (const event of events) {
      const { type, payload } = event;
      for (const field of ["leaf", "entry"]) graph.link(cites.get(payload[field]), eventName(event), field);
      if (type === "checkpoint.taken") checkpoints.set(payload.checkpoint, eventName(event));
      if (type === "undo.applied") graph.link(checkpoints.get(payload.checkpoint), eventName(event), "checkpoint");
      if (type === "delegate.started" && payload.parent === stream)
        graph.link(eventName(event), hostOf(stream) + payload.child, "child");
    }
    const worked = started?.payload.attempt;
    const attempt = worked ? this.addAttempt(`${hostOf(stream)}attempt:${worked}`) : undefined;
    const root = attempt?.clone ?? this.#history.projectOf(cwd);
    for (const { node, checkpoint, path, failed } of calls) {
      graph.link(checkpoints.get(checkpoint), node, "checkpoint");
      if (!path) continue;
      const name = isInside(path, root) ? relative(root, path) : path;
      const shown = graph.nodes.get(node);
      if (shown?.kind === "call")
        this.#add(node, "call", Date.parse(shown.time ?? ""), shown.label.replace(path, name));
      if (failed === false) this.addFile(node, attempt?.repository ?? root, name, "path");
    }
    return calls;
  }

  /** The calls of a session and of all that it delegated to, oldest first. */
  addFamily(stream: string): CallRecord[] {
    const family = new Set([stream]);
    for (const parent of family) {
      const calls = this.addSession(parent);
      for (const { type, time, payload } of this.#addEvents(parent)) {
        const child = hostOf(parent) + payload.child;
        if (type !== "delegate.started" || child === parent) continue;
        family.add(child);
        // A delegate may be used again, and each later task takes over the calls that follow it.
        const via = calls.findLast((call) => call.id === payload.call && call.time <= time);
        for (const call of this.addSession(child)) if (call.time >= time) call.via = via;
      }
    }
    return [...family].flatMap((each) => this.addSession(each)).sort((a, b) => a.time - b.time);
  }

  addAttempt(stream: string): AttemptRecord {
    const known = this.#attempts.get(stream);
    if (known) return known;
    const { graph } = this;
    const events = this.#addEvents(stream);
    const last = (type: string): Recorded | undefined => events.findLast((event) => event.type === type);
    const nodeOf = (event: Recorded | undefined): string | undefined => event && eventName(event);
    const envelope = last("envelope.issued");
    const id = stream.replace(/^.*?attempt:/, "");
    const claims = this.#claimsOf(hostOf(stream) + id);
    const claim = claims.find(({ type }) => type === "card.claimed");
    const step = claims.find(({ type }) => type === "step.started");
    const spent = events.filter(({ type }) => type === "envelope.spent");
    const attempt: AttemptRecord = {
      id,
      stream,
      node: nodeOf(envelope),
      // The board's stream may have stayed on another host.
      card:
        nodeOf(claim) ?? (envelope && this.#add(`card:${id}`, "card", envelope.time, String(envelope.payload.card))),
      approval: nodeOf(step ? this.#authorityFor(step) : events.find(({ type }) => type === "approval.answered")),
      commit: nodeOf(last("branch.created")),
      receipt: nodeOf(last("receipt.issued")),
      decisions: [],
      repository: String(envelope?.payload.repository ?? "/"),
      clone: String(Object(envelope?.payload.places).workspace ?? "/"),
      sessions: spent.map(({ payload }) => hostOf(stream) + payload.session),
    };
    this.#attempts.set(stream, attempt);

    const after = last("task.sent")?.payload.after;
    if (after) attempt.after = this.addAttempt(`${hostOf(stream)}attempt:${after}`);
    graph.link(attempt.after?.node, attempt.node, "after");
    for (const event of claims) this.#addEvent(event);
    for (const cause of [attempt.approval, attempt.card, ...claims.map(eventName)])
      graph.link(cause, attempt.node, "attempt");
    for (const event of events)
      if (eventName(event) !== attempt.approval) graph.link(attempt.node, eventName(event), "attempt");
    for (const event of spent) graph.link(eventName(event), hostOf(stream) + event.payload.session, "session");
    const checks = events.filter(({ type }) => type === "command.finished").map(eventName);
    for (const cause of [...checks, attempt.commit, ...attempt.sessions])
      graph.link(cause, attempt.receipt, "evidence");
    for (const path of this.filesOf(last("receipt.issued")))
      this.addFile(attempt.commit, attempt.repository, path, "files");
    if (claim && !hostOf(stream)) this.#addCardChanges(claim, attempt.repository);
    this.#addDecisions(attempt);
    return attempt;
  }

  /** The files that a receipt says were changed. */
  filesOf(issued: Recorded | undefined): string[] {
    if (!issued) return [];
    const { ledger, imported } = this.#history;
    const { id, digest } = issued.payload;
    try {
      const { summary } = hostOf(issued.stream)
        ? imported.receipt(String(digest))
        : JSON.parse(readText(receiptFile(ledger, String(id))) ?? "");
      return summary.files.map(({ path }: { path: unknown }) => String(path));
    } catch {
      // `belay audit` reports a receipt that is lost or damaged.
      return [];
    }
  }

  addFile(cause: string | undefined, root: string, path: string, by: string): string {
    const id = this.#add(`file:${this.#history.ledger.redact(resolve(root, path))}`, "file", null, path);
    this.graph.link(cause, id, by);
    return id;
  }

  #addDecisions({ id, stream, repository, receipt, decisions }: AttemptRecord): void {
    const name = hostOf(stream) + decisionStream(repository);
    const events = this.#decisions.get(name) ?? eventsOf(this.#history, name);
    this.#decisions.set(name, events);
    for (const event of events) {
      if (event.payload.attempt !== id || !["card.accepted", "card.pushed"].includes(event.type)) continue;
      decisions.push(this.#addEvent(event));
      const answer = events.findLast(
        ({ seq, payload }) => seq < event.seq && payload.digest === event.payload.approval,
      );
      this.graph.link(answer && this.#addEvent(answer), eventName(event), "approval");
      this.graph.link(receipt, eventName(event), "receipts");
    }
  }

  /** Who made and changed the card before it was claimed. */
  #addCardChanges(claim: Recorded, repository: string): void {
    for (const event of eventsOf(this.#history, projectStream("cards", repository), "board.changed")) {
      const cards = event.payload.cards as { id: string }[];
      if (event.time > claim.time || !cards.some(({ id }) => id === claim.payload.card)) continue;
      this.graph.link(this.#addEvent(event), eventName(claim), "card");
      this.graph.link(event.payload.session as string, eventName(event), "session");
    }
  }

  /** What let a journey take a step: a person's yes to the journey, or their standing policy. */
  #authorityFor(step: Recorded): Recorded | undefined {
    const before = this.#addEvents(step.stream).filter(({ seq }) => seq < step.seq);
    const [started, runner] = ["journey.started", "runner.started"].map((type) =>
      before.findLast((event) => event.type === type),
    );
    this.graph.link(started && eventName(started), eventName(step), "journey");
    const dispatch = hostOf(step.stream) + projectStream("dispatch", String(started?.payload.repository));
    return runner?.payload.standing
      ? this.#addEvents(dispatch).findLast(({ type, time }) => type === "policy.set" && time <= runner.time)
      : before.findLast(({ type, payload }) => type === "approval.answered" && payload.outcome === "approved");
  }

  /** The events in other streams that name an attempt as theirs. */
  #claimsOf(attempt: string): Recorded[] {
    const history = this.#history;
    this.#claims ??= Map.groupBy(
      [
        ...streamsNamed(history, "board:").flatMap((stream) => eventsOf(history, stream, "card.claimed")),
        ...streamsNamed(history, "journey:").flatMap((stream) => eventsOf(history, stream, "step.started")),
      ],
      ({ stream, payload }) => hostOf(stream) + payload.attempt,
    );
    return this.#claims.get(attempt) ?? [];
  }

  #addEvents(stream: string): Recorded[] {
    if (!this.#events.has(stream)) {
      const { focus } = this;
      const near = focus && stream.startsWith("session:") && this.#history.ledger.around(stream, focus, REACH);
      this.#events.set(stream, (near as unknown as Recorded[]) || eventsOf(this.#history, stream));
      for (const event of this.#events.get(stream) ?? []) this.#addEvent(event);
    }
    return this.#events.get(stream) ?? [];
  }

  #addEvent(event: Recorded): string {
    const { kind, label } = describeEvent(event);
    return this.#add(eventName(event), kind, event.time, label);
  }

  /** Masking comes before clipping, which could cut a secret so that it is no longer known. */
  #add(id: string, kind: string, time: number | null, words: string): string {
    const masked = this.#history.ledger
      .redact(words)
      .trim()
      .slice(0, MAX_LABEL_LENGTH * 10);
    return this.graph.add(id, kind, time, clip(masked.replace(/\s+/g, " "), MAX_LABEL_LENGTH));
  }
}
