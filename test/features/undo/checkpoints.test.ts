import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { zstdDecompressSync } from "node:zlib";
import { expect, test, vi } from "vitest";
import { RETENTION } from "../../../src/features/undo/limits.ts";
import { prune } from "../../../src/features/undo/prune.ts";
import { Store } from "../../../src/features/undo/store.ts";
import { Tree } from "../../../src/features/undo/tree.ts";
import { Session } from "../../../src/flows/call/index.ts";
import { useProject } from "./support.ts";

const LIMITS = { fileBytes: 1024 * 1024, scanBytes: 2 * 1024 * 1024, entries: 50 };

function storedBytes() {
  using store = new Store();
  return store.database.prepare("SELECT sum(size) AS bytes FROM contents").get().bytes;
}

test("a session that ends at once has touched nothing", async () => {
  const project = useProject({ a: "a" });
  const session = new Session({ id: "s", cwd: project.project, mode: "print", readable: () => [], notify() {} });
  await session.hear("Hello");
  await session.close("quit");
  await sleep(500);
  expect(existsSync(join(project.state, "undo"))).toBe(false);
});

test("an edit made after the background scan is saved, and is the person's", async () => {
  const project = useProject({ a: "a", b: "b" });
  const session = project.start();
  session.prepare();
  await vi.waitFor(() => expect(storedBytes()).toBeGreaterThan(0), { timeout: 30_000 });
  project.sh("echo person | tee a b");
  await session.call("rm a");
  await session.undo();
  expect([project.read("a"), project.read("b")]).toEqual(["person\n", "person\n"]);
});

test("equal contents are stored once, and caches not at all", async () => {
  const project = useProject();
  project.sh(`head -c 400000 /dev/urandom | tee one two > three; mkdir node_modules env target; touch env/pyvenv.cfg target/CACHEDIR.TAG
    for cache in node_modules env target; do head -c 400000 /dev/urandom > $cache/big; done; mkfifo pipe`);
  await project.start().call("cp one four");
  await project.start().call("mv two five");
  expect(Math.round(storedBytes() / 400_000)).toBe(1);
});

test("a cache's mark does not hide a folder of work", async () => {
  const project = useProject({ "src/a": "a" });
  const session = project.start();
  await session.call("touch src/CACHEDIR.TAG");
  await session.call("rm src/a");
  await session.undo();
  expect(Object.keys(project.files())).toEqual(["src", "src/a"]);
});

test("a folder with a cache's name is saved if git tracks files in it", async () => {
  const project = useProject({ "fixture/node_modules/a.js": "a" });
  project.sh("echo edited > fixture/node_modules/a.js; mkdir node_modules; echo b > node_modules/b.js");
  const session = project.start();
  await session.call("git reset -q --hard; rm -r node_modules");
  await session.undo();
  expect(["fixture/node_modules/a.js", "node_modules/b.js"].map(project.read)).toEqual(["edited\n", undefined]);
});

test("a file past the limit is named once, and its loss is reported", async () => {
  const project = useProject();
  project.sh("head -c 2000000 /dev/zero > video; echo a > a");
  const session = project.start({ limits: LIMITS });
  await session.call("true");
  await session.call("rm video a");
  expect(project.notices).toEqual([expect.stringMatching(/video: past the size limit \(1 MiB a file/)]);
  expect(await session.undo()).toMatchObject({
    outcome: "partial",
    restored: [{ path: "a" }],
    failed: [{ path: "video" }],
  });
});

test("a file past the limit is saved when an approved command names it", async () => {
  const project = useProject();
  project.sh("head -c 2000000 /dev/zero > video");
  const session = project.start({ limits: LIMITS });
  await session.call("rm video", { doomed: [project.path("video")] });
  expect([(await session.undo()).outcome, project.read("video").length, project.notices]).toEqual([
    "undone",
    2_000_000,
    [],
  ]);
});

test("when a scan has no room for all, the smallest files are saved", async () => {
  const project = useProject();
  project.sh("for size in 700 800 900; do head -c ${size}000 /dev/zero > $size; done");
  const session = project.start({ limits: LIMITS });
  await session.call("rm *");
  await session.undo();
  expect([Object.keys(project.files()), project.notices]).toEqual([["700", "800"], [expect.stringContaining("900")]]);
});

test.each([
  ["project", "more than 50 files"],
  ["home", "your whole home folder"],
])("too large a workspace (%s) is skipped and said so, and file tools are still undone", async (folder, notice) => {
  const project = useProject();
  project.sh("touch {1..60}; echo a > a");
  const session = project.start({ workspace: project[folder], limits: LIMITS });
  await session.call("true");
  await session.call(`echo agent > ${project.path("a")}`, { paths: [project.path("a")] });
  await session.call("true");
  await session.undo();
  expect([project.notices, project.read("a")]).toEqual([[expect.stringContaining(notice)], "a\n"]);
});

test("a call that takes the workspace past the limit can still be undone", async () => {
  const project = useProject();
  project.sh("echo a > a");
  const session = project.start({ limits: LIMITS });
  await session.call("rm a; touch {1..60}");
  await session.undo();
  expect([project.notices, project.read("a")]).toEqual([[expect.stringContaining("too many files")], "a\n"]);
});

test("a store that cannot be opened refuses the call, until it is mended", async () => {
  const project = useProject({ a: "a" });
  writeFileSync(join(project.state, "undo"), "in the way");
  const session = project.start();
  await expect(session.before({ doomed: [] })).rejects.toThrow("could not be saved");
  project.sh(`rm ${project.state}/undo`);
  await session.call("rm a");
  expect([(await session.undo()).outcome, project.read("a")]).toEqual(["undone", "a"]);
});

test("a full disk refuses the call, and nothing is missing once there is room", async () => {
  const project = useProject({ a: "a" });
  const session = project.start();
  const save = vi.spyOn(Store.prototype, "saveScan");
  await session.call("true");
  const [{ database }] = save.mock.contexts;
  save.mockRestore();
  database.exec("PRAGMA max_page_count = 1");
  project.sh("for name in {1..30}; do head -c 100000 /dev/urandom > $name; done");
  const before = project.files();
  await expect(session.before({ doomed: [] })).rejects.toThrow("The disk is full");

  database.exec("PRAGMA max_page_count = 1000000");
  await session.call("rm *");
  await session.undo();
  expect(project.files()).toEqual(before);
});

test("pruning drops the oldest checkpoints and what only they held, and the rest still restore", async () => {
  const project = useProject();
  mkdirSync(project.path("src"));
  const session = project.start();
  const ids = [];
  for (const label of ["one", "two", "three", "four"]) {
    session.prompt(label);
    ids.push(await session.call("head -c 400000 /dev/urandom > src/data"));
  }
  using store = new Store();
  for (let round = 0; round < 3; round++)
    await prune(store, undefined, { ...RETENTION, maxBytes: 300_000, intervalMs: 0 });
  expect(project.listed().map(({ id }) => id)).toEqual([ids[3]]);
  expect([Math.round(storedBytes() / 400_000), project.sh(`ls ${store.contents.folder} | wc -l`)]).toEqual([2, "2"]);
  expect((await session.undo()).outcome).toBe("undone");

  // The session is still open, and must notice that all it had saved is gone.
  const before = project.files();
  await session.call("true");
  for (let round = 0; round < 2; round++) await prune(store, undefined, { maxAgeMs: -1, maxBytes: 0, intervalMs: 0 });
  expect(storedBytes()).toBe(null);
  await session.call("rm -r src");
  await session.undo();
  expect(project.files()).toEqual(before);
});

test("pruning wipes old contents from a block, and keeps their neighbours", async () => {
  const project = useProject();
  project.sh("echo old-secret > .env; echo kept > notes; touch empty");
  const session = project.start();
  await session.call("echo new-secret > .env");
  await session.call("true");
  using store = new Store();
  store.database.exec("DELETE FROM checkpoints");
  for (let round = 0; round < 3; round++) await prune(store, undefined, { ...RETENTION, intervalMs: 0 });
  const blocks = store.database.prepare("SELECT data FROM blocks").all();
  expect(blocks.map(({ data }) => zstdDecompressSync(data)).join()).not.toContain("old-secret");

  const before = project.files();
  await session.call("rm .env notes empty");
  await session.undo();
  expect(project.files()).toEqual(before);
});

test("a file tool does not wait for the first scan", async () => {
  const project = useProject({ a: "a" });
  const { promise: stuck, resolve } = Promise.withResolvers();
  const scan = vi.spyOn(Tree.prototype, "scan").mockImplementationOnce(() => stuck);
  const session = project.start();
  session.prepare();
  await vi.waitFor(() => expect(scan).toHaveBeenCalled(), { timeout: 30_000 });
  await session.call("echo b > a", { paths: [project.path("a")] });
  resolve(null);
  scan.mockRestore();
  expect([(await session.undo()).outcome, project.read("a")]).toEqual(["undone", "a"]);
});
