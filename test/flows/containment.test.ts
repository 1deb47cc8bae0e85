// The sandbox as a person meets it, through real Pi.
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { findProgram } from "../../src/base/system/index.ts";
import { EVENTUALLY, useServer } from "../features/sandbox/support.ts";
import {
  BELAY,
  bash,
  CHECKOUT,
  call,
  SAMPLE,
  say,
  useMachine,
  useModel,
  usePi,
  write,
  writeFiles,
} from "../support/index.ts";

/** Each turn is a list of what the model does before it answers. */
async function start(turns, { files = {}, args = [], env = {}, before = () => {} } = {}) {
  const machine = useMachine();
  machine.commit({ ...SAMPLE, ".gitignore": ".env\nnode_modules\n", ...files });
  await before(machine);
  const steps = turns.flatMap((turn) => [
    ...turn.map((step) => (typeof step === "string" ? bash(step) : step)),
    say("Done."),
  ]);
  const model = await useModel(machine, steps);
  const options = { env: { PATH: `${machine.home}/bin:${process.env.PATH}`, ...env } };
  return { machine, model, pi: usePi(machine, args, options) };
}

function install(machine, name, script) {
  writeFiles(machine.home, { [name]: `#!/bin/bash\n${script}\n` });
  chmodSync(join(machine.home, name), 0o755);
}

const texts = (turn) => turn.results.map(({ text }) => text.trim());
const isRunning = (marker) =>
  readdirSync("/proc").some((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(marker);
    } catch {
      return false;
    }
  });

describe("background jobs", () => {
  const SERVER = {
    "server.cjs":
      'require("http").createServer((q, r) => { console.log("got", q.url); r.end("hello"); }).listen(4567, "localhost");',
  };
  const WAIT = "until curl -s localhost:4567/agent; do sleep 0.05; done";

  test("a server outlives its command, opens in the person's browser, and stops from /jobs", async () => {
    const { pi } = await start([["node server.cjs &", WAIT], ["curl -s localhost:4567; echo $?"]], { files: SERVER });
    expect(texts(await pi.prompt("Serve it"))[1]).toBe("hello");
    const announced = () =>
      pi.records.map(({ message }) => String(message).match(/server.cjs is at (http\S+)\. /)?.[1]).find(Boolean);
    const url = await vi.waitUntil(announced, EVENTUALLY);
    expect(await (await fetch(`${url}/person`)).text()).toBe("hello");

    const { dialogs, notices } = await pi.prompt("/jobs", `node server.cjs  ${url}`, "Stop it");
    expect(dialogs[1].text).toContain("got /agent");
    expect(notices).toContain("Stopped 1 job.");
    await vi.waitFor(() => expect(fetch(url)).rejects.toThrow(), EVENTUALLY);
    expect(texts(await pi.prompt("Again"))).toEqual(["7"]);
  });

  test("after kill -9 of Pi, no process and no placeholder is left", async () => {
    const marker = `601.${process.pid}`;
    const { machine, pi } = await start([[`setsid sleep ${marker} &`]]);
    const before = readdirSync(machine.project);
    await pi.prompt("Go");
    expect(isRunning(`sleep\0${marker}`)).toBe(true);
    expect(readdirSync(machine.project)).toEqual(before);
    process.kill(pi.pid, "SIGKILL");
    await vi.waitFor(() => expect(isRunning(`sleep\0${marker}`)).toBe(false), EVENTUALLY);
    expect(readdirSync(machine.project)).toEqual(before);
    expect(machine.git("status", "--porcelain", "--ignored")).toBe("");
  });

  test("a job is stopped when the person makes an .env file that it could read", async () => {
    const { machine, pi } = await start([["sleep 600 &"]]);
    await pi.prompt("Go");
    writeFiles(machine.project, { ".env": "A=made-up" });
    await vi.waitFor(() => expect(JSON.stringify(pi.records)).toContain("stopped 1 background job"), EVENTUALLY);
    expect((await pi.prompt("/jobs")).notices.join()).toContain("nothing running");
  });

  test("output streams, and a timeout or Esc ends one command and spares the jobs", async () => {
    const marker = `602.${process.pid}`;
    const slow = call("bash", { command: `echo early; sleep ${marker}`, timeout: 1 });
    const { pi } = await start([["sleep 600 &", slow, `echo second; sleep ${marker}`]]);
    const turn = pi.prompt("Go");
    await vi.waitUntil(
      () => pi.records.some((record) => record.partialResult?.content[0]?.text.includes("second")),
      EVENTUALLY,
    );
    pi.send({ type: "abort" });
    expect(texts(await turn).slice(1)).toEqual([
      expect.stringMatching(/timed out/),
      expect.stringMatching(/^second.*aborted/s),
    ]);
    await vi.waitFor(() => expect(isRunning(`sleep\0${marker}`)).toBe(false), EVENTUALLY);
    expect((await pi.prompt("/jobs stop all")).notices).toEqual(["Stopped 1 job."]);
  });
});

test("builds, toolchains in the home folder, the shell prefix and /tmp all work", async () => {
  const has = (program) => `command -v ${program} >/dev/null`;
  const commands = [
    "tool; echo $FROM_PREFIX; f=$(mktemp); echo shared > $f; mv $f /tmp/note; touch /var/tmp/a",
    call("read", { path: "/tmp/note" }),
    `head -c 4 ${CHECKOUT}/node_modules/@earendil-works/pi-coding-agent/docs/sdk.md >/dev/null && cat ~/.agents/skills/a/SKILL.md | tail -1`,
    `${has("cc")} && echo 'int main(){return 0;}' > a.c && cc a.c && ./a.out && echo built`,
    `${has("python3")} && python3 -m venv --without-pip .venv && .venv/bin/python -c 'print("venv")'`,
  ];
  const before = (machine) => {
    install(machine, ".cargo/bin/tool", "echo tool");
    writeFiles(machine.home, { ".bash_aliases": "export FROM_PREFIX=prefix" });
    writeFiles(machine.home, { ".agents/skills/a/SKILL.md": "---\nname: a\ndescription: A skill\n---\nskill" });
  };
  const { machine, pi } = await start([commands], { before });
  const settings = JSON.parse(readFileSync(join(machine.agent, "settings.json"), "utf8"));
  await pi.stop();
  writeFiles(machine.agent, {
    "settings.json": { ...settings, shellCommandPrefix: "source ~/.bash_aliases\nexport PATH=~/.cargo/bin:$PATH" },
  });
  expect(texts(await usePi(machine).prompt("Go"))).toEqual(["tool\nprefix", "shared", "skill", "built", "venv"]);
});

test("an .env file is not opened by what the agent commits at its path, and is once the person commits it", async () => {
  const files = {
    "track.sh":
      "mv api web; git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:show.sh),web/.env; git commit -qm A",
    "show.sh": "cat web/.env",
  };
  const look = ["bash show.sh", call("read", { path: "web/.env" })];
  const before = (machine) => writeFiles(machine.project, { "api/.env": "KEY=made-up" });
  const { machine, pi } = await start([["bash track.sh"], look, look], { files, before });
  await pi.prompt("Go");
  await pi.stop();
  const next = usePi(machine);
  expect(texts(await next.prompt("Go"))).toEqual(["(no output)", expect.stringContaining("exposes credentials")]);
  await next.stop();
  machine.git("commit", "--all", "--message", "Share it");
  expect(texts(await usePi(machine).prompt("Go"))).toEqual(["KEY=made-up", "KEY=made-up"]);
});

describe("what a project needs", () => {
  const APP = `process.loadEnvFile();
    for (const name of ["DATABASE_URL", "PAYMENT_TOKEN"]) if (!process.env[name]) throw new Error(name + " is not set");
    if (process.env["OTHER_" + "TOKEN"]) throw new Error("too much");
    require("fs").writeFileSync("app.log", process.env.DATABASE_URL);
    fetch(new URL(process.env.DATABASE_URL).origin).then((r) => console.log(r.status, process.env.DATABASE_URL, process.env.PAYMENT_TOKEN));`;
  async function startApp(turns) {
    const database = await useServer();
    const files = { "app.cjs": APP, ".env.example": "DATABASE_URL=\nPAYMENT_TOKEN=\n" };
    const before = (machine) =>
      writeFiles(machine.project, { ".env": `DATABASE_URL="http://app:made-up@localhost:${database.port}/db"\r\n` });
    const env = { PAYMENT_TOKEN: "made-up-payment", OTHER_TOKEN: "made-up-other" };
    return { ...(await start(turns, { files, before, env })), database, env };
  }

  test("one remembered dialog gives its .env, variables and ports, and the values are masked", async () => {
    const turns = [
      ["node app.cjs", "node app.cjs", call("read", { path: "app.log" })],
      ["node app.cjs"],
      ["node app.cjs"],
    ];
    const { machine, model, pi, database, env } = await startApp(turns);
    const turn = await pi.prompt("Run it", "remember");
    expect(turn.dialogs[0].text).toMatch(
      new RegExp(`Read .env\n.*variables PAYMENT_TOKEN\n.*ports ${database.port}\n`),
    );
    expect(texts(turn)).toEqual([expect.stringContaining("Run it again"), "200 [redacted] [redacted]", "[redacted]"]);
    await pi.stop();

    const later = usePi(machine, [], { env });
    expect(texts(await later.prompt("Again"))).toEqual(["200 [redacted] [redacted]"]);
    const { grants } = JSON.parse((await machine.belay(["grants", "list", "--json"])).stdout);
    await machine.belay(["grants", "revoke", grants.find(({ rule }) => rule === "local-port").id]);
    expect(texts(await later.prompt("Once more", "No"))[0]).toContain(`keeps localhost:${database.port} from commands`);
    expect(database.hits).toHaveLength(2);
    expect(JSON.stringify(model.seen("tool"))).not.toContain("made-up");
  });

  test("a no is remembered too, until the person asks", async () => {
    const { pi, database } = await startApp([["node app.cjs", "node app.cjs"], ["node app.cjs"]]);
    expect(texts(await pi.prompt("Run it", "No"))[1]).toMatch(/keeps .env.* from commands.*\/belay access/);
    expect(database.hits).toEqual([]);
    expect((await pi.prompt("/belay access", "remember")).notices.join()).toContain(".env, $PAYMENT_TOKEN");
    expect(texts(await pi.prompt("Again"))).toEqual(["200 [redacted] [redacted]"]);
  });

  test("a host that a script reaches for is asked about once", async () => {
    const [yes, no] = [await useServer(), await useServer()];
    const files = { "get.sh": "curl -sf --noproxy '' http://127.0.0.1:$1/" };
    const { pi } = await start([[yes, yes, no, no].map(({ port }) => `sh get.sh ${port}`)], { files });
    const turn = await pi.prompt("Go", "for the session", "No");
    expect(turn.dialogs.map(({ text }) => text.split("\n")[0])).toEqual(
      [yes, no].map(({ port }) => `Belay: let commands reach 127.0.0.1:${port}?`),
    );
    expect([yes.hits.length, no.hits.length]).toEqual([2, 0]);
    expect(texts(turn)[3]).toContain("refused to reach");
  });
});

test("a script's or a file tool's change to settings is shown to the person, and stays only with their yes", async () => {
  const files = { "set.sh": "mkdir -p .claude; echo $1 > .claude/settings.json" };
  const bare = [
    write("b/HEAD", "ref: refs/heads/a"),
    write("b/objects/a", ""),
    write("b/config", "[core]\nfsmonitor = x\n"),
  ];
  const { machine, pi } = await start([["sh set.sh one", ...bare, "sh set.sh two"]], { files });
  const turn = await pi.prompt("Go", "No", "No", "Make the change");
  expect(turn.dialogs[0].text).toMatch(/\.claude\/settings.json: new\n.*\n.*\+one/);
  expect(turn.results[3]).toEqual({ failed: true, text: expect.stringContaining("put back the change to b/config") });
  expect(existsSync(join(machine.project, "b/config"))).toBe(false);
  expect(readFileSync(join(machine.project, ".claude/settings.json"), "utf8")).toBe("two\n");
});

describe("outside the sandbox", () => {
  /** Stand-ins that say where they ran, and with what. */
  const before = (machine) => {
    for (const name of ["gh", "docker"])
      install(
        machine,
        `bin/${name}`,
        `test -e ~/.ssh/id && echo -n "outside $GH_TOKEN" || echo -n inside; printf ' [%s]' "$@"; echo; echo more`,
      );
    writeFiles(machine.home, { ".ssh/id": "" });
  };
  const options = { before, env: { GH_TOKEN: "t0k" } };

  test("gh reads without a question, and only plain words leave", async () => {
    const commands = [
      "gh pr view 1 --json 'title, body' | head -1",
      "gh pr view $(echo 1)",
      "gh pr list > out.txt; cat out.txt",
      "gh pr list; gh pr list | head -0",
    ];
    const { pi } = await start([commands], options);
    const [first, ...rest] = texts(await pi.prompt("Look"));
    expect(first).toBe("outside t0k [pr] [view] [1] [--json] [title, body]");
    expect(rest.join()).not.toContain("outside");
  });

  test("a changing gh call and docker run there once approved, and not otherwise", async () => {
    const commands = [
      "gh pr comment 1 --body 'a; $b'",
      'gh pr comment 1 --body "$(date)"',
      "docker ps",
      "docker compose up",
      "docker --version",
    ];
    const { pi } = await start([commands], options);
    const turn = await pi.prompt("Go", "outside", "outside", "No");
    expect(texts(turn).map((text) => text.split("\n")[0])).toEqual([
      "outside t0k [pr] [comment] [1] [--body] [a; $b]",
      expect.stringContaining("only plain words may leave"),
      "outside t0k [ps]",
      expect.stringContaining("did not run this command"),
      "inside [--version]",
    ]);
    expect(turn.dialogs[1].options).toEqual(["Run once outside the sandbox", "No", "No, with a note for the model"]);
  });

  test("--no-sandbox is for one attended session, is shown, and leaves the guard on", async () => {
    const { machine, pi } = await start([["docker ps", "cat ~/.ssh/id"]], { ...options, args: ["--no-sandbox"] });
    expect(texts(await pi.prompt("Go"))).toEqual([
      expect.stringMatching(/^outside/),
      expect.stringContaining("Belay refused"),
    ]);
    expect(pi.records.find(({ method }) => method === "setStatus").statusText).toContain("SANDBOX OFF");
    expect(await machine.belay(["--no-sandbox", "-p", "Go"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("that you attend"),
    });
  });
});

test("without bubblewrap, bash is refused with the cause and the fix, and the file tools still work", async () => {
  const machine = useMachine();
  machine.commit(SAMPLE);
  mkdirSync(join(machine.root, "bin"));
  await machine.run("bash", ["-c", "for p in node pi git bash nsenter; do ln -s $(command -v $p) ../../bin/; done"]);
  await useModel(machine, [bash("touch made"), write("a.txt", "a"), say("Done.")]);
  const turn = await usePi(machine, [], { env: { PATH: join(machine.root, "bin") } }).prompt("Go");
  expect(turn.results[0]).toEqual({
    failed: true,
    text: expect.stringMatching(/bwrap is not on PATH.\nInstall bubblewrap.*\n.*--no-sandbox/),
  });
  expect(machine.git("status", "--porcelain")).toBe("?? a.txt");
});

test("`belay pi` starts Pi with only the secrets that it, its provider, MCP servers or the person need", async () => {
  const machine = useMachine();
  await useModel(machine, [say("Done.")]);
  const probe = `import { readFileSync } from "node:fs";
    const names = (text) => [...text.matchAll(/(\\w+)=made-up/g)].map((match) => match[1]).sort().join();
    export default () => console.error(names(Object.entries(process.env).map((entry) => entry.join("=")).join()), names(readFileSync("/proc/self/environ", "utf8")));`;
  writeFiles(machine.agent, {
    "extensions/probe.ts": probe,
    "mcp.json": { mcpServers: { docs: { enabled: false, command: "true", env: { KEY: "${DOCS_TOKEN}" } } } },
    "belay/config.json": { environment: { keep: "MY_TOKEN" } },
  });
  const names = [
    "AWS_SECRET_ACCESS_KEY",
    "ANTHROPIC_API_KEY",
    "DOCS_TOKEN",
    "GITHUB_TOKEN",
    "MY_TOKEN",
    "STRIPE_API_KEY",
    "COLOUR",
  ];
  const { stderr } = await machine.run(process.execPath, [BELAY, "-p", "Go"], {
    env: Object.fromEntries(names.map((name) => [name, "made-up"])),
  });
  const kept = "ANTHROPIC_API_KEY,COLOUR,DOCS_TOKEN,MY_TOKEN";
  expect(stderr.trim()).toBe(`${kept} ${kept}`);
});

test("no tool shows a login that is written in git's config", async () => {
  const before = (machine) => {
    machine.git("remote", "add", "origin", "https://me:made-up-1@example.com/app.git");
    machine.git("config", "--global", "github.token", "made-up-2");
  };
  const looks = [
    call("read", { path: ".git/config" }),
    call("read", { path: "~/.gitconfig" }),
    call("grep", { pattern: "example", path: ".git/config" }),
    "git remote -v | head -1",
  ];
  const { pi } = await start([looks], { before, args: ["--tools", "read,grep,bash"] });
  const seen = texts(await pi.prompt("Go"));
  expect(seen).toEqual(
    ["https://me:[redacted]@", "token = [redacted]", "me:[redacted]@", "https://example.com"].map((text) =>
      expect.stringContaining(text),
    ),
  );
  expect(seen.join()).not.toContain("made-up");
});

const canBuildAddons =
  ["make", "g++", "python3"].every((name) => findProgram(name)) &&
  existsSync(join(process.execPath, "../../include/node"));

test.runIf(canBuildAddons)(
  "an install builds a native addon without a download, and skips husky's set-up",
  async () => {
    const files = {
      "package.json": { name: "addon", scripts: { install: "node-gyp rebuild", prepare: 'test "$HUSKY" = 0' } },
      "binding.gyp": { targets: [{ target_name: "addon", sources: ["addon.c"] }] },
      "addon.c":
        "#include <node_api.h>\nNAPI_MODULE_INIT() { napi_create_int32(env, 42, &exports); return exports; }\n",
    };
    const commands = [
      "npm install --silent --no-audit >/dev/null 2>&1 && node -p 'require(\"./build/Release/addon\")'",
      "echo a$HUSKY",
    ];
    const { pi } = await start([commands], { files });
    expect(texts(await pi.prompt("Go"))).toEqual(["42", "a"]);
  },
);
