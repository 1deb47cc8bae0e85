import { ActivityClient, ServiceError } from "@temporalio/client";
import { describe, expect, test, vi } from "vitest";
import { Ledger } from "../../../src/base/ledger/index.ts";
import { Queue } from "../../../src/features/fleet/index.ts";
import { prompted } from "../../support/night.ts";
import { TEMPORAL } from "../../support/temporal.ts";
import { jsonOf, until, useServer } from "./support.ts";

describe.skipIf(!TEMPORAL)("three workers on a real Temporal server", () => {
  const useFleet = useServer();

  test("an envelope is sent once through an outage that loses the answer, and not when it is no longer wanted", async () => {
    const { server } = await useFleet([]);
    const queue = await Queue.open({ address: server.address, namespace: "default", queue: "outage" });
    const send = (id, isWanted) => queue.send(id, {}, { lostAfterMs: 60_000, lastsMs: 60_000, isWanted });
    const { start } = ActivityClient.prototype;
    const spy = vi.spyOn(ActivityClient.prototype, "start");
    async function loseAnswer(...args) {
      await start.apply(this, args);
      throw new ServiceError("Failed", { cause: Object.assign(new Error("14 UNAVAILABLE"), { code: 14 }) });
    }
    spy.mockImplementationOnce(loseAnswer);
    await send("a", () => true);
    await expect(send("a", () => true)).rejects.toThrow("already started");
    spy.mockImplementationOnce(loseAnswer);
    await expect(send("b", () => false)).rejects.toThrow("14 UNAVAILABLE");
    expect(spy).toHaveBeenCalledTimes(4);
    spy.mockRestore();
    await queue.close();
  });

  test("30 cards end once each, though a worker dies, one freezes and the coordinator restarts", async () => {
    const ids = Array.from({ length: 30 }, (_, index) => `T-${index + 1}`);
    const fleet = await useFleet(ids.map((id) => ({ id })));
    const { ledger } = fleet;
    const hit = {};
    const release = Promise.withResolvers();
    /** Its worker meets the fault once it has changed the files of its second card. */
    async function workerWith(name, fault) {
      const worker = await fleet.addWorker({
        async onTurn({ card, last }) {
          if (hit[name] || prompted(worker.turns).length < 2 || !last.startsWith("Successfully")) return;
          hit[name] = card;
          await fault(worker.running.child);
        },
      });
      return worker;
    }
    const workers = await Promise.all([
      workerWith("killed", (child) => child.kill("SIGKILL")),
      workerWith("frozen", (child) => child.kill("SIGSTOP")),
      workerWith("held", () => release.promise),
    ]);
    const [, frozen] = workers;
    const first = fleet.send(["--concurrency", "4"]);
    await until(() => Object.keys(hit).length === 3 || first.child.exitCode !== null);
    first.child.kill("SIGKILL");
    expect((await first).signal, first.output.stderr).toBe("SIGKILL");

    const second = fleet.start(["run", "--json"]);
    await until(() => ledger.ofType("runner.started").length === 2);
    release.resolve();
    const attemptsAt = (card) => [
      ...new Set(
        ledger.ofType("step.started").flatMap(({ payload }) => (payload.card === card ? payload.attempt : [])),
      ),
    ];
    await until(() => attemptsAt(hit.frozen).length > 1);
    frozen.running.child.kill("SIGCONT");
    const { attempts } = await jsonOf(second);

    expect(attempts.map(({ card, verdict }) => [card, verdict])).toEqual(ids.map((id) => [id, "verified"]));
    expect(
      ledger
        .ofType("receipt.issued")
        .map(({ payload }) => payload.id)
        .sort(),
    ).toEqual(attempts.map(({ attempt }) => attempt).sort());
    const branches = fleet.git("for-each-ref", "--format=%(refname:short)", "refs/heads/belay").split("\n");
    expect(branches).toEqual(ids.map((id) => `belay/${id}`).sort());
    expect(prompted(workers.flatMap(({ turns }) => turns)).sort()).toEqual([...ids, hit.killed, hit.frozen].sort());
    expect(attemptsAt(hit.held)).toHaveLength(1);

    const [late, counted] = attemptsAt(hit.frozen);
    await until(() => frozen.running.output.stderr.includes(`${late}  `));
    using theirs = new Ledger(frozen.state);
    expect(theirs.last(`attempt:${late}`, "branch.created")).toBeDefined();
    expect(ledger.last(`attempt:${late}`, "result.received")).toBeUndefined();
    expect(attempts.find(({ card }) => card === hit.frozen).attempt).toBe(counted);
    expect(fleet.remoteRefs()).not.toContain("/work");
    const { cards } = await jsonOf(fleet.belay(["report", "--json"]));
    expect(cards.find(({ id }) => id === hit.killed).replacements).toMatchObject([
      { cause: expect.stringMatching(/lost/) },
    ]);
    expect((await fleet.belay(["audit"])).code).toBe(0);
  }, 900_000);
});
