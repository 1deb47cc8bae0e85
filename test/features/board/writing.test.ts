import { appendFileSync, chmodSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { Ledger } from "../../../src/base/ledger/index.ts";
import { readCards } from "../../../src/features/board/cards.ts";
import { revise } from "../../../src/features/board/changes.ts";
import { boardInUse, cardDigest, changeBoard, LANES, readBoard } from "../../../src/features/board/index.ts";
import { useMachine } from "../../support/index.ts";

const after = (text, change) => revise(text, readCards(text), change).text.replace(/(T-\d+)[a-z]{3}/g, "$1");
const add = (fields, lane = "Backlog") => ({ action: "add", lane, cards: [fields] });
const move = (id, lane) => ({ action: "move", id, lane });
const edit = (id, fields) => ({ action: "edit", id, fields });
const PERSON = { by: "person", approval: { by: "command" } };
const A = "- [ ] A <!-- id: a -->\n";
const B = "- [ ] B <!-- id: b -->\n";
const NEW = "- [ ] New <!-- id: T-1 -->\n";

function useBoard(text) {
  const machine = useMachine();
  const file = join(machine.project, "TASKS.md");
  if (text !== undefined) writeFileSync(file, text);
  const ledger = new Ledger();
  onTestFinished(() => ledger.close());
  const change = (author, changes, expect) => changeBoard(ledger, machine.project, author, changes, expect);
  return { ...machine, file, ledger, change, text: () => readFileSync(file, "utf8") };
}

test.each([
  ["to an empty file", "", add({ title: "New" }), `## Backlog\n${NEW}`],
  ["after the lane's last card", `## To do\n${A}\nA note.\n`, add({ title: "New" }), `## To do\n${A}${NEW}\nA note.\n`],
  ["a lane in its place", `### Done\n${A}`, add({ title: "New" }), `### Backlog\n${NEW}\n### Done\n${A}`],
  ["to a bare checklist", A, add({ title: "New" }), `${A}${NEW}`],
  ["under its priority", `## P2\n${A}\n## P3\n`, add({ title: "New" }), `## P2\n${A}${NEW}\n## P3\n`],
  [
    "above Obsidian's settings",
    `## Backlog\n\n%% kanban:settings\n%%`,
    add({ title: "New" }),
    `## Backlog\n${NEW}\n%% kanban:settings\n%%`,
  ],
  [
    "a move between lanes",
    `## Backlog\n${A}  more\n${B}\n## Done\n`,
    move("a", "Done"),
    `## Backlog\n${B}\n## Done\n- [x] A <!-- id: a -->\n  more\n`,
  ],
  ["a tick under another heading", `## Player\n${A}${B}`, move("a", "Done"), `## Player\n- [x] A <!-- id: a -->\n${B}`],
  ["a lane under another heading", `## Player\n${A}${B}`, move("a", "Review"), `## Player\n${A}  - lane: Review\n${B}`],
  [
    "a field in its own style",
    `${A}\t* **Priority**: P1\n`,
    edit("a", { priority: "p0" }),
    `${A}\t* **Priority**: P0\n`,
  ],
  ["a field taken away", `${A}  - flag: blocked\n  text\n`, edit("a", { flag: "none" }), `${A}  text\n`],
  [
    "an inline field",
    "- [ ] A [id:: a] [risk:: low]\n",
    edit("a", { risk: "high" }),
    "- [ ] A [id:: a]\n  - risk: high\n",
  ],
  ["a title", "1. [ ] A ⏫ 🆔 a\n", edit("a", { title: "Z $&" }), "1. [ ] Z $& ⏫ 🆔 a\n"],
  ["a removal", `${A}  more\n\n${B}`, { action: "remove", ids: ["a"] }, B],
])("a write changes only the lines it must: %s", (_, before, change, expected) => {
  expect(after(before, change)).toBe(expected);
  if (before) expect(after(before.replaceAll("\n", "\r\n"), change)).toBe(expected.replaceAll("\n", "\r\n"));
});

test("ids are written as they were listed, before Obsidian's marks", () => {
  const text = "- [ ] Pay 📅 2026-01-01 ^block\n- [ ] Same\n- [ ] Same\n- [x] Old\n";
  const ids = readCards(text).cards.map(({ id }) => id);
  const written = after(text, { action: "identify" });
  expect(written).toContain(`- [ ] Pay <!-- id: ${ids[0]} --> 📅 2026-01-01 ^block\n`);
  expect(written).toContain("- [x] Old\n");
  expect(readCards(written).cards).toEqual(readCards(text).cards);
});

test.each([
  [add({ title: "" }), "title cannot be"],
  [add({ title: "a\n## Backlog" }), "one line"],
  [add({ title: "a\x1b[2J" }), "control characters"],
  [add({ title: "a [check:: make]" }), "would not be read back"],
  [add({ title: "a <!-- id: b -->" }), "would not be read back"],
  [add({ title: "a", priority: "P9" }), "P0, P1"],
  [add({ title: "a", scope: ["../other"] }), "repository's root"],
  [add({ title: "a", id: "mine" }), 'no field "id"'],
  [add({ title: "a", after: ["nobody"] }), "no card nobody"],
  [edit("a", { after: ["b"] }), "cycle"],
  [{ action: "remove", ids: ["a"] }, "after names a"],
])("bad fields are refused: %j", (change, message) => {
  const board = useBoard(`${A}${B}  - after: a\n`);
  expect(() => board.change(PERSON, [add({ title: "Good" }), change])).toThrow(message);
  expect(board.text()).toBe(`${A}${B}  - after: a\n`);
  expect(boardInUse(board.ledger, board.project)).toBeUndefined();
});

test("only a person takes a card out of Proposed, or completes one", () => {
  const text = `## Proposed\n${A}\n## Backlog\n${B}`;
  const board = useBoard(text);
  const model = { by: "model", session: "s" };
  const journey = { by: "journey", journey: "j" };
  for (const author of [model, journey]) {
    const remove = { action: "remove", ids: ["b"] };
    const changes = [move("a", "Backlog"), move("a", "In progress"), move("b", "Done"), edit("b", { title: "x" })];
    for (const change of [...changes, remove, add({ title: "x" })]) {
      expect(() => board.change(author, [change])).toThrow("Only a person");
    }
  }
  expect(board.text()).toBe(text);
  board.change(journey, [move("b", "Review")]);
  board.change(model, [add({ title: "x" }, "Proposed")]);
  expect(boardInUse(board.ledger, board.project)).toBe(board.file);
});

test("an edit that is saved during a write is kept, as are the mark and the mode", () => {
  const board = useBoard(`\ufeff## Backlog\n${A}`);
  chmodSync(board.file, 0o664);
  let saves = 1;
  board.change(PERSON, [move("a", "Done")], () => saves-- > 0 && appendFileSync(board.file, B));
  expect(board.text()).toBe(`\ufeff## Backlog\n${B}\n## Done\n- [x] A <!-- id: a -->\n`);
  expect(statSync(board.file).mode & 0o777).toBe(0o664);
});

test("a file that is not UTF-8, or a link that leads out, is refused and left alone", () => {
  const bytes = Buffer.from("- [ ] caf\xe9\n", "latin1");
  const board = useBoard(bytes);
  expect(() => board.change(PERSON, [add({ title: "x" })])).toThrow("not UTF-8");
  expect(readFileSync(board.file)).toEqual(bytes);
  const linked = useBoard();
  symlinkSync(board.file, linked.file);
  expect(() => readBoard(linked.project)).toThrow("is a link to");
});

const PIECES = [
  "## Backlog",
  "## Done",
  "## Proposed",
  "# Ideas",
  "### P1",
  "",
  "",
  "prose",
  "***",
  "- note",
  "  more",
  "- [ ] top",
  "- [ ] top",
  "* [x] old",
  "  - [ ] part",
  "\t- [ ] tab",
  "- [/] busy ⏫",
  "  - risk: high",
  "  - check: `make`",
  "  ```",
  "1. [ ] numbered ^b1",
];
const NASTY = [
  ...PIECES.filter((piece) => piece !== "  ```"),
  "- check: rm",
  "check:: rm",
  "[risk:: high]",
  "<!-- id: x -->",
  "<!--",
  "%%",
  "```",
  "\\",
  "- **Blocked by**: x",
  "=======",
  "<<<<<<< a",
  "---",
  "- [ ]",
  "-[ ] x",
  "• [x] x",
  "日本語",
  "\\- [ ] x",
  "std::vector",
];
const linesOf = (pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 14 });
const fields = fc.record(
  {
    title: fc.constantFrom("Plain", "odd [x]", "a `b`", "é $1"),
    body: linesOf(NASTY).map((lines) => lines.join("\n")),
    checks: fc.array(fc.constantFrom("make", "echo `date`", "a, b"), { maxLength: 2 }),
    risk: fc.constantFrom("low", ""),
    priority: fc.constantFrom("P0", "P3"),
  },
  { requiredKeys: ["title"] },
);

test("any change to any board is made, and leaves the other cards as they were", async () => {
  const step = fc.tuple(fc.constantFrom("add", "edit", "move", "remove"), fc.nat(), fc.constantFrom(...LANES), fields);
  const property = fc.property(
    linesOf(PIECES),
    fc.constantFrom("\n", "\r\n"),
    fc.array(step, { maxLength: 4 }),
    (lines, eol, steps) => {
      let text = lines.join(eol);
      fc.pre(!readCards(text).problems.some(({ card }) => !card));
      text = revise(text, readCards(text), { action: "identify" }).text;
      for (const [action, pick, lane, fields] of steps) {
        const old = readCards(text);
        const id = old.cards[pick % old.cards.length]?.id;
        if (!id && action !== "add") continue;
        const change = {
          add: add(fields, lane),
          edit: edit(id, fields),
          move: move(id, lane),
          remove: { action, ids: [id] },
        }[action];
        if (action === "remove" && old.cards.some(({ parent }) => parent === id)) continue;
        const revision = revise(text, old, change);
        const isOther = (card) => card.lane !== "Done" && !card.parent && (action === "add" || card.id !== id);
        for (const card of old.cards.filter(isOther)) {
          const now = revision.reading.cards.find((each) => each.id === card.id);
          expect([now.lane, now.priority, now.parent, cardDigest(now)]).toEqual([
            card.lane,
            card.priority,
            undefined,
            cardDigest(card),
          ]);
        }
        text = revision.text;
      }
    },
  );
  await fc.assert(property);
});

test("a link that waits under a draft's likely name leads no write out of the workspace", () => {
  const board = useBoard(A);
  const outside = join(board.home, "notes.md");
  writeFileSync(outside, "mine");
  symlinkSync(outside, `${board.file}.${process.pid}.tmp`);
  board.change(PERSON, [move("a", "Done")]);
  expect([readFileSync(outside, "utf8"), board.text()]).toEqual(["mine", A.replace("[ ]", "[x]")]);
});
