import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { useProject } from "../support/attempts.ts";
import { bash, hang, say, usePi, writeFiles } from "../support/index.ts";

test.each([
  [{ maxTurns: 2 }, Array(9).fill(bash("true")), /took 2 turns/],
  [{ maxTime: "1s" }, [bash("while sleep 0.1; do echo busy; done")], /worked for 1s/],
  [{ maxSilence: "1s" }, [hang()], /silent for 1s/],
])("%j stops the work on a message, and the session goes on", async (limits, script, reason) => {
  const project = await useProject(script);
  writeFiles(project.state, { "config.json": { limits } });
  const pi = usePi(project);
  expect((await pi.prompt("Go")).notices).toEqual([expect.stringMatching(reason)]);
  expect(project.model.requests.length).toBeLessThanOrEqual(2);
  project.model.script = [say("Still here.")];
  await pi.prompt("Hello");
  expect(project.model.seen("user").at(-1)).toBe("Hello");
  expect((await project.belay(["log", "--type", "limit"])).stdout).toMatch(reason);
});

test("a project can lower a limit and cannot raise one", async () => {
  const project = await useProject(Array(9).fill(bash("true")));
  for (const [user, own] of [
    [1, 5],
    [5, 1],
  ]) {
    writeFiles(project.state, { "config.json": { limits: { maxTurns: user } } });
    writeFiles(project.project, { ".pi/belay.json": { limits: { maxTurns: own } } });
    expect((await project.belay(["pi", "-p", "Go"])).stderr).toContain("took 1 turn");
  }
  expect(project.model.requests).toHaveLength(2);
});

test("waiting for the person is not silence", async () => {
  const project = await useProject([bash("rm notes.txt")]);
  writeFiles(project.project, { "notes.txt": "mine", ".pi/belay.json": { limits: { maxSilence: "3s" } } });
  const turn = await usePi(project).prompt("Go", () => setTimeout(4000, "once"));
  expect(turn).toMatchObject({ notices: [], results: [{ failed: false }] });
});
