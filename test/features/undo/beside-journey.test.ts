// A journey and the morning's decisions go on in the checkout while an attended agent's command runs there.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { SAMPLE, useModel, writeFiles } from "../../support/index.ts";
import { boardOf, playWorkers } from "../../support/night.ts";
import { useProject } from "./support.ts";

async function during(project, session, args) {
  session.prompt(args[0]);
  const { done } = await session.before({ doomed: [] });
  writeFiles(project.project, { "scratch.txt": args[0] });
  expect(await project.belay([...args, "--yes"])).toMatchObject({ code: 0 });
  done();
  await session.settle();
}

test("undo leaves a night's branches and cards alone, and does not take back an accept on a plain yes", async () => {
  const project = useProject({ ...SAMPLE, "TASKS.md": boardOf([{ id: "a" }]) });
  playWorkers(await useModel(project, []));
  const session = project.start();

  await during(project, session, ["run"]);
  const night = () => [
    project.git("branch", "-v"),
    ...["TASKS.md", "board.md"].map((name) => readFileSync(project.path(name), "utf8")),
  ];
  const before = night();
  expect(before[0]).toContain("belay/a");
  expect(await session.undo()).toMatchObject({ outcome: "undone" });
  expect([project.read("scratch.txt"), ...night()]).toEqual([undefined, ...before]);

  await during(project, session, ["accept"]);
  const head = project.git("rev-parse", "HEAD");
  const { outcome, kept } = await session.undo();
  expect([outcome, project.git("rev-parse", "HEAD"), project.read("a.txt")]).toEqual(["partial", head, "a\n"]);
  expect(kept).toContainEqual(expect.objectContaining({ path: "a.txt", note: expect.stringContaining("accepted") }));
});
