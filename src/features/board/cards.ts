import { bodyFromLines } from "./body.ts";
import type { Card, Lane, Problem } from "./card.ts";
import { derivedId } from "./ids.ts";
import { linkCards } from "./links.ts";
import { type Item, MAX_LINE, type Outline, outlineOf } from "./outline.ts";
import { type Said, saidBy } from "./values.ts";

/** A card, with where and how the file says it. */
export interface Entry {
  card: Card;
  item: Item;
  said: Said;
}

export interface Reading {
  outline: Outline;
  entries: Entry[];
  cards: Card[];
  problems: Problem[];
}

const BOX_LANES: Record<string, Lane> = { x: "Done", X: "Done", "✓": "Done", "✔": "Done", "/": "In progress" };
/** The tasks.md convention's mark of a card that another agent has taken. */
export const TAKEN = /\((@[\w.-]+)\)$/;

export const DOUBT = "it changed while a command of the agent's could write the file; see `belay board confirm`";

/** The cards whose ids are `doubted` are held, and so are their parts. */
export function readCards(text: string, doubted: ReadonlySet<string> = new Set()): Reading {
  const outline = outlineOf(text);
  const problems = [...outline.problems];
  const faults: [Item, Problem][] = [];
  const saids = outline.items.map((item) =>
    saidBy(item, ({ line }, message) => faults.push([item, { line: line + 1, message }])),
  );
  const taken = new Set(saids.map(({ id }) => id));
  const twins = new Map<string, number>();
  const cardOf = new Map<Item | undefined, Card>();

  const entries = outline.items.map((item, at): Entry => {
    const said = saids[at] as Said;
    let { id } = said;
    for (const seed = id ? "" : `${item.outer?.title.slice(0, 200) ?? ""}\n${item.title}`; !id; ) {
      twins.set(seed, (twins.get(seed) ?? 0) + 1);
      const candidate = derivedId(`${twins.get(seed)}${seed}`);
      if (!taken.has(candidate)) id = candidate;
    }
    taken.add(id);
    const card = cardFrom(id, item, said, outline.lines, cardOf.get(item.outer));
    cardOf.set(item, card);
    if (doubted.has(id) && card.lane !== "Done" && card.lane !== "Proposed")
      faults.push([item, { line: card.line, message: DOUBT }]);
    return { card, item, said };
  });
  for (const [item, problem] of faults) {
    const card = cardOf.get(item) as Card;
    card.held ??= problem.message;
    problems.push({ ...problem, card: card.id });
  }
  const all = problems.concat(linkCards(entries), strayAtEnd(entries)).sort((a, b) => a.line - b.line);
  return { outline, entries, cards: entries.map(({ card }) => card), problems: all };
}

/** A line that is added to the end of the file lands under the last heading, which is often Done. */
function strayAtEnd(entries: Entry[]): Problem[] {
  const last = entries.at(-1);
  if (last?.card.lane !== "Done" || last.item.box !== " " || last.said.id || last.item.outer) return [];
  const isOdd = entries.some(({ item }) => item.section === last.item.section && BOX_LANES[item.box ?? ""] === "Done");
  const message = "this card is not ticked, but its heading makes it done; move it up if it is still to do";
  return isOdd ? [{ line: last.card.line, message }] : [];
}

function cardFrom(id: string, item: Item, said: Said, lines: string[], outer: Card | undefined): Card {
  const { section, title, box = " " } = item;
  const taker = TAKEN.exec(title)?.[1];
  const boxLane = BOX_LANES[box];
  const headed = section.lane ?? "Backlog";
  const unticked = said.lane ?? boxLane ?? (taker && headed === "Backlog" ? "In progress" : headed);
  const lane = boxLane === "Done" ? boxLane : unticked;
  const flag = said.flag ?? (box === "-" || /^~~.*~~$/.test(title) ? "cancelled" : section.flag);
  const held = [
    lane === "Done" && "it is done",
    lane === "Proposed" && "it is only proposed",
    item.isInConflict && "it is in a merge conflict",
    flag && `it is ${flag}${said.reason ? `: ${said.reason}` : ""}`,
    taker && `${taker} has taken it`,
    !title && "it has no title",
    title.length > MAX_LINE && `its title is over ${MAX_LINE} characters`,
  ];
  return {
    id,
    title,
    lane,
    ready: false,
    held: held.find(Boolean) || undefined,
    waitsFor: [],
    line: item.line + 1,
    body: bodyFromLines(lines, item.bodyLines),
    priority: said.priority ?? section.priority ?? "P2",
    after: said.after ? [...new Set(said.after)] : [],
    parent: said.parent ?? outer?.id,
    scope: said.scope ?? [],
    checks: said.checks ?? [],
    role: said.role,
    risk: said.risk ?? "low",
    stop: said.stop,
    flag,
    context: [],
  };
}
