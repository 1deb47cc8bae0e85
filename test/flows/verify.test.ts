import { globSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { useProject } from "../support/attempts.ts";
import { MENDED, TESTS, writeFiles } from "../support/index.ts";
import { usePi } from "../support/rpc.ts";

async function verify(project, ...args) {
  const { code, stdout, stderr } = await project.belay(["verify", "--json", ...args]);
  expect(stdout, stderr).not.toBe("");
  return { code, ...JSON.parse(stdout) };
}

test("verifies staged, unstaged and untracked work, and writes nothing in the repository", async () => {
  const project = await useProject([]);
  expect(await verify(project)).toMatchObject({
    code: 1,
    verdict: "failed",
    reasons: [expect.stringContaining("Nothing changed")],
  });

  writeFiles(project.project, {
    "src/price.js": 'export * from "./round.js";\n',
    "staged.txt": "",
    "src/round.js": MENDED,
    ".env": "A=1",
  });
  project.git("add", "staged.txt");
  const state = () =>
    globSync(["**/*", ".git/**/*"], { cwd: project.project }).map((path) => [
      path,
      statSync(join(project.project, path)).ctimeMs,
    ]);
  const before = state();
  const result = await verify(project);
  expect(result).toMatchObject({
    code: 0,
    verdict: "verified",
    reasons: [],
    checks: { transition: "failing-to-passing" },
  });
  expect(result.files.map(({ path }) => path)).toEqual(["src/price.js", "src/round.js", "staged.txt"]);
  expect(state()).toEqual(before);
  project.git("add", "src");
  expect(result.tree).toBe(project.git("write-tree"));
  expect(await project.belay(["audit"])).toMatchObject({ code: 0 });
});

test("work that changes meanwhile is not called verified, and a time limit blocks", async () => {
  const project = await useProject([]);
  writeFiles(project.project, { "src/price.js": MENDED });
  const running = project.belay(["verify", "--json", "--check", "sleep 1"]);
  await vi.waitUntil(() => running.output.stderr.includes("passed"), { timeout: 60_000, interval: 10 });
  writeFiles(project.project, { "src/price.js": "broken" });
  expect(JSON.parse((await running).stdout)).toMatchObject({
    verdict: "needs-review",
    reasons: [expect.stringContaining("changed while")],
  });
  expect(await verify(project, "--check", "sleep 99", "--max-time", "1s")).toMatchObject({
    code: 1,
    verdict: "blocked",
  });
});

test("ending the session stops /verify, and leaves nothing behind", async () => {
  const project = await useProject([]);
  writeFiles(project.project, { "src/price.js": MENDED });
  const pi = usePi(project);
  pi.send({ type: "prompt", message: "/verify sleep 99" });
  await vi.waitUntil(() => JSON.stringify(pi.records).includes("base: sleep 99"), { timeout: 60_000 });
  await pi.stop();
  expect(globSync(join(project.agent, "belay-work/attempts/*"))).toEqual([]);
});

test("links that an agent left in the git folder carry no secret into a check", async () => {
  const project = await useProject([]);
  writeFiles(project.home, { ".ssh/id": "made-up secret", ".private/notes": "made-up secret", "project/new.txt": "" });
  await project.run("sh", [
    "-c",
    "ln -sf ~/.ssh/id .git/info/exclude; mkdir .git/lfs; ln -s ~/.private .git/lfs/objects",
  ]);
  const { failing } = await verify(project, "--check", "echo looked; cat .git/info/exclude ~/.private/notes");
  expect(failing[0].output).toContain("looked");
  expect(failing[0].output).not.toContain("secret");
});

test("/verify shows its result to the person, and to the model with the next message", async () => {
  const project = await useProject([]);
  writeFiles(project.project, { "test/price.test.js": TESTS.replace("1.26", "1.25") });
  const { stderr } = await project.belay(["pi", "-p", "/verify", "What now?"]);
  const expected = /uncommitted work: needs-review[\s\S]*only thanks to/;
  expect(stderr).toMatch(expected);
  expect(project.model.seen("user")).toEqual([expect.stringMatching(expected), "What now?"]);
});
