import { existsSync, readFileSync } from "node:fs";
import { Readable } from "node:stream";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { BelayError, digestOf } from "../../src/base/system/index.ts";
import { branchOf, checksOf, readPacket, taskOf } from "../../src/features/gddp/index.ts";
import { useProject } from "../support/attempts.ts";
import { BELAY, bash, say, useMachine, write, writeFiles } from "../support/index.ts";

const PACKET = {
  job_id: "job_7",
  node_id: "greeting",
  execution_attempt_id: "job_7:attempt:1",
  attempt_index: 1,
  title: "Greet",
  goal: "Write hello.txt",
  why: "Visitors get no greeting",
  constraints: ["Add no dependency", { keep: "it short" }],
  acceptance_criteria: [{ id: "a", criterion: "It greets", command: "grep hello hello.txt" }, "It is polite"],
  required_artifacts: ["notes/décision 1.md"],
  previous_findings: { findings: [{ summary: "The last one shouted" }] },
  expected_base_commit_sha: "a".repeat(40),
};
const WORK = [write("hello.txt", "hello\n"), write("notes/décision 1.md", "Done\n"), say("Done.")];
const read = (text) => readPacket(Readable.from([Buffer.from(text)]));

async function useExecutor(script) {
  const project = await useProject([...script], { "README.md": "A project\n" });
  const start = (args, changes, options) =>
    project.belay(["gddp", ...args], {
      input: JSON.stringify({ ...PACKET, expected_base_commit_sha: project.base, ...changes }),
      ...options,
    });
  const send = async (...args) => {
    const result = await start(...args);
    expect(result.stdout).toMatch(/^.+\n$/);
    return { ...result, handoff: JSON.parse(result.stdout) };
  };
  return { ...project, start, send };
}

test("a packet becomes a commit on its base, a branch and one handoff line", async () => {
  const project = await useExecutor(WORK);
  const head = project.commit({ "later.txt": "Not in the base\n" });
  project.git("branch", "gddp/attempt-job_7-attempt-0");
  const args = ["--yes", "--repository", project.project];
  const { code, stderr, handoff } = await project.send(args, {}, { cwd: project.home });
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(handoff).toEqual({
    schema: "gddp.local_result.v1",
    result_commit_sha: project.git("rev-parse", "gddp/attempt-job_7-attempt-1"),
    result_ref: "gddp/attempt-job_7-attempt-1",
    expected_base_commit_sha: project.base,
    worktree_path: null,
    belay_verdict: "verified",
    belay_reasons: [],
    belay_receipt: expect.any(String),
    belay_receipt_digest: digestOf(JSON.parse(readFileSync(handoff.belay_receipt, "utf8"))),
  });
  expect(project.git("rev-parse", `${handoff.result_ref}^`, "HEAD")).toBe(`${project.base}\n${head}`);
  const prompt = JSON.stringify(project.model.requests[0].messages);
  for (const words of ["Add no dependency", "it short", "The last one shouted", "It is polite", "Visitors"])
    expect(prompt).toContain(words);
});

test.each([
  ["a missing artefact", [WORK[0]], {}],
  ["a failed criterion", WORK, { acceptance_criteria: [{ command: "echo 401 Unauthorized >&2; exit 1 # \u{e0100}" }] }],
])("%s fails, with the work saved and no output on stderr", async (_, script, changes) => {
  const project = await useExecutor([...script, say("Done.")]);
  project.git("branch", "gddp/attempt-job_7-attempt-1");
  const { code, stderr, handoff } = await project.send(["--yes", "--repairs", "0"], changes);
  expect(code).toBe(1);
  expect(stderr).toBe("belay: A check or the set-up failed. The handoff's belay_reasons say which.\n");
  expect(project.git("show", `${handoff.result_ref}:hello.txt`)).toBe("hello");
  expect(project.git("rev-parse", "gddp/attempt-job_7-attempt-1")).toBe(project.base);
});

test("it needs a standing policy or --yes, and keeps the policy's limits and profile", async () => {
  const project = await useExecutor([WORK[0], bash("python3 -c 1"), ...WORK]);
  const refused = await project.send([]);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("No standing policy") });
  expect(project.model.requests).toEqual([]);

  await project.belay(["board", "policy", "set", "--yes", "--max-turns", "2", "--profile", "strict"]);
  expect((await project.send(["--max-turns", "3"])).code).toBe(2);
  const { code, stderr, handoff } = await project.send([]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(handoff).toMatchObject({ belay_verdict: "blocked", belay_reasons: [expect.stringContaining("2 turns")] });
  expect(JSON.parse(readFileSync(handoff.belay_receipt, "utf8")).summary.refusals).toHaveLength(1);
});

test("packets that come at once each get their own branch and receipt", async () => {
  const project = await useExecutor([]);
  const send = (id) =>
    project.send(["--yes"], { execution_attempt_id: id, acceptance_criteria: [], required_artifacts: [] });
  const results = await Promise.all(["a", "b"].map(send));
  expect(results.map(({ code, handoff }) => [code, handoff.result_ref])).toEqual([
    [0, "gddp/attempt-a"],
    [0, "gddp/attempt-b"],
  ]);
  expect(results[0].handoff.belay_receipt).not.toBe(results[1].handoff.belay_receipt);
});

test("no change, with no failing check, is an empty commit", async () => {
  const project = await useExecutor([say("It is done already.")]);
  const { code, handoff } = await project.send(["--yes"], {
    acceptance_criteria: [],
    required_artifacts: ["README.md"],
  });
  expect(code).toBe(0);
  expect(project.git("rev-parse", `${handoff.result_ref}^`)).toBe(project.base);
  expect(project.git("diff", project.base, handoff.result_commit_sha)).toBe("");
});

test("SIGTERM to the process group saves the work, and leaves no journey to resume", async () => {
  const project = await useExecutor([WORK[0], bash("sleep 600")]);
  const input = JSON.stringify({ ...PACKET, expected_base_commit_sha: project.base });
  const running = project.run("setsid", [process.execPath, BELAY, "gddp", "--yes"], { input });
  await vi.waitUntil(() => project.model.requests.length === 2, { timeout: 100_000 });
  process.kill(-running.child.pid, "SIGTERM");
  const { code, stdout, stderr } = await running;
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(/^belay: It was stopped.*\n$/) });
  expect(project.git("show", `${JSON.parse(stdout).result_ref}:hello.txt`)).toBe("hello");
  expect(JSON.parse((await project.belay(["report", "--json"])).stdout).state).toBe("stopped");
});

test("a base or a branch that git does not take starts nothing", async () => {
  const project = await useExecutor([]);
  for (const [field, value] of [
    ["expected_base_commit_sha", "b".repeat(40)],
    ["execution_attempt_id", "a..b"],
  ]) {
    const { code, stderr, handoff } = await project.send(["--yes"], { [field]: value });
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(field) });
    expect(handoff).toMatchObject({ result_commit_sha: null, error: expect.stringContaining(field) });
  }
  expect(existsSync(`${project.state}/journeys`)).toBe(false);
});

test.each([
  ["", "is empty"],
  ["{} {}", "not one JSON document"],
  ["7", "must be an object"],
  [`{"constraints": ${"[".repeat(400_000)}${"]".repeat(400_000)}}`, "nested too deeply"],
  [Buffer.from("\ufeff{}", "utf16le"), "not in UTF-8"],
  [" ".repeat(2 ** 20 + 1), "1 MiB"],
  [{ goal: undefined }, "goal is wrong: it is missing"],
  [{ expected_base_commit_sha: null }, "commit's id"],
  [{ expected_base_commit_sha: "--all" }, "commit's id"],
  [{ required_artifacts: ["../x"] }, "inside the repository"],
  [{ acceptance_criteria: [{ command: ["ls"] }] }, "acceptance_criteria.0 is wrong"],
])("bad packet %#", async (input, message) => {
  const text = input.constructor === Object ? JSON.stringify({ ...PACKET, ...input }) : input;
  await expect(read(text)).rejects.toThrow(message);
});

test("a byte order mark and CRLF change nothing, and the project's checks stand in for commands", async () => {
  const packet = await read(`\ufeff${JSON.stringify(PACKET, null, 2).replaceAll("\n", "\r\n")}`);
  expect(packet).toEqual(await read(JSON.stringify(PACKET)));
  const artefact = expect.stringContaining("test -e 'notes/décision 1.md'");
  expect(checksOf(packet, ["npm test"])).toEqual([artefact, "grep hello hello.txt"]);
  expect(checksOf({ ...packet, acceptance_criteria: [] }, ["npm test"])).toEqual([artefact, "npm test"]);
});

test.each([
  [{ "my notes.md": "" }, 0],
  [{ ".gddp/my notes.md": "" }, 0],
  [{ "docs/my notes.md": "" }, 0],
  [{ "docs/executor-receipt.md": "# Receipt\n## my notes.md\nDone\n" }, 0],
  [{ "src/my notes.md": "", "executor-receipt.md": "See ## my notes.md\n" }, 1],
])("an artefact counts where GDDP looks for it: %j", async (files, code) => {
  const machine = useMachine();
  writeFiles(machine.project, files);
  const changes = { acceptance_criteria: [], required_artifacts: ["my notes.md", "merged_pr"] };
  const packet = await read(JSON.stringify({ ...PACKET, ...changes }));
  expect(taskOf(packet)).not.toContain("merged_pr");
  const [check, ...more] = checksOf(packet, []);
  expect([(await machine.run("bash", ["-c", check])).code > 0, more]).toEqual([code > 0, []]);
});

test("any JSON in any field gives a task or a clear error", async () => {
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...Object.keys(PACKET)), fc.jsonValue(), async (field, value) => {
      const packet = await read(JSON.stringify({ ...PACKET, [field]: value })).catch((error) => error);
      if (packet instanceof Error) return void expect(packet).toBeInstanceOf(BelayError);
      expect(taskOf(packet)).toContain(packet.goal);
      expect(branchOf(packet)).toMatch(/^gddp\/attempt-[\w./-]+$/);
    }),
  );
});
