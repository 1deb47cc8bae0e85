import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { PassThrough, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { gunzipSync, gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { addGrant, listGrants } from "../../../src/base/approval/index.ts";
import { Ledger, seal } from "../../../src/base/ledger/index.ts";
import { issueReceipt } from "../../../src/base/receipt/index.ts";
import { auditImported, exportEvidence, importEvidence } from "../../../src/features/history/index.ts";
import { useMachine } from "../../support/index.ts";

/** Hosts, by name, on one machine. */
function useHosts() {
  const machine = useMachine();
  const agentOf = (host) => join(machine.root, host);
  async function on(host, work) {
    vi.stubEnv("PI_CODING_AGENT_DIR", agentOf(host));
    using ledger = new Ledger();
    return await work(ledger);
  }
  return {
    machine,
    agentOf,
    on,
    note: (host, reason, stream = "work") => on(host, (ledger) => ledger.append(stream, "a.new.type", { reason })),
    exported: (host, prefixes = []) =>
      on(host, async (ledger) => {
        const pipe = new PassThrough();
        return (await Promise.all([buffer(pipe), exportEvidence(ledger, prefixes, () => pipe)]))[0];
      }),
    merge: (host, bytes, expected?) => on(host, (ledger) => importEvidence(ledger, Readable.from([bytes]), expected)),
  };
}

test("any order of merging, with any repeats, gives the same evidence and the same forks", async () => {
  const { agentOf, on, note, exported, merge } = useHosts();
  await note("a", "one");
  await note("b", "other");
  const bundles = [await exported("a"), await exported("b")];
  cpSync(agentOf("a"), agentOf("copy"), { recursive: true });
  await note("a", "two");
  await note("copy", "not two");
  await note("copy", "three");
  bundles.push(await exported("a"), await exported("copy"));
  const results = new Set();
  let hosts = 0;
  const orders = fc.shuffledSubarray([0, 0, 1, 2, 2, 3], { minLength: 6 });
  const property = fc.property(orders, async (order) => {
    const host = `host-${hosts++}`;
    let digest = "";
    for (const index of order) ({ digest } = await merge(host, bundles[index]));
    const problems = await on(host, auditImported);
    expect(problems).toMatchObject([{ kind: "forked", at: expect.stringMatching(/^@\w+\/work#2$/) }]);
    const body = gunzipSync(await exported(host))
      .toString()
      .split("\n")
      .slice(1, -2);
    results.add(JSON.stringify([digest, problems, body]));
  });
  await fc.assert(property, { numRuns: 12 });
  expect(results.size).toBe(1);
  // A host's own side of a fork does not outrank the other.
  expect((await merge("a", bundles[3])).problems).toMatchObject([{ kind: "forked" }]);
});

test("hosts that have exchanged agree, and another's grants grant nothing", async () => {
  const { on, note, exported, merge } = useHosts();
  await on("a", (ledger) => addGrant(ledger, "/project", { key: "push", rule: "push", reason: "" }));
  await note("b", "work");
  const atB = await merge("b", await exported("a"));
  const atA = await merge("a", await exported("b"));
  expect(atA).toMatchObject({ digest: atB.digest, added: 1, problems: [] });
  expect(await merge("a", await exported("b"))).toMatchObject({ digest: atB.digest, added: 0 });
  expect(await on("b", listGrants)).toEqual([]);
  expect(await merge("c", await exported("a"), atA.from)).toMatchObject({ imported: false });
});

test("an export that was changed anywhere is refused whole", async () => {
  const { on, note, exported, merge } = useHosts();
  await note("a", "one");
  await on("a", (ledger) => issueReceipt(ledger, "r", ["work"], { verdict: "failed" }));
  const bytes = await exported("a");
  const text = gunzipSync(bytes).toString();
  const lines = text.trimEnd().split("\n");
  const changed = fc.oneof(
    fc
      .integer({ min: lines[0].length + 1, max: text.length - 2 })
      .map((at) => gzipSync(text.slice(0, at) + (text[at] === "1" ? "2" : "1") + text.slice(at + 1))),
    fc.integer({ min: 1, max: lines.length - 1 }).map((at) => gzipSync(lines.toSpliced(at, 1).join("\n"))),
    fc.integer({ min: 20, max: bytes.length - 1 }).map((at) => bytes.subarray(0, at)),
  );
  const { digest } = await merge("b", await exported("empty"));
  const property = fc.property(changed, async (altered) => {
    expect(await merge("b", altered)).toMatchObject({ imported: false, digest, problems: [{ kind: "edited" }] });
  });
  const { end } = JSON.parse(lines.at(-1));
  const respelled = end.signature.slice(0, -1) + String.fromCharCode(end.signature.charCodeAt(85) + 1);
  const examples = [text.replace(end.digest, "0".repeat(64)), text.replace(end.signature, respelled)];
  for (const example of examples) expect(await merge("b", gzipSync(example))).toMatchObject({ imported: false });
  await fc.assert(property, { numRuns: 80 });
  await expect(merge("b", Buffer.from("hello, this is some text"))).rejects.toThrow("not an export");
  expect(await merge("b", bytes)).toMatchObject({ imported: true, added: 3 });
});

test("a stream that does not verify is not signed for export, and imported evidence is audited", async () => {
  const { machine, agentOf, on, note, exported, merge } = useHosts();
  for (const stream of ["good", "bad", "bad"]) await note("a", "one", stream);
  await on("a", (ledger) => seal(ledger, "bad"));
  const run = (host, file, sql) => {
    using database = new DatabaseSync(join(agentOf(host), "belay", file));
    database.exec(sql);
  };
  run("a", "ledger.db", "DELETE FROM events WHERE stream = 'bad' AND seq = 2");
  expect(await merge("b", await exported("a", ["good", "bad"]))).toMatchObject({ streams: 1, problems: [] });
  run("b", "imported.db", "UPDATE events SET payload = '{}'");
  const { code, stdout } = await machine.belay(["audit", "--json"], { env: { PI_CODING_AGENT_DIR: agentOf("b") } });
  expect({ code, ...JSON.parse(stdout) }).toMatchObject({ code: 1, problems: [{ kind: "edited" }] });
});

test("the command line never replaces a file, and names what it cannot read", async () => {
  const { machine, agentOf, note } = useHosts();
  await note("a", "one");
  const on = (host, args, input?) => machine.belay(args, { env: { PI_CODING_AGENT_DIR: agentOf(host) }, input });
  writeFileSync(join(machine.project, "mine"), "mine");
  const [taken, made, missing] = await Promise.all([
    on("a", ["export", "mine"]),
    on("a", ["export", "out 1", "--json"]),
    on("b", ["import", "none"]),
  ]);
  expect([taken.code, readFileSync(join(machine.project, "mine"), "utf8")]).toEqual([2, "mine"]);
  expect([missing.code, missing.stderr]).toEqual([2, "belay: none cannot be read (ENOENT).\n"]);
  const { host } = JSON.parse(made.stdout);
  const merged = await on("b", ["import", "-", "--host", host], readFileSync(join(machine.project, "out 1")));
  expect(merged).toMatchObject({ code: 0, stdout: `-: 1 new event in 1 stream, from host ${host}.\n` });
});
