import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { openRepository } from "../../../src/base/git/index.ts";
import { hostName, Ledger, loadHostKey } from "../../../src/base/ledger/index.ts";
import { belayVersion } from "../../../src/base/system/index.ts";
import { fits, openSigned, sign } from "../../../src/features/fleet/index.ts";
import { connectionOptions } from "../../../src/features/fleet/server.ts";
import { admit } from "../../../src/flows/fleet/admission.ts";
import { Mirror } from "../../../src/flows/fleet/mirror.ts";
import { Remote } from "../../../src/flows/fleet/remote.ts";
import { useMachine } from "../../support/index.ts";

const { signal } = new AbortController();

function useHosts() {
  const machine = useMachine();
  const ledger = new Ledger(machine.state);
  onTestFinished(() => ledger.close());
  const [own, coordinator] = [loadHostKey(machine.state), loadHostKey(machine.root)];
  const url = join(machine.home, "remote.git");
  const base = machine.commit({ "a.txt": "a\n" });
  machine.git("init", "--quiet", "--bare", url);
  machine.git("remote", "add", "origin", url);
  const envelope = {
    ...{ version: belayVersion(), attempt: "A", url, base, workers: [hostName(own.publicKey)] },
    policy: { expires: Date.now() + 3_600_000, placement: "sandbox" },
  };
  const trust = { coordinators: [coordinator.publicKey], mirrors: [new Mirror(`${url}/`)] };
  const offer = (changes, purpose = "envelope") =>
    admit(ledger, trust, { id: "A", envelope: sign(coordinator, purpose, { ...envelope, ...changes }) });
  return { ...machine, ledger, coordinator, url, envelope, offer };
}

test("a worker takes only an envelope that holds", async () => {
  const { offer, envelope, ledger, url } = useHosts();
  expect((await offer({})).envelope).toEqual(envelope);
  await expect(offer({}, "result")).rejects.toThrow("not signed");
  for (const [changes, message] of [
    [{ version: "0.0.0" }, "and the coordinator 0.0.0"],
    [{ attempt: "B" }, "another attempt's"],
    [{ policy: { ...envelope.policy, expires: 1 } }, "lapsed"],
    [{ policy: { ...envelope.policy, placement: "host" } }, "outside the sandbox"],
    [{ url: `${url}/other` }, "does not allow"],
    [{ workers: [] }, "does not trust the worker's key"],
  ])
    await expect(offer(changes)).rejects.toThrow(message);
  expect(ledger.streams()).toEqual([]);
  ledger.append("attempt:A", "task.sent", {});
  await expect(offer({})).rejects.toThrow("already spent");
});

test("a message opens as it was signed, and not once it is changed", async () => {
  const { coordinator } = useHosts();
  await fc.assert(
    fc.property(fc.jsonValue(), fc.constantFrom("key", "text", "signature"), fc.string(), (value, part, other) => {
      const message = sign(coordinator, "envelope", { value });
      expect(JSON.stringify(openSigned("envelope", message).value)).toBe(JSON.stringify({ value }));
      expect(openSigned("envelope", { ...message, [part]: other })).toBeUndefined();
      expect(openSigned("envelope", value)).toBeUndefined();
    }),
  );
});

test("a message is measured as Temporal gets it, with its quotes escaped twice", () => {
  expect(["a".repeat(1_800_000), '"'.repeat(400_000), '"'.repeat(600_000)].map(fits)).toEqual([true, true, false]);
});

test("the remote lets one worker spend an envelope, and takes no work once it is withdrawn", async () => {
  const hosts = useHosts();
  const { envelope, url } = hosts;
  const remote = await Remote.open(hosts.project, "origin");
  const repository = await openRepository(hosts.project);
  await remote.offer("A", envelope.base, signal);
  const mirror = new Mirror(url);
  const { root } = await mirror.take(envelope, signal);
  await expect(new Mirror(`file://${url}`).take(envelope, signal)).rejects.toThrow("couldn't find remote ref");

  const commit = hosts.git("-C", root, "commit-tree", "-m", "Work", "-p", envelope.base, `${envelope.base}^{tree}`);
  await mirror.deliver(envelope, commit);
  await remote.collect("A", commit, repository);
  expect(hosts.git("cat-file", "-t", commit)).toBe("commit");
  await remote.withdraw("A");
  await expect(mirror.deliver(envelope, commit)).rejects.toThrow("stale info");
  expect(hosts.git("ls-remote", url)).toBe("");
});

test.each([
  [{ address: "127.0.0.1:7233" }, false],
  [{ address: "localhost:7233", tls: true }, true],
  [{ address: "temporal.example.com:7233" }, true],
  [{ address: "localhost.example.com:7233" }, true],
  [{ address: "temporal.example.com:7233", tls: false }, false],
])("TLS for %j is %s", (server, isOn) => {
  expect(connectionOptions(server).tls !== false).toBe(isOn);
});

test("what cannot work is refused before anything connects", async () => {
  const { belay, state, url, coordinator } = useHosts();
  const connections = [];
  const server = createServer((socket) => connections.push(socket.destroy())).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const temporal = ["--temporal", `127.0.0.1:${server.address().port}`];
  const run = ["run", "--yes", "--task", "Work"];
  for (const [args, message] of [
    [["worker", ...temporal, "--allow", url], "trusts no coordinator"],
    [["worker", ...temporal, "--trust", coordinator.publicKey], "allows no repository"],
    [["worker", ...temporal, "--trust", loadHostKey(state).publicKey], "share its coordinator's state"],
    [["worker", ...temporal, "--trust", "short"], "Expected a key"],
    [["worker", ...temporal, "--trust", coordinator.publicKey, "--allow", url], "not logged in"],
    [[...run, ...temporal], "No worker is trusted"],
    [[...run, ...temporal, "--remote", "other"], "is not a remote"],
    [[...run, "--concurrency", "33"], "at most 32"],
    [[...run, "--queue", "other"], "need --temporal"],
  ])
    expect(await belay(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(connections).toEqual([]);
  expect(existsSync(join(state, "journeys"))).toBe(false);
});
