import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect, createSecureServer } from "node:http2";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { findProgram } from "../../../src/base/system/index.ts";
import { prompted } from "../../support/night.ts";
import { bash, fail, write } from "../../support/scripted-model.ts";
import { TEMPORAL } from "../../support/temporal.ts";
import { jsonOf, until, useServer } from "./support.ts";

const OPENSSL = findProgram("openssl");

/** Leaves a file, and then works until it is stopped. */
const endless = ({ last }) => (last.startsWith("Your task") ? write("half.txt", "half\n") : bash("sleep 600"));

describe.skipIf(!TEMPORAL)("a journey on a real Temporal server", () => {
  const useFleet = useServer();

  test("remote attempts build on each other, and are reported and accepted like local ones", async () => {
    const fleet = await useFleet([{ id: "T-1" }, { id: "T-2", after: "T-1" }, { id: "T-3" }]);
    const worker = await fleet.addWorker({
      onTurn: ({ card, last }) => card === "T-1" && last.startsWith("Your task") && bash("npm publish"),
    });
    const { attempts, costUsd } = await jsonOf(fleet.send());
    expect(attempts).toMatchObject([
      { verdict: "verified", branch: "belay/T-1", base: fleet.base, worker: { host: worker.host } },
      { verdict: "verified", branch: "belay/T-2", base: attempts[0].commit },
      { verdict: "verified" },
    ]);
    expect(costUsd).toBeCloseTo(0.07);
    expect(fleet.remoteRefs()).toBe("");

    const [{ denials }] = (await jsonOf(fleet.belay(["report", "--json"]))).cards;
    expect(denials).toMatchObject([
      { summary: "npm publish", cite: expect.stringContaining(`@${worker.host}/session:`) },
    ]);
    expect((await fleet.belay(["trace", denials[0].cite])).stdout).toContain("npm publish");
    const accepted = await fleet.belay(["accept", "--yes"]);
    expect(accepted.code, accepted.stdout + accepted.stderr).toBe(0);
    expect(fleet.git("ls-files")).toBe("T-1.txt\nT-2.txt\nT-3.txt\nTASKS.md");
    expect((await fleet.belay(["audit"])).code).toBe(0);
    worker.running.child.kill("SIGTERM");
    expect((await worker.running).code).toBe(0);
  });

  test.each([
    [
      "a key that it does not trust",
      (fleet) => ({ args: ["--trust", "A".repeat(43), "--allow", fleet.url] }),
      /not trust the key/,
    ],
    ["another repository", (fleet) => ({ args: ["--trust", fleet.key, "--allow", fleet.project] }), /not allow/],
  ])("a worker refuses %s, and does nothing", async (_, optionsFor, message) => {
    const fleet = await useFleet([{ id: "T-1" }]);
    const worker = await fleet.addWorker(optionsFor(fleet));
    expect(await fleet.send()).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
    expect([worker.turns, fleet.remoteRefs(), fleet.git("branch", "--list", "belay/*")]).toEqual([[], "", ""]);
  });

  test("a result does not count once its worker is no longer trusted", async () => {
    const fleet = await useFleet([{ id: "T-1" }]);
    const distrust = () => void writeFileSync(join(fleet.state, "config.json"), "{}");
    const worker = await fleet.addWorker({ onTurn: distrust });
    const { code, stderr } = await fleet.send();
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("Its key is not trusted") });
    expect([prompted(worker.turns), fleet.git("branch", "--list", "belay/*")]).toEqual([["T-1"], ""]);
  });

  test("a detached journey shows its workers, and `belay stop` brings their work so far", async () => {
    const fleet = await useFleet([{ id: "T-1" }]);
    await fleet.addWorker({ onTurn: endless });
    await jsonOf(fleet.send(["--detach"]));
    onTestFinished(() => fleet.belay(["stop"]));
    await until(() => fleet.ledger.ofType("worker.heard").at(-1)?.payload.doing.includes("sleep"));
    expect((await fleet.belay(["status"])).stdout).toMatch(/T-1.*working.*\$0\.02.*sleep 600/s);
    await fleet.belay(["stop"]);
    const [card] = (await jsonOf(fleet.belay(["report", "--json"]))).cards;
    expect(card).toMatchObject({ verdict: "blocked", reasons: ["It was stopped with `belay stop`."] });
    expect(fleet.git("show", "belay/T-1:half.txt")).toBe("half");
  });

  test("a remote that refuses the push stops a journey before it detaches", async () => {
    const fleet = await useFleet([{ id: "T-1" }]);
    writeFileSync(join(fleet.url, "hooks/pre-receive"), "#!/bin/sh\necho Only branches >&2; exit 1", { mode: 0o755 });
    const { code, stderr } = await fleet.send(["--trust", "A".repeat(43), "--detach"]);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/Nothing was started.*Only branches.*\n.*--remote/)]);
    expect([fleet.ledger.ofType("journey.started"), fleet.remoteRefs()]).toEqual([[], ""]);
  });

  test("with no worker a card waits, until it is called off", async () => {
    const fleet = await useFleet([{ id: "T-1" }]);
    const running = fleet.send(["--trust", "A".repeat(43), "--max-time", "1h"]);
    await until(() => fleet.ledger.ofType("envelope.sent").length > 0);
    running.child.kill("SIGINT");
    expect((await jsonOf(running, 1)).attempts).toMatchObject([
      { verdict: "blocked", reasons: [expect.stringContaining("Ctrl-C")] },
    ]);
    expect(running.output.stderr).toContain("No worker is on the queue");
    expect((await jsonOf(fleet.belay(["report", "--json"]))).cards[0].replacements).toEqual([]);
    expect(fleet.remoteRefs()).toBe("");
  });

  test("the journey's cost limit and an edit of the card reach a running worker", async () => {
    const fleet = await useFleet([{ id: "T-1" }]);
    const worker = await fleet.addWorker({ onTurn: endless });
    const limited = await jsonOf(fleet.send(["--max-cost", "0.015", "--card-cost", "5"]), 1);
    expect(limited.attempts).toMatchObject([{ verdict: "blocked", reasons: [expect.stringContaining("--max-cost")] }]);

    const running = fleet.send();
    await until(() => worker.turns.length === 4);
    const board = join(fleet.project, "TASKS.md");
    writeFileSync(board, readFileSync(board, "utf8").replace("Make", "Never make"));
    expect((await jsonOf(running, 1)).attempts).toMatchObject([
      { verdict: "blocked", reasons: [expect.stringMatching(/edited|changed/)] },
    ]);
  });

  test("SIGTERM leaves a coordinator's attempts running, and gives a worker's to another", async () => {
    const fleet = await useFleet([{ id: "T-1" }]);
    const leaving = await fleet.addWorker({ onTurn: endless });
    const first = fleet.send();
    await until(() => leaving.turns.length === 2);
    first.child.kill("SIGTERM");
    expect((await jsonOf(first, 1)).state).toBe("interrupted");
    const other = await fleet.addWorker();
    leaving.running.child.kill("SIGTERM");
    const { attempts } = await jsonOf(fleet.send());
    expect(attempts).toMatchObject([{ verdict: "verified", worker: { host: other.host } }]);
    expect(fleet.ledger.ofType("worker.lost")).toMatchObject([
      { payload: { reason: expect.stringContaining("SIGTERM") } },
    ]);
  });

  test("an interrupted journey's attempts are called off by an edit, by a takeover and by `belay stop`", async () => {
    const fleet = await useFleet([{ id: "T-1" }]);
    const { turns, running: worker } = await fleet.addWorker({ onTurn: endless });
    const answers = () => worker.output.stderr.match(/verdict/g)?.length ?? 0;
    async function interrupt(args) {
      const seen = turns.length;
      const running = fleet.send(args);
      await until(() => turns.length === seen + 2 || running.child.exitCode !== null);
      running.child.kill("SIGTERM");
      expect((await jsonOf(running, 1)).state).toBe("interrupted");
    }

    await interrupt();
    const board = join(fleet.project, "TASKS.md");
    writeFileSync(board, readFileSync(board, "utf8").replace("Make", "Now make"));
    expect((await jsonOf(fleet.send(), 1)).attempts).toMatchObject([
      { verdict: "blocked", branch: "belay/T-1", reasons: [expect.stringContaining("edited")] },
    ]);

    // The worker has room for one, so the second of these starts only once the first is called off.
    await interrupt(["T-1"]);
    await interrupt(["T-1", "--check", "true"]);
    expect(answers()).toBe(2);
    const stopped = await fleet.belay(["stop"]);
    expect(stopped).toMatchObject({ code: 0, stderr: expect.stringContaining("Called off 1 attempt") });
    await until(() => answers() === 3);
    expect(fleet.remoteRefs()).toBe("");
    expect(await fleet.belay(["stop"])).toMatchObject({ code: 0, stderr: "" });
    expect((await fleet.belay(["audit"])).code).toBe(0);
  });

  test("the coordinator's rules tighten a worker's, and loosen nothing", async () => {
    const fleet = await useFleet([{ id: "T-1" }]);
    const replies = [bash("touch made.txt"), bash("npm publish")];
    const { key } = await fleet.addWorker({ onTurn: () => replies.shift() });
    const rules = [
      { verdict: "deny", command: ["touch"], reason: "Not on my account." },
      { verdict: "allow", command: ["npm", "publish"], reason: "Only here." },
    ];
    writeFileSync(join(fleet.state, "config.json"), JSON.stringify({ rules }));
    const { attempts } = JSON.parse((await fleet.send(["--trust", key])).stdout);
    expect(attempts[0].refusals).toEqual([expect.stringContaining("Not on my account."), expect.any(String)]);
    expect(fleet.git("log", "--all", "--oneline", "--", "made.txt")).toBe("");
  });

  test("a worker whose login is refused stops, and another takes its card", async () => {
    const fleet = await useFleet([{ id: "T-1" }]);
    const shutOut = await fleet.addWorker({ onTurn: () => fail(401, "Invalid key") });
    const running = fleet.send();
    expect(await shutOut.running).toMatchObject({ code: 2, stderr: expect.stringContaining("401") });
    await fleet.addWorker();
    expect((await jsonOf(running)).attempts).toMatchObject([{ verdict: "verified" }]);
  });

  test.skipIf(!OPENSSL)("mutual TLS and an API key work, and the key reaches no Pi", async () => {
    const fleet = await useFleet([{ id: "T-1" }]);
    const { address, flags } = await useGateway(fleet, "the-api-key");
    const env = { TEMPORAL_API_KEY: "the-api-key" };
    const environments = [];
    const worker = await fleet.addWorker({
      args: ["--trust", fleet.key, "--allow", fleet.url, "--temporal", address, ...flags],
      env,
      onTurn() {
        const { pid } = worker.running.child;
        const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim().split(" ");
        environments.push(...children.map((child) => readFileSync(`/proc/${child}/environ`, "utf8")));
      },
    });
    const wrong = await fleet.send(["--temporal", address, ...flags], { env: { TEMPORAL_API_KEY: "another" } });
    expect(wrong).toMatchObject({ code: 2, stderr: expect.stringContaining("UNAUTHENTICATED") });
    const { attempts } = await jsonOf(fleet.send(["--temporal", address, ...flags], { env }));
    expect(attempts).toMatchObject([{ verdict: "verified" }]);
    expect(environments.join()).toContain("BELAY_ENVELOPE");
    expect(environments.join()).not.toContain("the-api-key");
  });
});

/** The development server has neither TLS nor keys, so this stands in front of it and demands both. */
async function useGateway({ home, server }, apiKey) {
  const openssl = (name, ...more) =>
    execFileSync(
      OPENSSL,
      [
        ...["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2"],
        ...["-subj", `/CN=${name}`, "-keyout", `${name}.key`, "-out", `${name}.pem`, ...more],
      ],
      { cwd: home, stdio: "pipe" },
    );
  openssl("ca");
  const leaf = ["-addext", "subjectAltName=DNS:localhost", "-addext", "basicConstraints=CA:FALSE"];
  openssl("host", "-CA", "ca.pem", "-CAkey", "ca.key", ...leaf);
  const paths = ["ca.pem", "host.pem", "host.key"].map((name) => join(home, name));
  const [ca, cert, key] = paths.map((path) => readFileSync(path));
  const behind = connect(`http://${server.address}`).on("error", () => {});
  const gateway = createSecureServer({ ca, cert, key, requestCert: true }).on("stream", (stream, headers) => {
    stream.on("error", () => {});
    if (headers.authorization !== `Bearer ${apiKey}`)
      return stream.respond({ "content-type": "application/grpc", "grpc-status": "16" }, { endStream: true });
    const onward = behind.request({ ...headers, ":scheme": "http" }).on("error", () => stream.destroy());
    let trailers = {};
    onward.on("trailers", (given) => (trailers = given));
    onward.on("response", (reply) => {
      if (stream.destroyed) return;
      if (reply["grpc-status"]) return stream.respond(reply, { endStream: true });
      stream.respond(reply, { waitForTrailers: true });
      onward.pipe(stream.on("wantTrailers", () => stream.sendTrailers(trailers)));
    });
    stream.on("close", () => onward.close()).pipe(onward);
  });
  await once(gateway.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    behind.destroy();
    gateway.close();
  });
  const flags = ["--tls-ca", paths[0], "--tls-cert", paths[1], "--tls-key", paths[2]];
  return { address: `localhost:${gateway.address().port}`, flags };
}
