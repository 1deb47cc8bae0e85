import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readCards } from "../../../src/features/board/cards.ts";
import { revise } from "../../../src/features/board/changes.ts";
import { LANES } from "../../../src/features/board/index.ts";

const pick = (...values) => fc.constantFrom(...values);
const margin = pick("", "", "", "  ", "  ", "\t", "    ", " ", "\u00a0\u00a0");
const words = pick(
  "a",
  "Größe",
  "日本語",
  "“quoted”",
  "a  b",
  "x ⏫",
  "`c`",
  "#tag ^b1",
  "a (@me)",
  "$&",
  "a\u2028b",
  "~~a~~",
);
const item = fc.tuple(
  margin,
  pick("- ", "* ", "1. ", "-\t", "-   ", "• ", "-"),
  pick("[ ] ", "[ ] ", "[x] ", "[/] ", "[]", "[-] ", ""),
  words,
);
const field = fc.tuple(
  pick("  ", "\t", "    "),
  pick(
    "- risk: high",
    "* **Priority**: P1",
    "- check: `make`",
    "check:: make",
    "[risk:: high]",
    "- lane: Review",
    "- stop: here",
    "text",
  ),
);
const other = pick(
  ...["## Backlog", "## Done", "## Proposed", "## 完了", "## Ideas", "### P1", "# Title", "## On hold", "Doing\n---"],
  ...["", "", "prose", "***", "> - [ ] quoted", "| a | b |", "<!-- note -->", "```\n- [ ] code\n```"],
);
const line = fc.tuple(fc.oneof(item, item, field, fc.tuple(other)), pick("", "", "", " ", "\t"));
const board = fc
  .tuple(fc.array(line, { maxLength: 12 }), pick("\n", "\r\n", "\r"), pick("\n", ""))
  .map(([lines, eol, end]) => (lines.map((parts) => parts.flat().join("")).join("\n") + end).replaceAll("\n", eol));

const named = (text) => revise(text, readCards(text), { action: "identify" }).text;
/** A change to an unevenly indented card may be refused, but none may go wrong in silence. */
function revised(text, change) {
  try {
    return revise(text, readCards(text), change).reading;
  } catch (error) {
    fc.pre(!error.message.includes("would not be read back"));
    throw error;
  }
}
const asks = ({ id, title, body, parent, priority, checks, risk, stop, flag, lane }) => [
  id,
  title,
  body,
  parent,
  priority,
  checks,
  risk,
  stop,
  flag,
  lane,
];

test("line endings change no card", async () => {
  await fc.assert(
    fc.property(board, (text) => {
      expect(readCards(text).cards).toEqual(readCards(`${text.replace(/\r\n?/g, "\n")}\n`).cards);
    }),
  );
});

test("writing the ids down changes nothing else", async () => {
  await fc.assert(
    fc.property(board, (text) => {
      expect(named(text).replace(/ <!-- id: \S+ -->/g, "")).toBe(text);
      expect(readCards(named(text)).cards).toEqual(readCards(text).cards);
    }),
  );
});

test("a change keeps every other line to the byte, and what every other card says", async () => {
  const changes = fc.oneof(
    fc.record({ action: pick("move"), lane: pick(...LANES) }),
    fc.record({ action: pick("remove") }),
    fc.record({
      action: pick("add"),
      lane: pick(...LANES),
      cards: pick([{ title: "New", body: "Text", risk: "high" }]),
    }),
    fc.record({
      action: pick("edit"),
      fields: pick({ title: "Other" }, { body: "Other" }, { risk: "" }, { checks: ["x"] }),
    }),
  );
  await fc.assert(
    fc.property(board.map(named), fc.nat(), changes, (text, at, change) => {
      const old = readCards(text);
      const target = change.action === "add" ? undefined : old.entries[at % old.entries.length];
      fc.pre(change.action === "add" || (target !== undefined && !target.item.inner));
      const id = target?.card.id;
      const reading = revised(text, { ...change, ...(id && { id, ids: [id] }) });

      const isOwn = (place) => place >= target?.item.line && place < target?.item.end;
      const unended = (line) => line.replace(/[\r\n]+$/, "");
      const left = reading.outline.lines.map(unended);
      for (const line of old.outline.lines.filter((line, place) => line.trim() && !isOwn(place)).map(unended))
        expect(left.splice(0, left.indexOf(line) + 1).at(-1)).toBe(line);
      const others = old.cards.filter((card) => card.id !== id && card.lane !== "Done");
      const now = new Map(reading.cards.map((card) => [card.id, asks(card)]));
      expect(others.map((card) => now.get(card.id))).toEqual(others.map(asks));
    }),
  );
});

test("several cards move in one change", async () => {
  await fc.assert(
    fc.property(board.map(named), fc.nat(), pick(...LANES), (text, mask, lane) => {
      const old = readCards(text);
      const open = old.cards.filter((card) => card.lane !== "Done");
      const ids = open.filter((_, at) => (mask >> at) & 1).map(({ id }) => id);
      const { cards } = revised(text, { action: "move", ids, lane });
      const lanes = new Map(cards.map((card) => [card.id, card.lane]));
      for (const { id, parent, lane: was } of open)
        if (ids.includes(id) || !parent) expect(lanes.get(id)).toBe(ids.includes(id) ? lane : was);
    }),
  );
});

const many = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join("");

test.each([
  ["500,000 lines", (more) => "\n".repeat(500_000 + more)],
  [
    "2,000,000 dependencies",
    (more) => `- [ ] p <!-- id: p -->\n${"  - [ ] a\n".repeat(1999)}${"- [ ] b\n  - after: p\n".repeat(999 + more)}`,
  ],
])("a board may have %s, and no more", (limit, textOf) => {
  expect(readCards(textOf(0)).problems).toEqual([]);
  expect(() => readCards(textOf(1))).toThrow(`over the limit of ${limit}`);
});

test("a card waits for the parts of the one before it, and not for the whole chain", () => {
  const text = many(
    3000,
    (at) => `- [ ] e <!-- id: e${at} -->\n  - after: ${at ? `e${at - 1}` : "none"}\n  - [ ] a <!-- id: a${at} -->\n`,
  );
  expect(readCards(text).cards.at(-1).waitsFor).toEqual(["a2998"]);
});
