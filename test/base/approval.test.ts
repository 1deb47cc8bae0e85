import { expect, test, vi } from "vitest";
import { requestApproval } from "../../src/base/approval/index.ts";
import { issueEnvelope, spendEnvelope } from "../../src/base/envelope/index.ts";
import { Ledger } from "../../src/base/ledger/index.ts";
import { digestOf } from "../../src/base/system/index.ts";
import { useMachine } from "../support/index.ts";

const says = (yes) => ({ by: "dialog", ask: async () => ({ yes }) });

test.each([
  ["approved", says(true), { files: ["a"], command: "rm a" }],
  ["drifted", says(true), { command: "rm a", files: ["a", "b"] }],
  ["declined", says(false), { command: "rm a", files: ["a"] }],
  ["unanswered", undefined, { command: "rm a", files: ["a"] }],
])("records %s under the digest of what was asked", async (outcome, person, now) => {
  using ledger = new Ledger(useMachine().state);
  const subject = { command: "rm a", files: ["a"] };
  const request = { question: { title: "Delete?", details: [] }, subject, current: () => now };
  const expected = { outcome, digest: digestOf(subject), by: person ? "dialog" : "nobody" };
  expect(await requestApproval(ledger, "s", person, request)).toMatchObject(expected);
  expect(ledger.read("s", "approval.answered")).toMatchObject([{ payload: expected }]);
});

test("an envelope is spent once, and not if it was edited or has lapsed", () => {
  using ledger = new Ledger(useMachine().state);
  const hand = (envelope, edit = (text) => text) =>
    vi.stubEnv("BELAY_ENVELOPE", edit(issueEnvelope(ledger, envelope).BELAY_ENVELOPE));
  const expires = Date.now() + 60_000;

  expect(spendEnvelope(ledger, "first")).toBeUndefined();
  hand({ attempt: "a", scope: ["src"], expires });
  expect(spendEnvelope(ledger, "first")).toMatchObject({ attempt: "a" });
  expect(() => spendEnvelope(ledger, "second")).toThrow(/already spent/);
  hand({ attempt: "b", scope: ["src"], expires }, (text) => text.replace("src", "**"));
  expect(() => spendEnvelope(ledger, "third")).toThrow(/never issued/);
  hand({ attempt: "c", expires: 1 });
  expect(() => spendEnvelope(ledger, "fourth")).toThrow(/lapsed/);
});
