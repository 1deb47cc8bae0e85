// Projects and repositories as people really have them.
import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, existsSync, globSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findProgram } from "../../src/base/system/index.ts";
import { attemptOf, useProject } from "../support/attempts.ts";
import { bash, MENDED, useMachine, useModel, write, writeFiles } from "../support/index.ts";

const python = findProgram("python3");
const hasVenv = python && spawnSync(python, ["-c", "import venv"]).status === 0;

const PACKAGE = {
  "pyproject.toml": '[project]\nname = "shop"\n',
  "src/shop/__init__.py": "def total(): return 1\n",
  "plugins/extra.py": "NAME = 'old'\n",
  "tests/test_shop.py":
    "import unittest, dependency, extra, shop\nclass T(unittest.TestCase):\n  def test_total(self): self.assertEqual((shop.total(), extra.NAME), (2, 'new'))\n",
};

test.skipIf(!hasVenv)("a Python project gets the person's venv, which leads to each checkout's own code", async () => {
  const project = await useProject(
    [
      write("src/shop/__init__.py", "def total(): return 2\n"),
      write("plugins/extra.py", "NAME = 'new'\n"),
      bash("runner 2>&1 | tail -1"),
    ],
    PACKAGE,
  );
  const venv = join(project.project, ".venv");
  execFileSync(python, ["-m", "venv", "--without-pip", venv]);
  writeFiles(join(venv, globSync("lib/*/site-packages", { cwd: venv })[0]), {
    "dependency.py": "",
    "__editable__.extra.pth": `${project.project}/plugins\n`,
    // An installed copy, with which the tests would pass on any commit.
    "shop/__init__.py": "def total(): return 2\n",
  });
  writeFiles(venv, {
    "bin/runner": `#!${venv}/bin/python\nimport unittest\nunittest.main(None, argv=["", "discover", "-v", "tests"])\n`,
  });
  chmodSync(join(venv, "bin/runner"), 0o755);

  const attempt = await project.attempt([
    "--check",
    "runner",
    "--check",
    "python -c 'import shop; exit(2 - shop.total())'",
  ]);
  expect(attempt).toMatchObject({ verdict: "verified", checks: { tests: { mended: 1 } } });
  expect(attempt.files.map(({ path }) => path)).toEqual(["plugins/extra.py", "src/shop/__init__.py"]);
  expect(project.model.seen("tool").at(-1)).toContain("OK");
  const { stdout } = await project.belay(["log", `attempt:${attempt.attempt}`, "--json"]);
  expect(stdout.match(/"exitCode": 1\b/g)).toHaveLength(2);
});

test("a worker's Pi gets no secret that it does not need, and no program from the person's checkout", async () => {
  const project = await useProject([write("src/price.js", MENDED)]);
  const seen = join(project.root, "environment.json");
  writeFiles(project.agent, {
    "extensions/look.ts": `import { writeFileSync } from "node:fs";
      export default () => writeFileSync(${JSON.stringify(seen)}, JSON.stringify(process.env));`,
  });
  const PATH = `${project.project}/node_modules/.bin:${project.env.PATH}`;
  const env = { PATH, STRIPE_SECRET_KEY: "made-up", OPENAI_API_KEY: "made-up too" };
  expect(await project.attempt([], { env })).toMatchObject({ verdict: "verified" });
  const workers = JSON.parse(readFileSync(seen, "utf8"));
  expect(workers).toMatchObject({ OPENAI_API_KEY: "made-up too" });
  expect(workers).not.toHaveProperty("STRIPE_SECRET_KEY");
  expect(workers.PATH).not.toContain(project.project);
});

const hasReftable = spawnSync("git", ["init", "-h"], { encoding: "utf8" }).stdout.includes("ref-format");

test("work is run, merged and pushed in a SHA-256 repository with CRLF files, in a folder of another script", async () => {
  const machine = useMachine();
  await useModel(machine, [write("größe 1.txt", "new\r\n")]);
  const cwd = join(machine.home, "мой проект: 2");
  mkdirSync(cwd);
  const git = (...args) => machine.git("-C", cwd, ...args);
  const format = ["--object-format=sha256", ...(hasReftable ? ["--ref-format=reftable"] : [])];
  git("init", ...format);
  git("init", "--bare", ...format, "../remote.git");
  git("remote", "add", "origin", join(machine.home, "remote.git"));
  git("config", "core.autocrlf", "true");
  const belay = (...args) => machine.belay([...args, "--yes", "--json"], { cwd });
  const run = () => belay("run", "--task", "Mend it", "--check", "grep -q new größe*");
  expect(await run()).toMatchObject({ code: 2, stderr: expect.stringContaining("no commit to start from") });

  for (const name of ["größe 1.txt", "other.txt"]) writeFiles(cwd, { [name]: "old\r\n" });
  git("add", ".");
  git("commit", "-m", "First");
  expect(attemptOf(await run())).toMatchObject({ verdict: "verified", files: [{ path: "größe 1.txt", added: 1 }] });
  git("commit", "--allow-empty", "-m", "Second");
  expect(await belay("accept", "--push")).toMatchObject({ code: 0 });
  expect(readFileSync(join(cwd, "größe 1.txt"), "utf8")).toBe("new\r\n");
  expect(git("-C", "../remote.git", "cat-file", "-s", "main:größe 1.txt")).toBe("4");
  expect(git("status", "--porcelain")).toBe("");
  expect(existsSync(join(cwd, ".git/reftable"))).toBe(hasReftable);
});
