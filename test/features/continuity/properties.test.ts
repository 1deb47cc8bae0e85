import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Ledger } from "../../../src/base/ledger/index.ts";
import {
  applyPatch,
  composeNote,
  inspectFile,
  recall,
  withCallsPaired,
} from "../../../src/features/continuity/index.ts";
import { fromTemplate, Sources, textsByCitation, toTemplate } from "../../../src/features/continuity/template.ts";
import { useMachine } from "../../support/index.ts";

const TEXTS = ["a short output", "a longer text, which a provider may join to another one", "=".repeat(50)];

test("any series of requests is rebuilt exactly from its templates", async () => {
  const text = fc
    .array(fc.constantFrom(...TEXTS, "=", "text", "list", "\n"), { maxLength: 3 })
    .map((all) => all.join(""));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(text, fc.constantFrom(1, null, true)),
      fc.array(tie("value"), { maxLength: 4 }),
      fc.dictionary(fc.constantFrom("a", "b", "0", "length", "__proto__"), tie("value")),
    ),
  }));
  const entries = [{ type: "custom", data: TEXTS }];
  const steps = fc.array(fc.tuple(fc.nat(4), fc.array(value, { maxLength: 3 }), value));
  await fc.assert(
    fc.property(steps, (series) => {
      const sources = new Sources();
      sources.add(entries);
      let [messages, kept, rebuilt] = [[]];
      for (const [dropped, added, other] of series) {
        messages = [...messages.slice(0, messages.length - dropped), ...added];
        const [template, copy] = toTemplate({ messages, other }, kept, sources);
        kept = copy;
        rebuilt = fromTemplate(JSON.parse(JSON.stringify(template)), rebuilt, textsByCitation(entries));
        expect(JSON.stringify(rebuilt)).toBe(JSON.stringify({ messages, other }));
        expect(JSON.stringify(template)).not.toContain(TEXTS[1]);
      }
    }),
  );
});

test("an image is cited, whether it is sent as a data URL or as bytes", () => {
  const bytes = Buffer.alloc(3000, 7);
  const sources = new Sources();
  sources.add([{ type: "custom", data: bytes.toString("base64") }]);
  const [template] = toTemplate([bytes, `data:image/png;base64,${bytes.toString("base64")}`], undefined, sources);
  expect(JSON.stringify(template).length).toBeLessThan(120);
});

test("whichever lines are lost, Pi reads all the others in order after the repair", async () => {
  const machine = useMachine();
  using ledger = new Ledger();
  const file = join(machine.root, "session.jsonl");
  const fates = fc.array(fc.constantFrom("sound", "sound", "garbled", "removed"), { minLength: 2, maxLength: 12 });
  await fc.assert(
    fc.property(fates, fc.nat(11), (lines, firstKept) => {
      const link = (n) => ({ id: `e${n}`, parentId: n ? `e${n - 1}` : null, timestamp: "2027-01-01T00:00:00Z" });
      const message = (n) =>
        JSON.stringify({ type: "message", ...link(n), message: { role: "user", content: `${n}` } });
      const body = lines.flatMap((fate, n) => ({ sound: message(n), garbled: "\0{", removed: [] })[fate]);
      const cut = firstKept % lines.length;
      const compaction = { type: "compaction", ...link(lines.length), summary: "s", firstKeptEntryId: `e${cut}` };
      const header = { type: "session", version: 3, id: "s", cwd: machine.project };
      const original = `${[JSON.stringify(header), ...body, JSON.stringify(compaction)].join("\n")}\n`;
      writeFileSync(file, original);

      const { faults, patch, isStale } = inspectFile(ledger, "s", file, SessionManager.open(file).getEntries());
      applyPatch(file, patch);
      const mended = SessionManager.open(file);
      const sound = lines.flatMap((fate, n) => (fate === "sound" ? `${n}` : []));
      const contents = (entries) => entries.flatMap((entry) => entry.message?.content ?? []);
      expect(contents(mended.getBranch())).toEqual(sound);
      expect(contents(mended.buildContextEntries())).toEqual(expect.arrayContaining(sound.filter((n) => n >= cut)));
      expect([faults.length > 0, isStale]).toEqual([sound.length < lines.length, false]);
      expect(inspectFile(ledger, "s", file, mended.getEntries()).patch).toEqual([]);
      expect(readFileSync(file, "utf8").startsWith(original)).toBe(true);
    }),
  );
});

test("every call is followed by its one result, and no result stands alone", async () => {
  const id = fc.constantFrom("a", "b", "c");
  const message = fc.oneof(
    fc.constant({ role: "user", content: "Go" }),
    fc.uniqueArray(id).map((ids) => ({ role: "assistant", content: ids.map((id) => ({ type: "toolCall", id })) })),
    id.map((toolCallId) => ({ role: "toolResult", toolCallId, content: [] })),
  );
  await fc.assert(
    fc.property(fc.array(message), (messages) => {
      const paired = withCallsPaired(messages);
      const open = new Set();
      for (const { role, toolCallId, content } of paired) {
        expect(role === "toolResult" ? open.delete(toolCallId) : open.size === 0).toBe(true);
        if (role === "assistant") for (const call of content) open.add(call.id);
      }
      expect([open.size, withCallsPaired(paired)]).toEqual([0, paired]);
    }),
  );
});

test("the pages of a long entry add up to it, and none cuts a character", () => {
  const content = `x${"😀".repeat(25_000)}`;
  const branch = [{ type: "message", id: "a", parentId: null, message: { role: "user", content } }];
  const pages = [];
  for (let offset = 0; !Number.isNaN(offset); ) {
    const [page, more] = recall(branch, "a", offset);
    pages.push(page.text);
    offset = Number(more?.text.match(/offset (\d+)/)[1]);
  }
  expect([pages.join(""), pages.map((page) => page.isWellFormed())]).toEqual([content, [true, true, true]]);
});

test.each([
  ["cd app && npm test 2>&1 && echo done", "exit 0"],
  ["set -o pipefail; npm test | tail -3", "exit 0"],
  ["npm test 2>&1 | tail -3", "exit code hidden by a later command"],
  ["pytest || true", "exit code hidden by a later command"],
  ["./verify; git status", "exit code hidden by a later command"],
])("a note says of `%s`: %s", (command, outcome) => {
  const asked = { role: "assistant", content: [{ type: "toolCall", id: "1", name: "bash", arguments: { command } }] };
  const answered = {
    role: "toolResult",
    toolCallId: "1",
    isError: false,
    content: [{ type: "text", text: "ran\n====" }],
  };
  const branch = [asked, answered].map((message) => ({ type: "message", message }));
  const note = composeNote({ branch, files: [], checks: ["./verify"], verdicts: [], redact: (text) => text });
  expect(note).toContain(`: ${outcome} (ran)`);
});
