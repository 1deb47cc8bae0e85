// Workers that get stuck, providers that refuse, and runners that die.
import { globSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bash, fail, hang, say, write, writeFiles } from "../../support/index.ts";
import { prompted } from "../../support/night.ts";
import { resultOf, until, useNight } from "./support.ts";

const loop = () => Array(13).fill({ calls: [{ name: "read", input: { path: "TASKS.md" } }] });

test("a silent worker is replaced by one that must first say what remains, and the task is not sent twice", async () => {
  const night = await useNight([{ id: "A" }], {
    A: [write("half.txt", ""), hang(), write("early.txt", ""), say("Left:\n- Make A.txt")],
  });
  const { cards } = await night.go("--max-silence", "8s", "--model", "scripted/thinker");
  expect(cards.A.verdict).toBe("verified");
  expect(cards.A.files.map(({ path }) => path)).toEqual(["A.txt", "half.txt"]);
  expect(prompted(night.turns)).toEqual(["A"]);
  expect(night.turns[2].last).toMatch(/^You take over[\s\S]*Make A\.txt[\s\S]*half\.txt/);
  expect(night.turns[3].last).toContain("first say what remains");
  expect(new Set(night.turns.map(({ model }) => model))).toEqual(new Set(["thinker"]));
  expect(night.record().cards[0].attempts).toMatchObject([
    { replacements: [{ cause: expect.stringContaining("silent for 8s"), remaining: ["Make A.txt"] }] },
  ]);
});

test("a loop is stopped, a card whose remaining work does not shrink ends, and the others go on", async () => {
  const night = await useNight([{ id: "idle" }, { id: "busy" }, { id: "fine" }], {
    idle: [...loop(), say("- one"), ...loop(), hang()],
    busy: [...loop(), say("- one\n- two"), write("x", ""), ...loop(), say("- one\n- three")],
  });
  // The request that a stopped worker still makes must not take the next one's reply.
  const { shift } = night.model.script;
  night.model.script.shift = () => (request) =>
    request.messages.filter(({ tool_calls }) => tool_calls?.[0].function.name === "read").length >= 13
      ? hang()
      : shift()(request);
  const { cards } = await night.go();
  expect(cards.idle).toMatchObject({
    verdict: "blocked",
    reasons: [expect.stringMatching(/no progress.*changed nothing/)],
  });
  expect(cards.busy).toMatchObject({
    branch: "belay/busy",
    reasons: [expect.stringMatching(/not shrink: 2 pieces before, 2 now/)],
  });
  expect(cards.fine.verdict).toBe("verified");
});

test("after a 429 the whole queue waits as Retry-After says, and no attempt is spent", async () => {
  const paused = () => until(() => night.record().pauses.length > 0).then(() => undefined);
  const started = () => until(() => prompted(night.turns).includes("B"));
  const night = await useNight([{ id: "A" }, { id: "B" }, { id: "C" }], {
    A: [() => started().then(() => fail(429, "slow down", { "retry-after": "4" }))],
    B: [paused],
  });
  expect((await night.go()).verdicts).toEqual({ A: "verified", B: "verified", C: "verified" });
  const { pauses, cards } = night.record();
  expect(pauses[0].until - pauses[0].from).toBeGreaterThan(3000);
  expect(night.turns.slice(2).filter(({ time }) => time < pauses[0].until)).toEqual([]);
  expect(cards.map(({ attempts }) => attempts)).toMatchObject(Array(3).fill([{ replacements: [] }]));
});

test("through an outage that outlasts Pi's own retries, the same worker waits and goes on", async () => {
  const night = await useNight([{ id: "A" }], { A: [write("half.txt", ""), ...Array(4).fill(fail(503, "down"))] });
  expect((await night.go()).cards.A).toMatchObject({ verdict: "verified", turns: 3 });
  expect(night.turns[5].last).toContain("Go on from where you were");
  expect(night.turns[5].time).toBeGreaterThanOrEqual(night.record().pauses[0].until);
});

test.each([
  [fail(429, "later", { "retry-after": "999999" }), "limit", "blocked"],
  [fail(401, "logged out"), "error", "failed"],
])("a provider that will not serve tonight ends the journey, and fails no further card", async (reply, state, A) => {
  const night = await useNight([{ id: "A" }, { id: "B" }], { A: [reply] });
  expect(await night.go("--concurrency", "1")).toMatchObject({ state, verdicts: { A, B: "blocked" } });
  expect(night.turns).toHaveLength(1);
});

// A machine that shuts down sends SIGTERM.
test.each(["SIGKILL", "SIGTERM"])(
  "after %s, nothing finished runs again, and half-done work is taken over",
  async (signal) => {
    const night = await useNight([{ id: "A" }, { id: "B" }, { id: "C", after: "B" }], {
      B: [write("half.txt", "half\n"), hang()],
    });
    const first = night.start("--concurrency", "1");
    await until(() => night.turns.length === 4);
    first.child.kill(signal);
    await first;
    expect(night.record()).toMatchObject({
      state: "interrupted",
      cards: [{ state: "verified" }, { state: "queued" }, {}],
    });
    expect((await night.json("board", "pulse")).workers).toEqual([]);

    const result = resultOf(await night.belay(["run", "--json"]));
    expect(result).toMatchObject({ code: 0, costUsd: 0.08, verdicts: { A: "verified", B: "verified", C: "verified" } });
    expect(result.cards.B.files.map(({ path }) => path)).toEqual(["B.txt", "half.txt"]);
    expect(prompted(night.turns)).toEqual(["A", "B", "C"]);
    expect(globSync(join(night.agent, "belay-work/attempts/*"))).toEqual([]);
    expect(await night.json("audit")).toMatchObject({ intact: true });
    for (const target of ["half.txt", "half.txt:1"]) {
      expect((await night.json("why", target, "--at", "belay/B")).changes).toMatchObject([
        { calls: [{ label: "write half.txt" }], prompts: [{ label: expect.stringContaining("Your task") }] },
      ]);
    }
  },
);

test("a runner that slept past its lease loses the journey, and its late result does not count", async () => {
  const { promise: woken, resolve: wake } = Promise.withResolvers();
  const night = await useNight([{ id: "A" }], { A: [write("half.txt", ""), () => woken] });
  const first = night.start();
  await until(() => night.turns.length === 2);
  first.child.kill("SIGSTOP");
  // For the second runner, and its worker, ten minutes have passed.
  writeFiles(night.root, { "later.cjs": "const now = Date.now; Date.now = () => now() + 600_000;" });
  const later = { env: { NODE_OPTIONS: `--require ${join(night.root, "later.cjs")}` } };
  const second = await night.belay(["run", "--json"], later).finally(() => first.child.kill("SIGCONT"));
  wake(write("late.txt", ""));
  await first;
  expect(resultOf(second).cards.A.files.map(({ path }) => path)).toEqual(["A.txt", "half.txt"]);
  expect(night.record()).toMatchObject({ state: "finished", cards: [{ state: "verified" }] });
  expect(night.git("branch", "--list", "belay/*")).toBe("  belay/A");
  expect(await night.lanes()).toEqual({ A: "Review" });
});

test("a detached journey outlives its starter, shows in the pulse, and is stopped by card and as a whole", async () => {
  const half = () => [write("half.txt", ""), bash("sleep 999")];
  const night = await useNight([{ id: "A" }, { id: "B" }, { id: "C" }], { A: half(), B: half() });
  try {
    expect(await night.go("--detach", "--concurrency", "1")).toMatchObject({ code: 0, state: "running" });
    await until(async () => (await night.json("board", "pulse")).workers[0]?.doing === "bash sleep 999");
    expect(await night.json("board", "pulse")).toMatchObject({
      cards: [{ id: "B" }, { id: "C" }],
      capacity: { total: 1, free: 0 },
      workers: [{ card: "A", liveness: "working", model: "scripted/model" }],
    });
    expect((await night.start()).stderr).toContain("is already running B, C");
    const stranger = { env: { PI_CODING_AGENT_DIR: join(night.root, "other") } };
    expect((await night.belay(["run", "--yes"], stranger)).stderr).toContain("Another user's Belay is dispatching");
    expect((await night.belay(["run", "--handed", night.record().id])).stderr).toContain("not handed to this process");

    await night.belay(["stop", "A"]);
    await until(() => night.turns.length === 4);
  } finally {
    expect(await night.belay(["stop"])).toMatchObject({ code: 0, stdout: expect.stringContaining("0 of 3 cards") });
  }
  expect(night.record()).toMatchObject({ state: "stopped", cards: Array(3).fill({ state: "blocked" }) });
  expect(night.git("ls-tree", "--name-only", "belay/A")).toContain("half.txt");
  expect(prompted(night.turns)).toEqual(["A", "B"]);
  expect(await night.lanes()).toEqual({ A: "Backlog", B: "Backlog", C: "Backlog" });
});
