// What needs no guest.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createRedactor } from "../../../src/base/secrets/index.ts";
import { isInside, realPath } from "../../../src/base/system/index.ts";
import { takeChanges } from "../../../src/features/microvm/changes.ts";
import { framesOf, sendFrame } from "../../../src/features/microvm/frames.ts";
import { guestSources } from "../../../src/features/microvm/guests.ts";
import { needProgram, needSupportedHost } from "../../../src/features/microvm/host.ts";
import { Judge } from "../../../src/features/microvm/judge.ts";
import { mirrorChanges } from "../../../src/features/microvm/landing.ts";
import { HOME, TIERS } from "../../../src/features/microvm/rules.ts";
import { holdsSecret } from "../../../src/features/microvm/secrets.ts";
import { entryOf } from "../../../src/features/microvm/tree.ts";
import { useProject } from "../../support/attempts.ts";
import { useMachine, writeFiles } from "../../support/index.ts";
import { SCENARIOS } from "./scenarios.ts";
import { canBoot } from "./support.ts";

const judgeOf = (more = {}) =>
  new Judge({
    workspace: "/w",
    home: "/home/me",
    toolRoots: ["/opt/node"],
    loopback: false,
    isInScope: () => true,
    ...more,
  });
const callOf = (kind, subject, ...details) => ({ kind, pid: "7", subject, details });

test("the table has 80 scenarios or more, and each rule has one that always runs", () => {
  expect(SCENARIOS.length).toBeGreaterThanOrEqual(80);
  const always = SCENARIOS.filter(({ ci }) => ci);
  const rules = always.flatMap(({ killed, denied = [], probes }) => [killed, ...denied, probes && "monitoring-probe"]);
  expect([...new Set(rules.filter(Boolean))].sort()).toEqual(Object.keys(TIERS).sort());
});

test.skipIf(!canBoot)("the guest's first process compiles without a warning", () => {
  const sources = guestSources().filter((path) => path.endsWith(".c"));
  const warnings = ["-Wall", "-Wextra", "-Wno-unused-parameter", "-Wno-missing-field-initializers"];
  const compiled = spawnSync(needProgram("cc"), [...warnings, "-fsyntax-only", ...sources], { encoding: "utf8" });
  expect(compiled).toMatchObject({ status: 0, stderr: "" });
});

describe("the rules", () => {
  test.each([
    ["npm --prefix sub install", "package-install"],
    ["pip3.11 -q install a", "package-install"],
    ["python3 -Impip install a", "package-install"],
    ["uv pip install a", "package-install"],
    ["node /opt/node/npm-cli.js i", "package-install"],
    ["pip config set global.index-url x", "registry-settings"],
    ["npm run install", undefined],
    ["npm test -- add", undefined],
    ["npm config get registry", undefined],
    ["node build.js install", undefined],
    ["python3 -m pytest add", undefined],
    ["git add .", undefined],
  ])("%s: %s", (line, rule) => {
    const [name, ...args] = line.split(" ");
    expect(judgeOf().judge(callOf("exec", `/usr/bin/${name}`, name, ...args)).trip?.rule).toBe(rule);
  });

  test("a loopback policy opens no other address", () => {
    const actions = ["127.0.0.1", "::1", "::ffff:127.0.0.1", "192.0.2.1", "2001:db8::1", "::ffff:192.0.2.1"].map(
      (address) => judgeOf({ loopback: true }).judge(callOf("connect", address)).action,
    );
    expect(actions).toEqual(["allow", "allow", "allow", "kill", "kill", "kill"]);
  });

  test("the guest reports every path that a rule could match", async () => {
    const roots = fc.constantFrom(
      "",
      "/w",
      HOME,
      "/home/me",
      "/opt/node",
      "/proc/1",
      "/proc/9",
      "/tmp",
      "/run",
      "/dev",
      "/var/log",
    );
    const names = ".ssh .npmrc .cargo config package.json belay agents tmux-0 environ status vport0p1 usr x .pip".split(
      " ",
    );
    const paths = fc.tuple(roots, fc.array(fc.constantFrom(...names), { minLength: 1, maxLength: 3 }));
    const property = fc.property(paths, fc.constantFrom("read", "list", "write"), ([root, rest], use) => {
      const judge = judgeOf({ isInScope: () => false });
      const path = [root, ...rest].join("/");
      const isReported = judge.watches.some(
        (watch) =>
          (use === "write" ? "awn" : "a").includes(watch[0]) &&
          (watch[0] === "n" ? rest.at(-1) : path).startsWith(watch.slice(1)),
      );
      expect(isReported || judge.judge(callOf(use, path)).action === "allow").toBe(true);
    });
    await fc.assert(property, { numRuns: 2000 });
  });
});

test("frames survive being cut anywhere, and a huge one is refused", async () => {
  const property = fc.asyncProperty(fc.array(fc.uint8Array()), fc.integer({ min: 1, max: 9 }), async (bodies, size) => {
    const wire = new PassThrough();
    for (const body of bodies) sendFrame(wire, "c", body);
    const bytes = wire.read() ?? Buffer.alloc(0);
    const pieces = Array.from({ length: bytes.length }, (_, n) => bytes.subarray(n * size, (n + 1) * size));
    const frames = await Array.fromAsync(framesOf(Readable.from(pieces)));
    expect(frames.map(({ payload }) => new Uint8Array(payload))).toEqual(bodies);
  });
  await fc.assert(property);
  await expect(framesOf(Readable.from([Buffer.alloc(5, 255)])).next()).rejects.toThrow("cannot read");
});

test("whatever a guest lists, nothing lands or leads outside the workspace, or in its .git", async () => {
  const { root } = useMachine();
  const path = fc.array(fc.constantFrom("a", "b", "..", ".", ".git", ".GIT", "out"), { minLength: 1, maxLength: 3 });
  const entry = fc.tuple(path, fc.constantFrom(0o40755, 0o100644, 0o120777), path);
  let round = 0;
  const property = fc.asyncProperty(fc.array(entry, { minLength: 1, maxLength: 12 }), async (entries) => {
    const around = join(root, String(++round));
    const workspace = join(around, "w");
    mkdirSync(join(workspace, ".git"), { recursive: true });
    symlinkSync(around, join(workspace, "out"));
    const listed = entries.map(([names, mode, target]) => [[workspace, ...names].join("/"), mode, target.join("/")]);
    const job = {
      async request(type, [wanted], onFrame) {
        if (type === "R") onFrame({ payload: Buffer.from(listed.findLast(([at]) => at === wanted)?.[2] ?? "a") });
        else for (const [at, mode] of listed) onFrame({ payload: Buffer.from(`${at}\0${mode}\0${99}\0stamp\0`) });
      },
    };
    const { changes } = await takeChanges(job, workspace);
    mirrorChanges(workspace, changes);
    expect([readdirSync(around), readdirSync(join(workspace, ".git"))]).toEqual([["w"], []]);
    for (const landed of changes.map((change) => join(workspace, change.path)).filter(existsSync)) {
      expect(isInside(realPath(landed), workspace) && !/\/\.git(\/|$)/i.test(realPath(landed))).toBe(true);
    }
  });
  await fc.assert(property, { numRuns: 300 });
});

test("a token is found however its file was saved, and code that speaks of one is kept", () => {
  const { project } = useMachine();
  const line = `//registry.example/:_authToken=npm_${"a1".repeat(18)}`;
  const files = { "a/.npmrc": `\ufeff${line}\r\n`, "b/.npmrc": "save-exact=true", "login.ts": 'password = "made-up"' };
  writeFiles(project, files);
  const holds = (name) => holdsSecret(entryOf(join(project, name), 0), true, createRedactor({}));
  writeFileSync(join(project, ".npmrc"), `\ufeff${line}`, "utf16le");
  expect([...Object.keys(files), ".npmrc"].map(holds)).toEqual([true, false, false, true]);
});

describe("refusals before anything starts", () => {
  test("other hosts are named as unsupported", () => {
    expect(() => needSupportedHost("darwin", "arm64")).toThrow("darwin on arm64 is unsupported");
    expect(() => needSupportedHost("linux", "arm64")).toThrow("linux on arm64 is unsupported");
  });

  test.skipIf(process.arch !== "x64")("without QEMU, the command that installs it is named", async () => {
    const machine = useMachine();
    const { code, stderr } = await machine.belay(["vm", "run", "--", "touch made"], { env: { PATH: machine.root } });
    expect([code, stderr]).toEqual([2, expect.stringMatching(/qemu-system-x86_64 is not on PATH[\s\S]*sudo .* qemu/)]);
    expect(readdirSync(machine.project)).toEqual([]);
  });

  test.skipIf(!canBoot)("with nobody to confirm a target, nothing is prepared, run or saved", async () => {
    const machine = useMachine();
    for (const args of [["prepare"], ["run", "--", "true"]])
      expect(await machine.belay(["vm", ...args])).toMatchObject({ code: 2, stderr: expect.stringMatching(/--yes/) });
    expect(existsSync(join(machine.state, "vm"))).toBe(false);
  });

  test.each(['{"format":2}', "{"])("the saved target %s is not taken for this machine", async (text) => {
    const machine = useMachine();
    writeFiles(machine.state, { "vm/target.json": text });
    const refusal = { code: 2, stderr: expect.stringContaining("is damaged, or a newer Belay wrote it") };
    expect(await machine.belay(["vm", "run", "--yes", "--", "true"])).toMatchObject(refusal);
  });

  test("with no VM, an attempt is blocked, and neither its set-up nor its worker runs", async () => {
    const { attempt, model } = await useProject([]);
    const result = await attempt(["--in", "microvm", "--setup", "false"]);
    expect(result).toMatchObject({ verdict: "blocked", branch: null, reasons: [expect.stringMatching(/^No VM /)] });
    expect(model.requests).toEqual([]);
  });

  test.each([
    [["run", "--memory", "lots", "--", "true"], "Expected a size"],
    [["target", "--yes", "--", "-oProxyCommand=x"], "is not a target"],
    [["apply", "../x", "--yes"], "No run called"],
  ])("vm %j", async (args, message) => {
    expect(await useMachine().belay(["vm", ...args])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  });
});
