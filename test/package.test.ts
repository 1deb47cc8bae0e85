// Installs the package as users do, from a copy of this checkout, and does the main job with it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, globSync, mkdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { attemptOf, useProject } from "./support/attempts.ts";
import { bash, CHECKOUT, createMachine, MENDED, write } from "./support/index.ts";

const TIMEOUT_MS = 300_000;
const publisher = createMachine();
const npmSetting = (name) =>
  execFileSync("npm", ["config", "get", name], { cwd: "/", encoding: "utf8", stdio: "pipe" }).trim();
/** This machine's way to its registry, with a made-up home folder. */
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => /_proxy$|CERT/i.test(name))),
  npm_config_userconfig: npmSetting("userconfig"),
  npm_config_cache: npmSetting("cache"),
  npm_config_prefer_offline: "true",
};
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

  await succeed(publisher.run("npm", ["ci", "--omit=dev", "--ignore-scripts"], { env }));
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

test.each(["tarball", "git"])("npm install --global, from the %s", { timeout: TIMEOUT_MS }, async (kind) => {
  const project = await useProject([]);
  const prefix = join(project.home, ".npm-global");
  const install = () =>
    succeed(project.run("npm", ["install", "--global", "--prefix", prefix, sources[kind]], { env }));
  await install();
  // npm 10 cannot install a git URL globally over an earlier copy.
  if (kind === "tarball" || Number.parseInt(npmSetting("npm-version"), 10) > 10) await install();
  await expectMainJob(project, join(prefix, "bin/belay"));
});

test.each([
  ["tarball", () => `npm:pi-belay@file:${sources.tarball}`, "npm/node_modules/.bin/belay"],
  ["git", () => `git:${sources.git}`, "git/**/bin/belay.js"],
])("pi install, from the %s", { timeout: TIMEOUT_MS }, async (_, source, belay) => {
  const project = await useProject([bash("git push --force origin main")]);
  await succeed(project.run("pi", ["install", source()], { env: { ...env, PI_OFFLINE: "" } }));
  await succeed(project.run("pi", ["-p", "Go"]));
  expect(project.model.seen("tool")).toEqual([expect.stringContaining("Belay refused")]);
  await expectMainJob(project, globSync(join(project.agent, belay))[0]);
});
