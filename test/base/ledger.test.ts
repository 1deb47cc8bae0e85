import {
  appendFileSync,
  copyFileSync,
  readdirSync,
  readFileSync,
  rmSync,
  statfsSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import * as fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { chainHash } from "../../src/base/ledger/chain.ts";
import { openDatabase } from "../../src/base/ledger/database.ts";
import { followTranscript, Ledger, seal } from "../../src/base/ledger/index.ts";
import { auditEvidence, issueReceipt, readReceipt } from "../../src/base/receipt/index.ts";
import { sha256 } from "../../src/base/system/index.ts";
import { CHECKOUT, useMachine } from "../support/index.ts";

vi.mock("node:fs", async (original) => {
  const fs = await original();
  return { ...fs, statfsSync: vi.fn(fs.statfsSync) };
});

/** A ledger with one sealed stream, `work`, of five events. */
function sealedLedger(folder = useMachine().state) {
  const ledger = new Ledger(folder);
  for (const call of "abcde") ledger.append("work", "call.started", { call });
  seal(ledger, "work");
  return ledger;
}

function tamper(ledger, sql) {
  const database = new DatabaseSync(join(ledger.folder, "ledger.db"));
  database.exec(sql);
  database.close();
}

const problems = async (ledger) => (await auditEvidence(ledger)).problems.map(({ kind, at }) => `${kind} ${at}`);

describe("writing", () => {
  test("keeps its folder and key private", () => {
    using ledger = sealedLedger();
    expect(statSync(ledger.folder).mode & 0o777).toBe(0o700);
    expect(statSync(join(ledger.folder, "host.key")).mode & 0o777).toBe(0o600);
  });

  test("gives back any text as it was written", async () => {
    using ledger = new Ledger(useMachine().state);
    await fc.assert(
      fc.property(fc.string({ unit: "binary" }), (reason) => {
        ledger.append("texts", "session.ended", { reason });
        expect(ledger.read("texts", "session.ended").at(-1).payload).toEqual({ reason });
      }),
    );
    expect(await problems(ledger)).toEqual([]);
  });

  test("keeps its log short, and shortens it again after a reader has held it up", () => {
    using ledger = sealedLedger();
    const write = () => {
      for (let n = 0; n < 40; n++) ledger.append("long", "session.ended", { reason: "word ".repeat(20_000) });
      return statSync(join(ledger.folder, "ledger.db-wal")).size / 2 ** 20;
    };
    using reader = new DatabaseSync(join(ledger.folder, "ledger.db"));
    reader.exec("BEGIN; SELECT count(*) FROM events");
    expect(write()).toBeGreaterThan(3);
    reader.exec("COMMIT");
    expect(write()).toBeLessThan(1.2);
    expect(reader.prepare("SELECT * FROM pragma_integrity_check, (SELECT count(*) AS n FROM events)").all()).toEqual([
      { integrity_check: "ok", n: 86 },
    ]);
  });

  test("a network disk is refused before anything is written there", () => {
    const { state } = useMachine();
    vi.mocked(statfsSync).mockReturnValueOnce({ type: 0x6969 });
    expect(() => new Ledger(state)).toThrow(/network disk \(NFS\).*\nSet PI_CODING_AGENT_DIR/);
    expect(readdirSync(state)).toEqual([]);
  });

  test("a failed transaction leaves nothing", () => {
    using ledger = sealedLedger();
    const fail = () => {
      ledger.append("work", "call.started", { call: "f" });
      throw new Error("no");
    };
    expect(() => ledger.transaction(fail)).toThrow();
    expect(ledger.head("work").seq).toBe(5);
  });

  test("eight processes that start on a new ledger at once lose nothing, and keep one chain", async () => {
    const machine = useMachine();
    const program = `
      import { Ledger, seal } from ${JSON.stringify(join(CHECKOUT, "src/base/ledger/index.ts"))};
      const ledger = new Ledger();
      for (let n = 0; n < 50; n++) {
        ledger.append("shared", "call.started", { call: process.pid + ":" + n });
        if (n % 10 === 9) seal(ledger, "shared");
      }`;
    const writers = Array.from({ length: 8 }, () =>
      machine.run(process.execPath, ["--input-type=module", "-e", program]),
    );
    expect((await Promise.all(writers)).map(({ code }) => code)).toEqual(Array(8).fill(0));
    using ledger = new Ledger(machine.state);
    expect(new Set(ledger.read("shared", "call.started").map((event) => event.payload.call)).size).toBe(400);
    expect(await auditEvidence(ledger)).toMatchObject({ problems: [], unsealed: 0 });
  });
});

describe("schema versions", () => {
  const first = "CREATE TABLE a (x); INSERT INTO a VALUES (1)";

  test("a later step runs once, and keeps the data", () => {
    const { state } = useMachine();
    openDatabase(state, [first]).close();
    const steps = [first, "ALTER TABLE a ADD y DEFAULT 2"];
    openDatabase(state, steps).close();
    using database = openDatabase(state, steps);
    expect(database.prepare("SELECT * FROM a").all()).toEqual([{ x: 1, y: 2 }]);
  });

  test("a step that fails changes nothing", () => {
    const { state } = useMachine();
    openDatabase(state, [first]).close();
    expect(() => openDatabase(state, [first, "DELETE FROM a; NONSENSE"])).toThrow();
    using database = openDatabase(state, [first]);
    expect(database.prepare("SELECT * FROM a").all()).toEqual([{ x: 1 }]);
  });

  test("a newer ledger is refused, also by a reader and by a process that had it open", () => {
    using ledger = sealedLedger();
    tamper(ledger, "PRAGMA user_version = 99");
    expect(() => new Ledger(ledger.folder)).toThrow(/newer Belay/);
    expect(() => new Ledger(ledger.folder, { readOnly: true }).streams()).toThrow(/newer Belay/);
    expect(() => ledger.append("work", "call.started", { call: "f" })).toThrow(/newer Belay wrote .*ledger.db/);
    expect(ledger.head("work").seq).toBe(5);
  });
});

describe("audit", () => {
  const work = "stream = 'work'";
  const swap = (column) =>
    `UPDATE events SET ${column} = -${column} WHERE ${work} AND ${column} IN (2, 3);
     UPDATE events SET ${column} = 5 + ${column} WHERE ${column} < 0`;

  test.each([
    ["an edited payload", `UPDATE events SET payload = '{}' WHERE ${work} AND seq IN (2, 4)`, "edited work#2"],
    ["an edited time", `UPDATE events SET time = 1 WHERE ${work} AND seq = 3`, "edited work#3"],
    ["a removed event", `DELETE FROM events WHERE ${work} AND seq = 3`, "removed work#3"],
    ["a removed first event", `DELETE FROM events WHERE ${work} AND seq = 1`, "removed work#1"],
    ["swapped numbers", swap("seq"), "reordered work#2"],
    ["swapped rows", swap("id"), "reordered work#2"],
    ["a lost tail", `DELETE FROM events WHERE ${work} AND seq > 3`, "lost-tail work#4"],
    ["a lost stream", `DELETE FROM events WHERE ${work}`, "lost-tail work#1"],
    ["a tail lost with its seal", "DELETE FROM events WHERE id > 3", "lost-tail host"],
    ["an emptied ledger", "DELETE FROM events", "lost-tail host"],
  ])("names %s", async (_, sql, expected) => {
    using ledger = sealedLedger();
    expect(await problems(ledger)).toEqual([]);
    tamper(ledger, sql);
    expect(await problems(ledger)).toEqual([expected]);
  });

  test("finds a change to any column of any row", async () => {
    const { root } = useMachine();
    let count = 0;
    const columns = fc.constantFrom("stream", "seq", "time", "type", "payload", "digest", "hash");
    const property = fc.property(columns, fc.integer({ min: 1, max: 6 }), async (column, id) => {
      using ledger = sealedLedger(join(root, String(count++)));
      tamper(ledger, `UPDATE events SET ${column} = ${column} || '7' WHERE id = ${id}`);
      expect(await problems(ledger)).not.toEqual([]);
    });
    await fc.assert(property, { numRuns: 40 });
  });

  test("finds a chain that was rewritten with fresh hashes", async () => {
    using ledger = sealedLedger();
    const [previous, last] = ledger.rowsOf("work").slice(-2);
    const digest = sha256("{}");
    const hash = chainHash(previous.hash, { ...last, digest });
    tamper(ledger, `UPDATE events SET payload = '{}', digest = '${digest}', hash = '${hash}' WHERE id = 5`);
    expect(await problems(ledger)).toEqual(["edited work#5"]);
  });

  test("later work does not cover up a rollback", async () => {
    const { state } = useMachine();
    const file = join(state, "ledger.db");
    sealedLedger(state).close();
    copyFileSync(file, `${file}.old`);
    sealedLedger(state).close();
    copyFileSync(`${file}.old`, file);
    using ledger = sealedLedger(state);
    expect(await problems(ledger)).toEqual(["lost-tail host#2"]);
  });

  test.each(["anchor.json", "host.key"])("finds that %s was removed", async (name) => {
    using ledger = sealedLedger();
    rmSync(join(ledger.folder, name));
    expect((await auditEvidence(ledger)).problems).toMatchObject([{ message: expect.stringContaining("removed") }]);
  });

  test("counts the events that no seal covers yet", async () => {
    using ledger = sealedLedger();
    ledger.append("work", "call.started", { call: "f" });
    expect(await auditEvidence(ledger)).toMatchObject({ problems: [], unsealed: 1 });
  });

  test("finds a receipt that was changed, and one whose evidence is gone", async () => {
    using ledger = sealedLedger();
    const { receipt: file } = issueReceipt(ledger, "one", ["summary", "work"], { verdict: "failed" });
    const text = readFileSync(file, "utf8");
    writeFileSync(file, `\uFEFF${JSON.stringify(JSON.parse(text))}\r\n`);
    expect(await problems(ledger)).toEqual([]);
    writeFileSync(file, text.replace("failed", "verified"));
    expect(await problems(ledger)).toEqual([`receipt ${file}`]);
    writeFileSync(file, text);
    tamper(ledger, `DELETE FROM events WHERE ${work} AND seq = 5`);
    expect(await problems(ledger)).toEqual(["lost-tail work#5", `receipt ${file}`]);
  });

  test("a receipt does not stand on a chain in which an earlier event was edited", () => {
    using ledger = sealedLedger();
    const { receipt: file } = issueReceipt(ledger, "one", ["work"], { verdict: "failed" });
    expect(readReceipt(ledger, file, undefined).problem).toBeUndefined();
    tamper(ledger, "UPDATE events SET payload = '{}' WHERE stream = 'work' AND seq = 2");
    expect(readReceipt(ledger, file, undefined)).toEqual({ problem: "cites work, whose event 2 was changed" });
  });

  test("finds a receipt that the host never issued, and one whose ledger is gone", async () => {
    using ledger = sealedLedger();
    const { receipt: file } = issueReceipt(ledger, "one", ["work"], { verdict: "failed" });
    const forged = file.replace("one.json", "two.json");
    writeFileSync(forged, readFileSync(file, "utf8").replace("failed", "verified"));
    expect(await problems(ledger)).toEqual([`receipt ${forged}`]);
    for (const path of [forged, join(ledger.folder, "anchor.json")]) rmSync(path);
    tamper(ledger, "DELETE FROM events");
    expect(await problems(ledger)).toEqual([`receipt ${file}`]);
  });

  test("reports a file that SQLite cannot read", async () => {
    const machine = useMachine();
    sealedLedger(machine.state).close();
    truncateSync(join(machine.state, "ledger.db"), 5000);
    const { code, stdout } = await machine.belay(["audit", "--json"]);
    expect({ code, ...JSON.parse(stdout) }).toMatchObject({ code: 1, problems: [{ kind: "damaged" }] });
  });

  describe("of Pi's session file", () => {
    const lines = ["a", "b", "c"].map((id) => `${JSON.stringify({ id, text: `é ${id}`.repeat(40_000) })}\n`);

    async function cited() {
      const ledger = sealedLedger();
      const file = join(ledger.folder, "../session.jsonl");
      writeFileSync(file, lines[0] + lines[1].slice(0, 9));
      followTranscript(ledger, "work", file).cite();
      appendFileSync(file, lines[1].slice(9) + lines[2]);
      followTranscript(ledger, "work", file).cite();
      return { ledger, file };
    }

    test.each([
      ["a changed entry", [lines[0], lines[1].replace("é", "e"), lines[2]], 2],
      ["a removed entry", [lines[0], lines[2]], 2],
      ["an inserted entry", [lines[0], lines[1], '{"id":"x"}\n', lines[2]], 3],
      ["a lost tail", lines.slice(0, 2), 3],
    ])("names %s", async (_, changed, line) => {
      const { ledger, file } = await cited();
      expect(await problems(ledger)).toEqual([]);
      writeFileSync(file, changed.join(""));
      expect(await problems(ledger)).toEqual([`transcript ${file}:${line}`]);
    });

    test("accepts entries that plain Pi added later, and a file that was deleted", async () => {
      const { ledger, file } = await cited();
      appendFileSync(file, '{"id":"d"}\n');
      expect(await auditEvidence(ledger)).toMatchObject({ problems: [], unavailable: [], uncited: 1 });
      rmSync(file);
      expect(await auditEvidence(ledger)).toMatchObject({ problems: [], unavailable: [file] });
      writeFileSync(file, '{"id":"another session"}\n');
      expect(await auditEvidence(ledger)).toMatchObject({ problems: [], unavailable: [file] });
    });
  });
});
