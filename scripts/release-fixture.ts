// Uses this build as a person would, and keeps what it stored as test/releases/VERSION/home.tar.gz. Run it once for a release.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { globSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { homedir, hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync, inflateRawSync } from "node:zlib";
import { HOME, PACKAGE, PROJECT, runAtHome } from "../test/releases/home.ts";
import { BELAY, CHECKOUT, writeFiles } from "../test/support/machine.ts";
import { playWorkers } from "../test/support/night.ts";
import { bash, say, startModel, write } from "../test/support/scripted-model.ts";

const AGENT = ".pi/agent";
/** What can be made again, or belongs to the scripted model. */
const LEFT_OUT = [
  "belay-work",
  "belay/index",
  "belay/proxy-authority.json",
  "auth.json",
  "models.json",
  "settings.json",
];

/** With a `prompt` it is Pi in RPC mode, and each dialog is answered with "always". */
async function belay(args, { exitCode = 0, env = {}, prompt = "" } = {}) {
  const child = spawn("node", [BELAY, ...args], {
    env: { ...process.env, ...env },
    stdio: ["pipe", "pipe", "inherit"],
  });
  const send = (record) => child.stdin.write(`${JSON.stringify(record)}\n`);
  const closed = once(child, "close");
  if (prompt) send({ type: "prompt", message: prompt });
  else child.stdin.end();
  for await (const line of createInterface({ input: child.stdout })) {
    const { type, id, options } = prompt ? JSON.parse(line) : {};
    if (options) send({ type: "extension_ui_response", id, value: options.find((each) => each.startsWith("Always")) });
    if (type === "agent_settled") child.stdin.end();
  }
  const [code] = await closed;
  if (code !== exitCode) throw new Error(`belay ${args.join(" ")} exited with ${code}.`);
}

async function useBelay() {
  const git = (...args) => execFileSync("git", args);
  const model = await startModel();
  const session = (prompt, ...script) => {
    model.script = script;
    return belay(["pi", "--mode", "rpc"], { prompt });
  };
  model.install(join(HOME, AGENT));
  writeFiles(HOME, { ".gitconfig": "[user]\nname = Me\nemail = me@example.com\n", "shop/prices.txt": "tea 2\n" });
  writeFiles(join(HOME, AGENT), { "SYSTEM.md": "You look after a tea shop.\n" });
  git("init", "--quiet", "--template=", "--initial-branch=main");
  git("add", "--all");
  git("commit", "--quiet", "--message", "List the prices");

  await session("What does tea cost?", bash("cat prices.txt"), say("Tea costs 2."));
  await sleep(1500);
  await belay(["gc", "--older-than", "1s", "--yes"]);
  await belay(["grants", "add", "deny", "--command", "npm publish", "--reason", "CI publishes", "--yes"]);

  await belay(["board", "add", "Make menu.txt", "--check", "test -f menu.txt"]);
  await belay(["board", "add", "Make hours.txt", "--check", "grep -q noon hours.txt"]);
  playWorkers(model);
  await belay(["run", "--yes", "--concurrency", "1", "--repairs", "0"], { exitCode: 1 });
  await belay(["accept", "--yes"]);

  const other = { env: { PI_CODING_AGENT_DIR: "/home/other" } };
  await belay(["verify", "--check", "true"], other);
  await belay(["export", `${HOME}/other.belay`], other);
  await belay(["import", `${HOME}/other.belay`]);

  const steps = [write(`${HOME}/notes.txt`, "Tea is dearer.\n"), bash("npm publish"), write("prices.txt", "tea 3\n")];
  await session("Raise the price of tea", ...steps, say("Tea costs 3 now."));
  await belay(["gc", "--yes"]);
  await belay(["export", `${HOME}/mine.belay`]);
  model.close();
}

/** The files' bytes, and what is compressed in the exports and the ledger. */
function contentsOf(folder) {
  const files = globSync(["**", "**/.*/**"], { cwd: folder }).filter((path) => statSync(join(folder, path)).isFile());
  const read = (path) => (path.endsWith(".belay") ? gunzipSync : Buffer.from)(readFileSync(join(folder, path)));
  const contents = files.map((path) => [path, read(path)]);
  using ledger = new DatabaseSync(join(folder, AGENT, "belay/ledger.db"));
  const packed = ledger.prepare("SELECT data FROM packed").all();
  return [...contents, ...packed.map(({ data }) => ["ledger.db", inflateRawSync(data)])];
}

function pack() {
  const { version } = JSON.parse(readFileSync(join(CHECKOUT, "package.json"), "utf8"));
  const [folder, release] = [mkdtempSync(join(tmpdir(), "belay-release-")), join(CHECKOUT, "test/releases", version)];
  try {
    mkdirSync(join(folder, "shop"));
    runAtHome(folder, ["node", `${PACKAGE}/scripts/release-fixture.ts`]);
    for (const path of LEFT_OUT) rmSync(join(folder, AGENT, path), { recursive: true, force: true });
    for (const [path, bytes] of contentsOf(folder)) {
      const own = [CHECKOUT, folder, `${homedir()}/`, `"${hostname()}"`, `@${hostname()}`].find((each) =>
        bytes.includes(each),
      );
      if (own) throw new Error(`${path} holds ${own}.`);
    }
    mkdirSync(release, { recursive: true });
    const anonymous = ["--owner=0", "--group=0", "--numeric-owner"];
    execFileSync("tar", ["-czf", join(release, "home.tar.gz"), ...anonymous, "-C", folder, "."]);
    console.log("Now record what Belay says of it: scripts/test test/releases --update");
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

if (process.cwd() === PROJECT) await useBelay();
else pack();
