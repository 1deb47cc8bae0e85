// What each release stored must open in every later one. scripts/release-fixture.ts made the archives, which never change.
import { execFileSync } from "node:child_process";
import { globSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { digestOf } from "../../src/base/system/index.ts";
import { useMachine, writeFiles } from "../support/index.ts";
import { HOME, PACKAGE, runAtHome } from "./home.ts";

const RELEASES = globSync("*/home.tar.gz", { cwd: import.meta.dirname }).map(dirname);

describe.skipIf(process.platform !== "linux").each(RELEASES)("what release %s stored", (version) => {
  const release = join(import.meta.dirname, version);
  function useCopy() {
    const { home, state } = useMachine();
    execFileSync("tar", ["-xzf", join(release, "home.tar.gz"), "--no-same-owner", "-C", home]);
    const belay = (line, env) =>
      JSON.parse(runAtHome(home, ["node", `${PACKAGE}/bin/belay.js`, ...line.split(" "), "--json"], env));
    return { home, state, belay };
  }
  const matches = (name, result) =>
    expect(`${JSON.stringify(result, null, 1)}\n`).toMatchFileSnapshot(join(release, `${name}.snap`));

  test("reads as it did", async () => {
    const { belay } = useCopy();
    // Search comes first, because it opens the ledger read-only, and so cannot migrate it.
    await matches("search", belay("search tea"));
    await matches("audit", belay("audit"));
    const { total, events } = belay("log --limit 1000");
    const lines = events.map(({ payload, ...rest }) => [...Object.values(rest), digestOf(payload)].join(" "));
    await matches("log", { total, events: lines });
    await matches("report", belay("report"));
    await matches("board", belay("board list"));
    await matches("grants", belay("grants list"));
    await matches("checkpoints", belay("undo --list"));
  });

  test("can be undone, and its chains go on", async () => {
    const { belay, home } = useCopy();
    const before = belay("audit");
    await matches("undo", { ...belay("undo --yes"), undoneBy: "a new id" });
    expect(readFileSync(join(home, "shop/prices.txt"), "utf8")).toBe("tea 2\n");
    const after = belay("audit");
    expect(after).toMatchObject({ intact: true, problems: [], unavailable: [] });
    expect(after.events).toBeGreaterThan(before.events);
  });

  test("has an export that a new host takes in, and an import that it knows again", async () => {
    const { belay } = useCopy();
    await matches("import", belay(`import ${HOME}/mine.belay`, { PI_CODING_AGENT_DIR: `${HOME}/new` }));
    await matches("import-again", belay(`import ${HOME}/other.belay`));
  });

  test("a newer Belay's export, receipt and config are each named as such", () => {
    const { belay, home, state } = useCopy();
    const failure = (line) => {
      try {
        return belay(line);
      } catch ({ stdout, stderr }) {
        return stdout + stderr;
      }
    };
    const exported = gunzipSync(readFileSync(join(home, "other.belay"))).toString();
    writeFileSync(join(home, "newer.belay"), gzipSync(exported.replace(/"format":\d+/, '"format":999')));
    expect(failure(`import ${HOME}/newer.belay`)).toContain("A newer Belay wrote this export (format 999).");
    writeFiles(state, { "receipts/newer.json": { format: 999 }, "config.json": { fromTheFuture: true } });
    expect(failure("audit")).toContain("this receipt was written by a newer Belay (format 999)");
    expect(failure("grants list")).toMatch(/config.json.*fromTheFuture/s);
  });

  test.each([
    ["ledger.db", "log"],
    ["imported.db", "audit"],
    ["undo/undo.db", "undo --yes"],
  ])("is refused, and left as it is, once a newer Belay has migrated %s", (name, line) => {
    const { belay, state } = useCopy();
    const file = join(state, name);
    const database = new DatabaseSync(file);
    database.exec("PRAGMA user_version = 999");
    database.close();
    const bytes = readFileSync(file);
    expect(() => belay(line)).toThrow(`A newer Belay wrote ${HOME}/.pi/agent/belay/${name} (schema version 999).`);
    expect(readFileSync(file).equals(bytes)).toBe(true);
  });
});
