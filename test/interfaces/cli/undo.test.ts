import { expect, test } from "vitest";
import { useProject } from "../../features/undo/support.ts";

async function useChanged(script = "echo agent > a; rm src/b") {
  const project = useProject({ a: "a", "src/b": "b", "src/c": "c" });
  const session = project.start();
  session.prompt("Fix\nthe \x1b[2Jbug");
  const id = await session.call(script);
  const undo = (args, options) => project.belay(["undo", ...args], options);
  const json = async (...args) => JSON.parse((await undo([...args, "--json"])).stdout);
  return { project, id, undo, json };
}

test("--list shows each prompt on one safe line, and as JSON", async () => {
  const { id, undo, json } = await useChanged();
  expect((await undo(["--list"])).stdout).toMatch(
    /^\w{10} {2}[\d-]+ [\d:]+ {2}Fix the \\u001b\[2Jbug {2}\(a, src\/b\)\n$/,
  );
  expect((await json("--list")).checkpoints).toMatchObject([
    { id, kind: "prompt", files: ["a", "src/b"], undone: false },
  ]);
});

test("without a terminal or --yes it exits 2, and --diff only shows", async () => {
  const { project, undo } = await useChanged();
  expect(await undo([])).toMatchObject({ code: 2, stderr: expect.stringContaining("--yes") });
  expect(await undo(["--diff"])).toMatchObject({ code: 0, stdout: expect.stringContaining("-agent") });
  expect(project.read("a")).toBe("agent\n");
});

test("--yes undoes and records it, a second time finds nothing, and the printed id takes it back", async () => {
  const { project, id, undo, json } = await useChanged();
  const { undoneBy } = await json("--yes");
  expect([project.read("a"), project.read("src/b")]).toEqual(["a", "b"]);
  expect(project.ledger.read("undo", "undo.applied")).toMatchObject([
    { payload: { checkpoint: id, undoneBy, files: 2 } },
  ]);
  expect((await undo(["--yes"])).code).toBe(1);
  expect([(await undo([undoneBy.slice(0, 7), "--yes"])).code, project.read("a")]).toEqual([0, "agent\n"]);
});

test("--yes keeps a later edit, says so and exits 1, until --overwrite", async () => {
  const { project, undo } = await useChanged();
  project.sh("echo person >> a");
  expect(await undo(["--yes"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("a: changed by someone else"),
  });
  expect([project.read("a"), project.read("src/b")]).toEqual(["agent\nperson\n", "b"]);
  expect([(await undo(["--yes", "--overwrite"])).code, project.read("a")]).toEqual([0, "a"]);
});

test("--only takes paths from the working folder, also when the agent removed .git", async () => {
  const { project, undo } = await useChanged("rm -rf .git a src/b src/c");
  expect((await undo(["--yes", "--only", "b"], { cwd: project.path("src") })).code).toBe(0);
  expect(Object.keys(project.files())).toEqual(["src", "src/b"]);
});

test("it needs no git program", async () => {
  const { project, undo } = await useChanged("git commit -qm Agent --allow-empty; git rm -q a");
  expect((await undo(["--yes"], { env: { PATH: project.home } })).code).toBe(0);
  expect([project.git("status", "--porcelain"), project.git("log", "--format=%s")]).toEqual(["", "Add files"]);
});

test.each([[["nope"]], [[""]], [["--list", "--diff"]], [["--list", "--limit", "x"]]])(
  "%j is bad usage",
  async (args) => {
    const { undo } = await useChanged();
    expect((await undo([...args, "--yes"])).code).toBe(2);
  },
);
