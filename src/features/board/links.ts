import { listOf, oneLine } from "../../base/text/index.ts";
import type { Card, Problem } from "./card.ts";
import type { Entry } from "./cards.ts";
import { checkLimit } from "./limits.ts";
import { idsIn } from "./values.ts";

const MAX_DEPTH = 20;

type Complain = (entry: Entry, message: string, line?: number) => void;

interface Family {
  /** The nearest first. */
  parents: Entry[];
  /** Its open predecessors, with those of its parents. */
  before: Entry[];
  /** Its open parts. */
  own: Entry[];
}

/** Works out what each card inherits and waits for, and whether it is ready. A problem holds only its own cards. */
export function linkCards(entries: Entry[]): Problem[] {
  const problems: Problem[] = [];
  const complain: Complain = ({ card }, message, line = card.line) => {
    card.held ??= message;
    problems.push({ line, card: card.id, message });
  };
  const sameId = Map.groupBy(entries, ({ card }) => card.id);
  // A proposal must not change what a confirmed card does, so it is no part of one yet.
  const isPart = ({ card: { lane, parent } }: Entry): boolean =>
    parent !== undefined && (lane !== "Proposed" || sameId.get(parent)?.[0]?.card.lane === "Proposed");
  const parts = Map.groupBy(entries.filter(isPart), ({ card }) => card.parent);
  const isOpen = ({ card }: Entry): boolean => card.lane !== "Done";
  const linked = entries.filter(
    ({ card }) => card.lane !== "Done" && (card.after.length > 0 || card.parent || parts.has(card.id)),
  );

  for (const twins of sameId.values()) {
    if (twins.length === 1) continue;
    const lines = listOf(twins.map(({ card }) => String(card.line)));
    for (const twin of twins)
      complain(twin, `the id ${twin.card.id} is on lines ${lines}; \`belay board ids\` mends that`);
  }
  for (const entry of linked) {
    const { after, parent } = entry.card;
    const unknown = new Set([...after, parent].filter((id) => id && !sameId.has(id)));
    for (const { key, value, line } of unknown.size > 0 ? entry.item.mentions : []) {
      const named = key === "after" || key === "parent" ? idsIn(value).filter((id) => unknown.has(id)) : [];
      if (named.length > 0)
        complain(entry, `${key} names ${oneLine(listOf(named))}, which no card has as its id`, line + 1);
    }
  }

  // A card that comes after one with parts waits for each of those, so few lines can make very many links.
  let links = 0;
  const counted = <T>(list: T[]): T[] => {
    links += list.length;
    checkLimit("dependencies", links);
    return list;
  };
  const openById = new Map<string, Entry>();
  for (const entry of entries) if (isOpen(entry)) openById.set(entry.card.id, entry);
  const families = new Map<Entry, Family>();
  for (const entry of linked) {
    const parents: Entry[] = [];
    for (let at = entry; parents.length <= MAX_DEPTH; parents.push(at)) {
      const parent = at.card.parent && sameId.get(at.card.parent)?.[0];
      if (!parent) break;
      at = parent;
    }
    const before: Entry[] = [];
    for (const { card } of [entry, ...parents])
      for (const id of counted(card.after)) if (openById.has(id)) before.push(openById.get(id) as Entry);
    const own = counted(parts.get(entry.card.id) ?? []).filter(
      (part) => isOpen(part) && part.card.flag !== "cancelled",
    );
    families.set(entry, { parents, before, own });
  }
  const needs = new Map([...families].map(([entry, { before, own }]) => [entry, before.concat(own)]));
  for (const cycle of cyclesOf(needs)) {
    const ids = listOf(cycle.map(({ card }) => card.id).sort(), 8);
    for (const entry of cycle) complain(entry, `it is in a cycle: ${ids}`, lineOfLink(entry));
  }

  for (const [entry, { parents }] of families) {
    if (parents.length <= MAX_DEPTH) inherit(entry, parents);
    else if (!entry.card.held) complain(entry, `it has more than ${MAX_DEPTH} parents above it`);
  }
  for (const [{ card }, { before }] of families) {
    const awaited = new Set(before);
    for (const other of awaited) {
      const family = parts.has(other.card.id) && !other.card.flag && families.get(other);
      if (!family) card.waitsFor.push(other.card.id);
      // Open parts themselves wait for what their parent comes after.
      else for (const next of counted(family.own.length > 0 ? family.own : family.before)) awaited.add(next);
    }
    if (parts.has(card.id))
      card.held ??= parts.get(card.id)?.some(isOpen) ? "its parts are the work" : "its parts are done";
  }
  for (const { card } of entries) card.ready = card.lane === "Backlog" && !card.held && card.waitsFor.length === 0;
  return problems;
}

function lineOfLink({ item }: Entry): number {
  return (item.mentions.find(({ key }) => key === "after" || key === "parent") ?? item).line + 1;
}

function inherit({ card, said, item }: Entry, parents: Entry[]): void {
  if (parents.length === 0) return;
  const nearest = <K extends "priority" | "scope" | "checks" | "role" | "risk" | "stop">(key: K): void => {
    const value = said[key] ?? parents.find((parent) => parent.said[key])?.said[key];
    if (value) card[key] = value as Card[K];
  };
  for (const key of ["scope", "checks", "role", "risk", "stop"] as const) nearest(key);
  if (!item.section.priority || item.outer) nearest("priority");
  // Joined and no more, so that all the parts share one copy of a long body.
  card.context = parents.map(({ card: { title, body } }) => (body ? `${title}\n${body}` : title)).reverse();
  const held = parents.find((parent) => parent.card.held)?.card;
  if (held) card.held ??= `its parent ${held.id} is held: ${held.held}`;
}

/** Tarjan's strongly connected components, with a stack of its own: a chain can be longer than the call stack. */
function cyclesOf<Node>(edges: Map<Node, Node[]>): Node[][] {
  const cycles: Node[][] = [];
  const order = new Map<Node, number>();
  const unplaced: Node[] = [];
  const path: { node: Node; low: number; next: number; from: number }[] = [];
  const enter = (node: Node): void => {
    path.push({ node, low: order.size, next: 0, from: unplaced.length });
    order.set(node, order.size);
    unplaced.push(node);
  };
  for (const [root, targets] of edges) {
    if (targets.length > 0 && !order.has(root)) enter(root);
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const target = edges.get(step.node)?.[step.next++];
      if (target !== undefined) {
        if (order.has(target)) step.low = Math.min(step.low, order.get(target) as number);
        else enter(target);
        continue;
      }
      path.pop();
      const outer = path.at(-1);
      if (outer) outer.low = Math.min(outer.low, step.low);
      if (step.low !== order.get(step.node)) continue;
      const component = unplaced.splice(step.from);
      for (const node of component) order.set(node, Number.POSITIVE_INFINITY);
      if (component.length > 1 || edges.get(step.node)?.includes(step.node)) cycles.push(component);
    }
  }
  return cycles;
}
