import { eventName } from "../../base/ledger/index.ts";
import { BelayError } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import {
  citeOf,
  type Damage,
  readTranscript,
  type Standing,
  standingsOf,
  textOf,
} from "../../base/transcript/index.ts";
import type { GraphNode, Linked } from "./graph.ts";
import type { History } from "./history.ts";
import { type Lineage, lineageOf } from "./lineage.ts";
import { hostOf, isInScope } from "./records.ts";
import { Story, WITHHELD } from "./story.ts";

/** The most of a text, and of the causes or the effects, on one page. */
const PAGE = { characters: 8000, links: 25 };

export interface TraceRequest {
  /** An entry as `sessionId:seq:line`, an event as `stream#seq`, or a session's id. */
  cite: string;
  /** How many entries or events to show on each side. */
  around: number;
  /** From 1. */
  page: number;
}

export interface Trace extends GraphNode {
  standing: Standing;
  /** Word for word, apart from secrets. */
  text: string;
  before: GraphNode[];
  after: GraphNode[];
  causes: Linked[];
  effects: Linked[];
  page: number;
  pages: number;
  damage: (Damage & { file: string })[];
}

/** What is being traced, among its neighbours in order. */
interface Subject extends Pick<Trace, "id" | "standing" | "text" | "damage"> {
  order: string[];
}

export function trace(history: History, { cite: written, around, page }: TraceRequest): Trace | Lineage {
  const cite = written.trim();
  const story = new Story(history);
  const [, stream, number] = cite.match(/^(.+)#(\d+)$/) ?? [];
  const [, session, seq, line] = cite.match(/^(.+):(\d+):(\d+)$/) ?? [];
  let subject: Subject;
  if (stream) subject = eventAt(history, story, stream, Number(number));
  else if (session) subject = entryAt(history, story, history.sessionNamed(session), Number(seq), Number(line));
  else return lineageOf(history, history.sessionNamed(cite.replace(/^session:/, "")), page);

  const { id, order, text, ...rest } = subject;
  const { graph } = story;
  const [causes, effects] = [graph.causes(id), graph.effects(id)];
  const pages = Math.ceil(
    Math.max(1, text.length / PAGE.characters, causes.length / PAGE.links, effects.length / PAGE.links),
  );
  const place = order.indexOf(id);
  const nodes = (start: number, end: number): GraphNode[] =>
    order.slice(Math.max(0, start), end).flatMap((each) => graph.nodes.get(each) ?? []);
  // A page never ends between the halves of a character.
  const edge = (pages: number): number =>
    pages * PAGE.characters + Number(/^[\udc00-\udfff]/.test(text.slice(pages * PAGE.characters)));
  return {
    ...(graph.nodes.get(id) as GraphNode),
    ...rest,
    text: text.slice(edge(page - 1), edge(page)),
    before: nodes(place - around, place),
    after: nodes(place + 1, place + 1 + around),
    causes: causes.slice((page - 1) * PAGE.links, page * PAGE.links),
    effects: effects.slice((page - 1) * PAGE.links, page * PAGE.links),
    page,
    pages,
  };
}

function entryAt(history: History, story: Story, session: string, seq: number, line: number): Subject {
  for (const { path } of history.sources.filter((source) => source.session === session)) {
    const transcript = readTranscript(path);
    const { entries, damage } = transcript;
    // Damage to an earlier line changes the seq of what follows, and leaves its line.
    const shifted = damage.filter((each) => each.kind === "bad-line" && each.line < line).length;
    const entry = entries.find((each) => each.line === line && each.seq <= seq && each.seq + shifted >= seq);
    if (!entry) continue;
    story.focus = entry.time;
    story.addSession(`session:${session}`, transcript);
    const isWithheld = history.scope.forModel && entry.data.message?.excludeFromContext;
    return {
      id: citeOf(session, entry),
      standing: standingsOf(entries).get(entry) ?? "logged",
      text: isWithheld ? WITHHELD : history.ledger.redact(textOf(entry.data)),
      order: entries.map((each) => citeOf(session, each)),
      damage: damage.slice(0, PAGE.links).map((each) => ({ file: path, ...each })),
    };
  }
  throw new BelayError(`Session ${oneLine(session)} has no entry ${seq} at line ${line}.`, "Search for it again.");
}

function eventAt(history: History, story: Story, stream: string, seq: number): Subject {
  story.focus = history.ledger.events(stream, { after: seq - 1, limit: 1 })[0]?.time;
  const events = isInScope(history, stream) ? story.addStream(stream) : [];
  const event = events.find((each) => each.seq === seq);
  if (!event) {
    const where = history.scope.project === undefined ? "" : " in this project";
    throw new BelayError(`There is no event ${oneLine(stream)}#${seq}${where}, or it was purged.`);
  }
  const { attempt, session, child, parent } = event.payload;
  for (const named of [attempt && `attempt:${attempt}`, session, child, parent]) {
    const other = hostOf(stream) + named;
    if (/^(attempt|session):/.test(String(named)) && isInScope(history, other)) story.addStream(other);
  }
  const text = `${event.type} ${history.ledger.redactedJson(event.payload)}`;
  return { id: eventName(event), standing: "logged", text, order: events.map(eventName), damage: [] };
}
