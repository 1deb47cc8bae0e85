// A journey and the morning's decisions go on in the checkout while an attended agent's command runs there.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { openRepository } from "../../../src/base/git/index.ts";
import { claimCard } from "../../../src/flows/attempt/index.ts";
import { SAMPLE, useModel, writeFiles } from "../../support/index.ts";
import { boardOf, playWorkers } from "../../support/night.ts";
import { useProject } from "./support.ts";

async function during(project, session, args, script = "") {
  session.prompt(args[0]);
  const { done } = await session.before({ doomed: [] });
  writeFiles(project.project, { "scratch.txt": args[0] });
  expect(await project.belay([...args, "--yes"])).toMatchObject({ code: 0 });
  project.sh(script);
  done();
  await session.settle();
}

test("undo leaves a night's branches and cards alone, and does not take back an accept on a plain yes", async () => {
  const project = useProject({ ...SAMPLE, "TASKS.md": boardOf([{ id: "a" }]) });
  playWorkers(await useModel(project, []));
  const session = project.start();

  await during(project, session, ["run"], "git branch belay/mine; git branch belay/a-2 belay/a");
  const night = () => [
    project.git("rev-parse", "belay/a"),
    ...["TASKS.md", "board.md"].map((name) => readFileSync(project.path(name), "utf8")),
  ];
  const before = night();
  expect(await session.undo()).toMatchObject({ outcome: "undone" });
  expect([project.read("scratch.txt"), ...night()]).toEqual([undefined, ...before]);
  expect(project.git("branch", "--list", "belay/*")).toBe("  belay/a");

  await during(project, session, ["accept"]);
  const head = project.git("rev-parse", "HEAD");
  const { outcome, kept } = await session.undo();
  expect([outcome, project.git("rev-parse", "HEAD"), project.read("a.txt")]).toEqual(["partial", head, "a\n"]);
  expect(kept).toContainEqual(expect.objectContaining({ path: "a.txt", note: expect.stringContaining("accepted") }));
});

test.each([".", "../linked"])(
  "in %s, undo leaves the branch that an attempt has made and not yet recorded",
  async (folder) => {
    const project = useProject({ a: "a" });
    project.sh("git worktree add -q ../linked; git branch belay/é");
    const session = project.start({ workspace: project.path(folder) });
    const repository = await openRepository(project.project);
    using _claim = claimCard(project.ledger, { journey: "j", repository, card: { id: "é", title: "" } });
    await session.call("git branch belay/é-2; git branch belay/mine");
    expect(await session.undo()).toMatchObject({ outcome: "undone" });
    expect(project.git("branch", "--list", "belay/*")).toBe("  belay/é\n  belay/é-2");
  },
);
