import { describe, expect, test } from "vitest";
import { cardDigest, taskOf } from "../../../src/features/board/card.ts";
import { readCards } from "../../../src/features/board/cards.ts";

const cardsIn = (text) => readCards(text).cards;
const lanesIn = (text) => cardsIn(text).map(({ title, lane }) => `${title}: ${lane}`);
const readyIn = (text) => cardsIn(text).flatMap(({ title, ready }) => (ready ? title : []));
const card = (id, ...fields) => `- [ ] ${id} <!-- id: ${id} -->\n${fields.map((field) => `  - ${field}\n`).join("")}`;

const OWN = `## Backlog
- [ ] Reject an empty cart <!-- id: T-7 -->
  Checkout must answer 400.

  Even twice.
  - priority: P1
  - after: T-4
  - scope: src/cart/**, test/{a,b}/**
  - check: \`npm test\`
  - check: npm run lint
  - role: builder
  - risk: medium
  - stop: before the migration

## Done
- [x] Add a cart <!-- id: T-4 -->
`;

describe("the forms that people write", () => {
  test("Belay's own", () => {
    expect(cardsIn(OWN)[0]).toEqual({
      id: "T-7",
      title: "Reject an empty cart",
      body: "Checkout must answer 400.\n\nEven twice.",
      lane: "Backlog",
      line: 2,
      priority: "P1",
      after: ["T-4"],
      scope: ["src/cart/**", "test/{a,b}/**"],
      checks: ["npm test", "npm run lint"],
      role: "builder",
      risk: "medium",
      stop: "before the migration",
      context: [],
      waitsFor: [],
      ready: true,
    });
  });

  test.each([
    ["CRLF", OWN.replaceAll("\n", "\r\n")],
    ["CR", OWN.replaceAll("\n", "\r")],
    ["tabs", OWN.replace(/^ {2}/gm, "\t")],
    ["four spaces", OWN.replace(/^ {2}/gm, "    ")],
    ["spaces at the ends", OWN.replaceAll("\n", "  \n")],
    ["stars", OWN.replace(/^( *)- /gm, "$1* ")],
    ["numbers", OWN.replace(/^- /gm, "1. ")],
    ["bold keys", OWN.replace(/ - (\w+):/g, " - **$1**:")],
    ["bold keys and colons", OWN.replace(/ - (\w+):/g, " - **$1:**")],
    ["no checkboxes", OWN.replace(/\[.\] /g, "")],
    ["no last line feed", OWN.trimEnd()],
  ])("%s", (_, text) => expect(cardsIn(text)).toEqual(cardsIn(OWN)));

  test("a plain checklist under any headings, whose other bullets are not cards", () => {
    const text =
      "# Game\n\nNotes:\n- not a card\n\n## Player\n- [x] load\n- [ ] jump\n\n### 敵\n+ [X] 動く\n+ [ ] 撃つ\n";
    expect(lanesIn(text)).toEqual(["load: Done", "jump: Backlog", "動く: Done", "撃つ: Backlog"]);
    expect(new Set(cardsIn(text).map(({ id }) => id)).size).toBe(4);
  });

  test("lanes with emoji, counts, underlines, subheadings and in other languages", () => {
    const text =
      "To Do\n-----\n- a\n### Web\n- [ ] b\n## 🚧 In-Progress (3)\n- c\n## Erledigt\n- [ ] d\n## On hold\n- [ ] e\n";
    expect(lanesIn(text)).toEqual(["a: Backlog", "b: Backlog", "c: In progress", "d: Done", "e: Backlog"]);
    expect(readyIn(text)).toEqual(["a", "b"]);
  });

  test("the tasks.md convention", () => {
    const [taken, waiting, blocked] = cardsIn(`# Tasks
## P0
- [ ] Mend the queue (@other-agent)
  - **ID**: queue
## P3
- [ ] Add a probe
  - **Details**: Answer 200,
    and be quick.
  - **Files**: \`src/probe.ts\`
  - **Blocked by**: queue
- [ ] Publish
  - **Blocked**: needs a login
`);
    expect(taken).toMatchObject({
      id: "queue",
      priority: "P0",
      lane: "In progress",
      held: "@other-agent has taken it",
    });
    expect(waiting).toMatchObject({ priority: "P3", waitsFor: ["queue"], scope: [], ready: false });
    expect(waiting.body).toBe("- **Details**: Answer 200,\n  and be quick.\n- **Files**: `src/probe.ts`");
    expect(blocked).toMatchObject({ flag: "blocked", held: "it is blocked: needs a login" });
  });

  test("Obsidian's Kanban", () => {
    const text = `---\n\nkanban-plugin: board\n\n---\n\n## Soon\n\n- [ ] a #tag\n\tmore\n\n\n## Out\n\n**Complete**\n- [ ] b\n\n\n***\n\n## Archive\n\n- [ ] c\n\n%% kanban:settings\n\`\`\`\n{"kanban-plugin":"board"}\n\`\`\`\n%%`;
    expect(lanesIn(text)).toEqual(["a #tag: Backlog", "b: Done", "c: Done"]);
    expect(readCards(text).problems).toEqual([]);
  });

  test("Obsidian's Tasks, and inline fields", () => {
    const cards = cardsIn(`- [/] first 🆔 dcf64c ⏫ 📅 2026-04-16
- [ ] second ⛔ dcf64c,x1 🔽
- [-] third [id:: x1] (priority:: highest) [due:: 2026-01-01]
- [ ] quote \`[risk:: odd]\` ⛔ not an id
  check:: make
  [scope:: app/[id]/**]
`);
    expect(cards).toMatchObject([
      { id: "dcf64c", title: "first 📅 2026-04-16", priority: "P1", lane: "In progress" },
      { title: "second", after: ["dcf64c", "x1"], priority: "P3" },
      { id: "x1", title: "third [due:: 2026-01-01]", priority: "P0", flag: "cancelled" },
      { title: "quote `[risk:: odd]` ⛔ not an id", checks: ["make"], scope: ["app/[id]/**"], body: "", ready: true },
    ]);
  });

  test("examples in fences and comments are not cards or fields", () => {
    const text = "```md\n- [ ] no\n```\n<!--\n- [ ] no\n-->\n- [ ] yes\n  ```\n  - check: no\n  - [ ] no\n  ```\n";
    expect(cardsIn(text)).toMatchObject([{ title: "yes", checks: [] }]);
  });

  test("nested items are parts, which inherit, and which stand for their parent", () => {
    const text = `${card("goal", "check: make", "priority: P0", "after: first")}  - [ ] a\n  - [x] b\n${card("first")}${card("last", "after: goal")}`;
    const [goal, a, , , last] = cardsIn(text);
    expect(readyIn(text)).toEqual(["first"]);
    expect(goal.held).toBe("its parts are the work");
    expect(a).toMatchObject({ parent: "goal", checks: ["make"], priority: "P0", waitsFor: ["first"], held: undefined });
    expect(taskOf(a)).toMatch(/^a\n\nThis is one part.*\ngoal$/);
    expect(last.waitsFor).toContain(a.id);
    expect(last.waitsFor).not.toContain("goal");
  });

  test("a proposed part does not hold a confirmed card back", () => {
    expect(readyIn(`## Backlog\n${card("goal")}## Proposed\n${card("part", "parent: goal")}`)).toEqual(["goal"]);
  });

  test("a part of a proposal is not ready", () => {
    expect(readyIn(`## Proposed\n${card("goal")}## Backlog\n${card("part", "parent: goal")}`)).toEqual([]);
  });
});

describe("a problem is reported with its line, and stops only its own cards", () => {
  test.each([
    ["a cycle", card("a", "after: b") + card("b", "after: a"), [2, 4], "cycle: a, b"],
    ["a card after itself", card("a", "after: a"), [2], "cycle: a"],
    ["a part after its parent", card("a") + card("b", "parent: a", "after: a"), [1, 3], "cycle: a, b"],
    ["a cycle of parents", card("a", "parent: b") + card("b", "parent: a"), [2, 4], "cycle: a, b"],
    ["an unknown dependency", card("a", "risk: low", "after: nobody"), [3], "after names nobody"],
    ["an unknown parent", card("a", "parent: nobody"), [2], "parent names nobody"],
    ["a repeated id", card("a") + card("a"), [1, 2], "lines 1, 2"],
    ["a bad priority", card("a", "priority: soon"), [2], "expected P0"],
    ["two risks", card("a", "risk: low", "risk: high"), [3], "both low and high"],
    ["an id that no branch can have", "- [ ] a <!-- id: ../x -->\n", [1], "expected an id"],
    ["a merge conflict", `<<<<<<< HEAD\n${card("a")}=======\n${card("b")}>>>>>>> other\n`, [1], "merge conflict"],
  ])("%s", (_, text, lines, message) => {
    const { problems } = readCards(text + card("sound"));
    expect(problems.map(({ line }) => line)).toEqual(lines);
    expect(problems[0].message).toContain(message);
    expect(readyIn(text + card("sound"))).toEqual(["sound"]);
  });

  test("a fence that never ends", () => {
    expect(readCards("- [ ] a\n\n```\n- [ ] b\n").problems).toMatchObject([{ line: 3 }]);
  });
});

test("the digest follows what a card asks for, and not where it stands", () => {
  const digest = (text) => cardDigest(cardsIn(text)[0]);
  expect(digest(OWN.replace("Backlog", "Review").replace("P1", "P0"))).toBe(digest(OWN));
  for (const word of ["Reject", "400", "src", "lint", "migration"]) {
    expect(digest(OWN.replace(word, "other"))).not.toBe(digest(OWN));
  }
});

test("long chains and odd lines are read", () => {
  const chain = Array.from({ length: 20_000 }, (_, at) => card(`c${at}`, `after: c${at + 1}`)).join("");
  expect(readyIn(chain + card("c20000"))).toEqual(["c20000"]);
  for (const unit of [" ", "`", "[a::", "(", "<!-- id:", "- ", "⛔ a", "*", "[id:: a]`"]) {
    const odd = `${unit.repeat(50_000)}x`;
    expect(cardsIn(`## x${odd}\n- [ ] a${odd}\n  a${odd}\n  - scope: ${odd}\n  - check: ${odd}\n`)).toHaveLength(1);
  }
});

test("a card that was added to the end, under Done, is pointed out", () => {
  const text = "## Backlog\n\n## Done\n- [x] Old\n- [ ] New\n";
  expect(readCards(text).problems).toEqual([{ line: 5, message: expect.stringContaining("not ticked") }]);
  expect(readCards(text.replace("[x]", "[ ]")).problems).toEqual([]);
});

test.each(['"src/**", "a b/*"', "[src/**, a b/*]", "['src/**', 'a b/*']", "“src/**”, “a b/*”"])(
  "a scope typed as %s",
  (scope) => {
    expect(cardsIn(card("a", `scope: ${scope}`))[0].scope).toEqual(["src/**", "a b/*"]);
  },
);

test("cards from a word processor, or typed in haste, are cards", () => {
  const text = '## Backlog\n• [ ] a <!-- id: a -->\n-[ ] b\n  - after: ["a"]\n  - check: “npm test”\n\n– only prose\n';
  expect(cardsIn(text)).toMatchObject([{ title: "a" }, { title: "b", waitsFor: ["a"], checks: ["npm test"] }]);
});
