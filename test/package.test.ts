// Installs the package as users do, from a copy of this checkout, and does the main job with it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, globSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import manifest from "../package.json" with { type: "json" };
import { attemptOf, useProject } from "./support/attempts.ts";
import { bash, CHECKOUT, createMachine, MENDED, write } from "./support/index.ts";
import { REGISTRY_ENV as env, npmSetting } from "./support/registry.ts";

const TIMEOUT_MS = 300_000;
const publisher = createMachine();
const sources = {};
const gitServer = createServer({ pauseOnConnect: true }, (socket) => {
  const daemon = ["daemon", "--inetd", "--export-all", `--base-path=${publisher.root}`];
  spawn("git", daemon, { stdio: [socket, socket, "ignore"], env: publisher.env }).on("exit", () => socket.destroy());
});

async function succeed(running) {
  const result = await running;
  expect(result.code, result.stdout + result.stderr).toBe(0);
  return result.stdout;
}

beforeAll(async () => {
  const files = execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: CHECKOUT,
    encoding: "utf8",
  });
  for (const file of files.split("\0").filter((path) => path && existsSync(join(CHECKOUT, path)))) {
    cpSync(join(CHECKOUT, file), join(publisher.project, file));
  }
  publisher.commit({});
  mkdirSync(join(publisher.root, "belay"));
  publisher.git("clone", "--bare", ".", join(publisher.root, "belay/pi-belay.git"));
  await once(gitServer.listen(0, "127.0.0.1"), "listening");
  sources.git = `git://127.0.0.1:${gitServer.address().port}/belay/pi-belay.git`;

  await succeed(publisher.run("npm", ["pack"], { env }));
  [sources.tarball] = globSync(join(publisher.project, "*.tgz"));
}, TIMEOUT_MS);

afterAll(() => {
  gitServer.close();
  publisher.remove();
});

async function expectMainJob(project, belay) {
  project.model.script = [write("src/price.js", MENDED)];
  const attempt = attemptOf(await project.run(belay, ["run", "--yes", "--json", "--task", "Mend the rounding bug"]));
  expect(attempt).toMatchObject({ verdict: "verified", checks: { evidence: "named-tests" } });
}

test("the tarball is small, and holds all that the manifest names and no source", () => {
  const files = execFileSync("tar", ["-tzf", sources.tarball], { encoding: "utf8" }).split("\n");
  const tops = new Set(files.filter(Boolean).map((file) => file.split("/")[1]));
  expect([...tops].sort()).toEqual([...manifest.files, "LICENSE", "README.md", "package.json"].sort());
  expect(statSync(sources.tarball).size).toBeLessThan(3_000_000);
  // Pi shows the entries of a changelog by their versions.
  expect(readFileSync(join(CHECKOUT, "CHANGELOG.md"), "utf8")).toContain(`\n## [${manifest.version}] - `);
});

test.each(["tarball", "git"])("npm install --global, from the %s", { timeout: TIMEOUT_MS }, async (kind) => {
  const project = await useProject([]);
  const prefix = join(project.home, ".npm-global");
  const install = () =>
    succeed(project.run("npm", ["install", "--global", "--prefix", prefix, sources[kind]], { env }));
  await install();
  // npm 10 cannot install a git URL globally over an earlier copy.
  if (kind === "tarball" || Number.parseInt(npmSetting("npm-version"), 10) > 10) await install();
  const installed = globSync("{*,@*/*}/package.json", { cwd: join(prefix, "lib/node_modules/pi-belay/node_modules") });
  expect(installed.map(dirname)).toEqual(Object.keys(manifest.dependencies ?? {}));
  await expectMainJob(project, join(prefix, "bin/belay"));
});

test.each([
  ["tarball", () => `npm:pi-belay@file:${sources.tarball}`],
  ["git", () => `git:${sources.git}`],
])("pi install, from the %s, and its removal", { timeout: TIMEOUT_MS }, async (_, source) => {
  const project = await useProject([bash("git push --force origin main")]);
  const prefix = join(project.home, ".npm-global");
  // The person who runs these tests may have the command already.
  const folders = process.env.PATH.split(delimiter).filter((folder) => !existsSync(join(folder, "belay")));
  const PATH = [join(CHECKOUT, ".tools/bin"), ...folders].join(delimiter);
  const run = (program, args, more) =>
    succeed(project.run(program, args, { env: { ...env, PATH, npm_config_prefix: prefix, ...more } }));
  const settings = () => JSON.parse(readFileSync(join(project.agent, "settings.json"), "utf8"));
  const before = settings();

  await run("pi", ["install", source()], { PI_OFFLINE: "" });
  await run("pi", ["-p", "Go"]);
  expect(project.model.seen("tool")).toEqual([expect.stringContaining("Belay refused")]);

  const hint = async () => (await run("pi", ["--mode", "rpc", "--no-session"])).match(/npm install [^"]*/)?.[0];
  const link = await hint();
  expect([link, await hint()]).toEqual([expect.stringContaining(project.agent), undefined]);
  await run("sh", ["-c", link]);
  await expectMainJob(project, join(prefix, "bin/belay"));

  await run("npm", ["uninstall", "--global", "pi-belay"]);
  await run("pi", ["remove", source()]);
  expect(settings()).toEqual({ ...before, packages: [] });
  const pis = /^(sessions|npm|git|.*\.json)$/;
  expect(readdirSync(project.agent).filter((name) => !pis.test(name))).toEqual(["belay", "belay-work"]);
  expect(project.git("status", "--short", "--ignored")).toBe("");
  await run("pi", ["--continue", "-p", "Again"]);
  expect(project.model.seen("user")).toEqual(["Go", "Again"]);
});
