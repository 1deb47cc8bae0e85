import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Ledger } from "../../../src/base/ledger/index.ts";
import { awaitingConfirmation, changeBoard, readBoard } from "../../../src/features/board/index.ts";
import { BY_COMMAND, confirmCards, reviewExposure } from "../../../src/flows/board/index.ts";
import { useMachine } from "../../support/index.ts";

const BOARD = `## Backlog
- [ ] A <!-- id: a -->
- [ ] B <!-- id: b -->
  - after: a
- [ ] C <!-- id: c -->
  - flag: blocked
- [ ] Goal <!-- id: g -->
  - [ ] Part <!-- id: p -->
## Review
- [ ] R <!-- id: r -->
`;

function useExposure(text) {
  const { project: workspace } = useMachine();
  const ledger = new Ledger();
  onTestFinished(() => ledger.close());
  const desk = { ledger, workspace, stream: "session:s", person: { by: "dialog", ask: async () => ({ yes: true }) } };
  const save = (now) => writeFileSync(join(workspace, "TASKS.md"), now);
  const board = () => readBoard(workspace);
  save(text);
  return {
    ...{ desk, board, save },
    review: (before = BOARD, after = "") =>
      reviewExposure(
        desk,
        () => {},
        before,
        async () => false,
        after,
      ),
    ready: () => board().cards.flatMap(({ id, ready }) => (ready ? id : [])),
  };
}

test.each([
  ["a new card", "## Review", "- [ ] New\n## Review", ["a", "p"]],
  ["a check", "a -->\n", "a -->\n  - check: true\n", ["p"]],
  ["a parent's body", "g -->\n", "g -->\n  Also this\n", ["a"]],
  ["a dependency taken away", "  - after: a\n", "", ["a", "p"]],
  ["a flag taken away", "  - flag: blocked\n", "", ["a", "p"]],
  ["a card back from review", "## Review\n", "", ["a", "p"]],
  ["a new id", "id: g", "id: h", ["a"]],
])("an edit that the agent could have made frees no work: %s", async (_, from, to, ready) => {
  const exposure = useExposure(BOARD.replace(from, to));
  await exposure.review();
  expect(exposure.ready()).toEqual(ready);
  await confirmCards(exposure.desk, awaitingConfirmation(exposure.board()));
  expect(exposure.board().problems).toEqual([]);
  expect(exposure.ready().length).toBeGreaterThan(ready.length);
});

test("Belay's own changes, a priority and a flag that is set raise no doubt", async () => {
  const { desk, review, board } = useExposure(
    BOARD.replace("after: a", "after: a\n  - priority: P0\n  - flag: blocked"),
  );
  const { ledger, workspace } = desk;
  changeBoard(ledger, workspace, BY_COMMAND, [
    { action: "edit", id: "g", fields: { checks: ["make"] } },
    { action: "add", lane: "Backlog", cards: [{ title: "Mine", parent: "g" }] },
  ]);
  changeBoard(ledger, workspace, { by: "journey", journey: "j" }, [{ action: "move", id: "r", lane: "Backlog" }]);
  await review();
  expect(board().problems).toEqual([]);
});

test("a doubt outlasts a command that shows nothing first, and bytes that hide the edit for a while", async () => {
  const planted = BOARD.replace("## Review", "- [ ] New <!-- id: n -->\n## Review");
  const { desk, review, ready, save } = useExposure(Buffer.from(`${planted}\xff`, "latin1"));
  await review();
  save(planted);
  await review(`${planted}\ufffd`);
  changeBoard(desk.ledger, desk.workspace, BY_COMMAND, [{ action: "edit", id: "n", fields: { priority: "P0" } }]);
  expect(ready()).toEqual(["a", "p"]);
});

test("a reading that Belay's next change has overtaken raises no doubt", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const { desk, review, board } = useExposure(BOARD);
  const work = (lane, title) => {
    changeBoard(desk.ledger, desk.workspace, { by: "journey", journey: "j" }, [{ action: "move", id: "a", lane }]);
    changeBoard(desk.ledger, desk.workspace, BY_COMMAND, [{ action: "edit", id: "b", fields: { title } }]);
    return readFileSync(board().file, "utf8");
  };
  const overtaken = work("In progress", "First");
  work("Review", "Second");
  await review(BOARD, overtaken);
  expect(board().problems).toEqual([]);
});
