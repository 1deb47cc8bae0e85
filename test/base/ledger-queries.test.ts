import { existsSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { Ledger } from "../../src/base/ledger/index.ts";
import { useMachine } from "../support/index.ts";

const names = (events) => events.map(({ stream, seq }) => `${stream}#${seq}`);

test("finds events by stream, seq and type", () => {
  using ledger = new Ledger(useMachine().state);
  for (const stream of ["a:2", "a:1", "b", "a:2"]) {
    ledger.append(stream, "limit.reached", { reason: "" });
    ledger.append(stream, "session.ended", { reason: "" });
  }
  expect(names(ledger.events("a:2", { after: 1, limit: 2 }))).toEqual(["a:2#2", "a:2#3"]);
  expect(names(ledger.events("a:2", { after: 1, types: ["limit.reached"] }))).toEqual(["a:2#3"]);
  expect([ledger.last("a:2", "limit.reached").seq, ledger.last("b", "tail.lost")]).toEqual([3, undefined]);
  expect(names(ledger.ofType("session.ended", "a:"))).toEqual(["a:2#2", "a:1#2", "a:2#4"]);
  expect([ledger.streams("a:"), ledger.streams(), ledger.streams("c")]).toEqual([
    ["a:1", "a:2"],
    ["a:1", "a:2", "b"],
    [],
  ]);
  expect(names(ledger.since(ledger.since(0, 7).cursor, 7).events)).toEqual(["a:2#4"]);
});

test("finds the types that the index of types leaves out, alone and with others", () => {
  using ledger = new Ledger(useMachine().state);
  for (const type of ["call.started", "grant.revoked", "call.started"] as const)
    ledger.append("a", type, { call: "", id: "" });
  expect([ledger.last("a", "call.started").seq, names(ledger.ofType("call.started"))]).toEqual([3, ["a#1", "a#3"]]);
  expect(names(ledger.events("a", { after: 1, types: ["call.started", "grant.revoked"] }))).toEqual(["a#2", "a#3"]);
  expect(ledger.events("a", { types: [] })).toEqual([]);
});

test("a reader makes nothing, cannot append, and reads while a writer holds the lock", () => {
  const { state } = useMachine();
  using reader = new Ledger(state, { readOnly: true });
  expect([reader.streams(), existsSync(state)]).toEqual([[], false]);
  expect(() => reader.append("a", "limit.reached", { reason: "" })).toThrow("cannot be written");
  using writer = new Ledger(state);
  writer.append("a", "limit.reached", { reason: "" });
  writer.transaction(() => expect(reader.streams()).toEqual(["a"]));
  expect(() => reader.append("a", "limit.reached", { reason: "" })).toThrow("cannot be written");
  expect(writer.head("a").seq).toBe(1);
});

test("gives the events around a time, and the rare ones beyond", () => {
  using ledger = new Ledger(useMachine().state);
  const clock = vi.spyOn(Date, "now");
  for (let seq = 1; seq <= 20; seq++) {
    clock.mockReturnValue(seq * 10);
    ledger.append("a", seq === 2 ? "limit.reached" : "call.started", {});
  }
  clock.mockRestore();
  expect([95, 0, 999].map((time) => ledger.around("a", time, 1).map(({ seq }) => seq))).toEqual([
    [2, 9, 10, 11],
    [1, 2],
    [2, 19, 20],
  ]);
});
