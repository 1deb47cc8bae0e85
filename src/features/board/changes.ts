import { isDeepStrictEqual } from "node:util";
import { BelayError } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import type { Card, Lane } from "./card.ts";
import { type Entry, type Reading, readCards, TAKEN } from "./cards.ts";
import { Editor } from "./editor.ts";
import { findCard, newIds } from "./ids.ts";
import { type Input, type Patch, parsePatch } from "./input.ts";

export type Change =
  /** In `after` and `parent`, a card's `key` names another card of the same set. */
  | { action: "add"; lane: Lane; cards: (Input & { key?: string })[] }
  | { action: "edit"; id: string; fields: Input }
  | ({ action: "move"; lane: Lane } & ({ id: string } | { ids: string[] }))
  | { action: "remove"; ids: string[] }
  /** Writes down the id of each unfinished card that has none. With `mend`, a repeated id is replaced too. */
  | { action: "identify"; mend?: boolean };

export interface Revision {
  text: string;
  reading: Reading;
  /** The cards that the change is about, as they were and as they are. */
  before: Card[];
  after: Card[];
}

/** What each card that a change is about must say afterwards. */
type Intent = Map<string, Patch & { lane?: Lane }>;

/** The text after one change. It is read again, so that no title or body can pass for a field or another card. */
export function revise(text: string, old: Reading, change: Change): Revision {
  const editor = new Editor(old.outline);
  let byId: Map<string, Entry[]> | undefined;
  const entryOf = (name: string): Entry => {
    byId ??= Map.groupBy(old.entries, ({ card }) => card.id);
    const card = findCard(byId.get(name)?.map(({ card }) => card) ?? old.cards, name);
    return byId.get(card.id)?.[0] as Entry;
  };
  const targets = [...new Set(namedIn(change).map(entryOf))];
  const intent = apply(editor, old, change, targets, entryOf);
  const revised = editor.text();
  const reading = revised === text ? old : readCards(revised);
  const after = reading.entries.filter(({ card }) => intent.has(card.id));

  const added = change.action === "add" ? change.cards.length : change.action === "remove" ? -targets.length : 0;
  const isSound = reading.cards.length === old.cards.length + added && after.length === intent.size;
  const misread = after.flatMap((entry) => misreadField(entry, intent.get(entry.card.id) ?? {}, change) ?? [])[0];
  const obstacle = old.problems.find(({ card }) => !card);
  if (!isSound && obstacle)
    throw new BelayError(`Nothing was changed. See line ${obstacle.line}: ${obstacle.message}.`);
  if (misread || !isSound) {
    throw new BelayError(
      `The card's ${misread ?? "text"} would not be read back from the file as it was meant, so nothing was changed.`,
      "Leave field marks such as [key:: value] out of its text, indent its lines evenly, or edit the file by hand.",
    );
  }
  if (change.action !== "move" && change.action !== "identify") refuseNewProblem(old, reading, change);
  const cardsOf = (entries: Entry[]): Card[] => entries.map(({ card }) => card);
  return { text: revised, reading, before: cardsOf(targets), after: cardsOf(after) };
}

function namedIn(change: Change): string[] {
  return "id" in change ? [change.id] : "ids" in change ? change.ids : [];
}

function refuseNewProblem(old: Reading, { problems, cards }: Reading, { action }: Change): void {
  const known = new Set(old.problems.map(({ card }) => card));
  const fresh = problems.find(({ card }) => !known.has(card));
  if (!fresh) return;
  const title = cards.find(({ id }) => id === fresh.card)?.title ?? "";
  const fix = action === "remove" ? "Edit that card first, or remove both." : undefined;
  throw new BelayError(`That would stop "${oneLine(title, 50)}": ${fresh.message}. Nothing was changed.`, fix);
}

function apply(
  editor: Editor,
  reading: Reading,
  change: Change,
  targets: Entry[],
  entryOf: (name: string) => Entry,
): Intent {
  const pinned = new Set<Entry>();
  /** An id that only a title gives would change with the title, so one that is relied on is written down. */
  const pin = (entry: Entry): string => {
    if (!hasId(entry) && !pinned.has(entry)) editor.setId(entry.item, entry.card.id);
    pinned.add(entry);
    return entry.card.id;
  };
  const target = targets[0] as Entry;

  switch (change.action) {
    case "add": {
      const ids = newIds(reading.cards, change.cards.length);
      const keys = new Map(change.cards.flatMap(({ key }, at) => (key ? [[key, ids[at] as string]] : [])));
      if (keys.size < change.cards.filter(({ key }) => key).length) throw new BelayError("Two cards have one key.");
      const added = change.cards.map(({ key: _, ...input }, at) => ({
        id: ids[at] as string,
        patch: withIds(
          parsePatch({ ...input, title: input.title ?? "" }),
          (name) => keys.get(name) ?? pin(entryOf(name)),
        ),
      }));
      editor.add(change.lane, added);
      return new Map(added.map(({ id, patch }) => [id, { ...patch, lane: change.lane }]));
    }
    case "edit": {
      const patch = withIds(parsePatch(change.fields), (name) => pin(entryOf(name)));
      editor.edit(target, patch);
      const { title, body } = target.card;
      // A new title may give up the mark of whoever had taken the card, and with it the lane.
      const lane = patch.title && TAKEN.test(title) ? undefined : target.card.lane;
      return new Map([[pin(target), { ...target.said, title, body, lane, ...patch }]]);
    }
    case "move": {
      const { lane } = change;
      const intent: Intent = new Map(
        targets.map((each) => [pin(each), { lane, title: each.card.title, body: each.card.body }]),
      );
      editor.move(
        targets.map(({ item }) => item),
        lane,
      );
      return intent;
    }
    case "remove": {
      const ids = new Set(targets.map(({ card }) => card.id));
      const part = reading.cards.find(({ id, parent }) => parent && ids.has(parent) && !ids.has(id));
      if (part) throw new BelayError(`${part.parent} has parts, such as ${part.id}.`, "Remove those too.");
      for (const { item } of targets) editor.remove(item);
      return new Map();
    }
    case "identify": {
      const seen = new Set<string>();
      const twins = reading.entries.filter(({ card }) => seen.size === seen.add(card.id).size && change.mend);
      const fresh = newIds(reading.cards, twins.length);
      for (const [at, { item }] of twins.entries()) editor.setId(item, fresh[at] as string);
      const nameless = reading.entries.filter((entry) => entry.card.lane !== "Done" && !hasId(entry));
      return new Map([...nameless.map(pin), ...fresh].map((id) => [id, {}]));
    }
  }
}

function hasId({ item }: Entry): boolean {
  return item.mentions.some(({ key }) => key === "id");
}

function withIds(patch: Patch, idOf: (name: string) => string): Patch {
  const { after, parent } = patch;
  return { ...patch, ...(after && { after: after.map(idOf) }), ...(parent && { parent: idOf(parent) }) };
}

function misreadField({ card, said }: Entry, meant: Patch & { lane?: Lane }, { action }: Change): string | undefined {
  const read: Record<string, unknown> = { ...said, title: card.title, body: card.body, lane: card.lane };
  const wanted: Record<string, unknown> = meant;
  const keys = Object.keys(action === "add" || action === "edit" ? { ...read, ...meant } : meant);
  const plain = (value: unknown): unknown[] => [value].flat().filter(Boolean);
  return keys.find((key) => {
    if (key === "id" || key === "reason" || (key === "lane" && !meant.lane)) return false;
    // A fence that the body left open has been closed.
    if (key === "body") return !card.body.startsWith(meant.body ?? "");
    return !isDeepStrictEqual(plain(read[key]), plain(wanted[key]));
  });
}
