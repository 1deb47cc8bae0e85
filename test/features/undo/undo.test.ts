import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { previewUndo } from "../../../src/features/undo/index.ts";
import { ownWorkIn } from "../../../src/flows/undo/index.ts";
import { contentsOf, fileScript, personWho, useProject } from "./support.ts";

const paths = (lines) => lines.map(({ path }) => path);

describe("files", () => {
  const WORK = `mkdir -p src/deep empty; echo a > src/a; echo b > src/deep/b; echo run > run.sh; chmod 751 run.sh
    ln -s src/a link; ln -s nowhere dangling; echo TOKEN=abc > .env; chmod 600 .env; chmod 750 src/deep
    printf 'x\\r\\n\\0' > $'odd\\n"name\\xff'; echo y > ./-é; echo z > __proto__; seq 200000 > big`;

  test.each([
    "find . -mindepth 1 -delete",
    "cd ..; rm -rf project",
    "echo more >> src/a; echo more >> big; : > .env; mkdir -p new/deeper; echo n > new/deeper/n",
    "chmod 644 run.sh; chmod 500 src/deep src",
    "rm link; echo file > link; rm run.sh; ln -s src run.sh; ln -sfn elsewhere dangling",
    "rm run.sh; mkdir run.sh; echo in > run.sh/in; rm -r src; echo file > src",
    "mv src moved; mv big src",
    "cp -p src/a ../a; echo b > src/a; touch -r ../a src/a",
  ])("without a repository, `%s` is undone, and the undo is too", async (script) => {
    const project = useProject();
    project.sh(WORK);
    const before = project.files();
    const session = project.start();
    await session.call(`${script}; mkdir -p ${project.project}`);
    const after = project.files();

    const result = await session.undo();
    expect([result.outcome, project.files()]).toEqual(["undone", before]);
    expect([(await session.undo({ id: result.undoneBy })).outcome, project.files()]).toEqual(["undone", after]);
  });

  test("a folder replaced by a link that leads outside is restored without writing through the link", async () => {
    const project = useProject();
    project.sh("mkdir src ../outside; echo mine > src/a; echo mine > b; echo theirs | tee ../outside/{a,b}");
    const [before, outside] = [project.files(), contentsOf(join(project.home, "outside"))];
    const session = project.start();
    await session.call("rm -r src b; ln -s ../outside src; ln -s ../outside/b b");
    await session.undo();
    expect([project.files(), contentsOf(join(project.home, "outside"))]).toEqual([before, outside]);
  });

  test("a link put in the way after the call stops the restore of what lies behind it", async () => {
    const project = useProject();
    project.sh("mkdir -p src/deep ../outside/deep; echo mine > src/deep/a");
    const session = project.start();
    await session.call("rm src/deep/a");
    project.sh("rm -r src; ln -s ../outside src");
    const result = await session.undo({ overwrite: true });
    expect([result.outcome, paths(result.failed)]).toEqual(["partial", ["src/deep/a"]]);
    expect(project.sh("find ../outside -type f")).toBe("");
  });

  test("a folder replaced by something that cannot be saved comes back with its files", async () => {
    const project = useProject({ "src/deep/a": "a" });
    const before = project.files();
    const session = project.start();
    await session.call("rm -r src; mkfifo src");
    expect(paths((await session.undo()).kept)).toContain("src/deep/a");
    expect([(await session.undo({ overwrite: true })).outcome, project.files()]).toEqual(["undone", before]);
  });

  test("a file tool's write is undone with the folders that it made, also in a cache or outside", async () => {
    const project = useProject();
    project.sh("mkdir node_modules; echo lib > node_modules/lib.js; echo rc > ../rc; ln -s ../rc rc");
    const before = project.files();
    const session = project.start();
    await session.call("mkdir -p a/b; echo new > a/b/c", { paths: [project.path("a/b/c")] });
    await session.call("echo patched > node_modules/lib.js", { paths: [project.path("node_modules/lib.js")] });
    await session.call("echo changed > rc", { paths: [project.path("rc")] });
    await session.undo();
    expect([project.files(), project.read("../rc")]).toEqual([before, "rc\n"]);
  });

  test("what an approved command destroys outside the workspace comes back", async () => {
    const project = useProject();
    project.sh("mkdir -p ../notes/old; echo note > ../notes/old/a");
    const session = project.start();
    await session.call("rm -r ../notes", { doomed: [join(project.home, "notes")] });
    await session.undo();
    expect(project.read("../notes/old/a")).toBe("note\n");
  });

  test("only the named files and folders are put back, and the rest can follow", async () => {
    const project = useProject({ "src/a": "a", "src/b": "b", "docs/c": "c", d: "d" });
    const session = project.start();
    await session.call("rm -r src docs d");
    await session.undo({ only: [project.path("src/a"), project.path("docs")] });
    expect(Object.keys(project.files()).sort()).toEqual(["docs", "docs/c", "src", "src/a"]);
    expect(paths((await session.undo()).restored)).toEqual(["d", "src/b"]);
  });
});

describe("the person's own work", () => {
  test("edits to other files, between calls and after them, stay", async () => {
    const project = useProject({ a: "a", b: "b", c: "c" });
    const session = project.start();
    await session.call("echo agent > a; mkdir new; echo agent > new/x");
    project.sh("echo person > b");
    await session.call("echo again > a");
    project.sh("echo person > c; echo person > new/y");
    expect((await session.undo()).outcome).toBe("undone");
    expect(["a", "b", "c", "new/x", "new/y"].map(project.read)).toEqual([
      "a",
      "person\n",
      "person\n",
      undefined,
      "person\n",
    ]);
  });

  async function editedByBoth(when) {
    const project = useProject({ a: "a", b: "b" });
    const session = project.start();
    await session.call("echo agent > a; echo agent > b");
    project.sh("echo person >> a");
    if (when === "between") await session.call("echo again >> a");
    return { project, session, edited: project.read("a") };
  }

  test.each(["between", "after"])("a flag never overwrites an edit to the same file %s the calls", async (when) => {
    const { project, session, edited } = await editedByBoth(when);
    const result = await session.undo();
    expect([result.outcome, paths(result.kept), project.read("a"), project.read("b")]).toEqual([
      "partial",
      ["a"],
      edited,
      "b",
    ]);

    const forced = await session.undo({ overwrite: true });
    expect(project.read("a")).toBe("a");
    await session.undo({ id: forced.undoneBy });
    expect(project.read("a")).toBe(edited);
  });

  test.each([
    ["Overwrite them", true],
    ["Keep them as they are", false],
    [false, false],
  ])("a dialog asks about that file by itself (answer: %s)", async (answer, overwritten) => {
    const { project, session, edited } = await editedByBoth("after");
    const person = personWho(true, answer);
    await session.undo({ person });
    expect(person.asked[1]).toContain("revert  a: changed by someone else since");
    expect([project.read("a"), project.read("b")]).toEqual([overwritten ? "a" : edited, "b"]);
  });

  test("nothing changes on a no, with nobody to ask, or if a file changes while the question is open", async () => {
    const project = useProject({ a: "a" });
    const session = project.start();
    await session.call("echo agent > a");
    const editThenAgree = () => project.sh("echo person > a") === "";
    const outcomes = [];
    for (const person of [personWho(false), undefined, personWho(editThenAgree)]) {
      outcomes.push((await session.undo({ person })).outcome);
    }
    expect([outcomes, project.read("a")]).toEqual([["declined", "unanswered", "drifted"], "person\n"]);
  });

  test("after a crash in a call, what is gone comes back, and what may be a later edit is asked about", async () => {
    const project = useProject({ a: "a", b: "b" });
    await project.start().before({ doomed: [] });
    project.sh("rm a; echo somebody > b");
    const result = await project.start().undo();
    expect([project.read("a"), project.read("b")]).toEqual(["a", "somebody\n"]);
    expect(result.kept).toMatchObject([{ path: "b", note: expect.stringContaining("Pi stopped") }]);
  });
});

describe("prompts and sessions", () => {
  test("each undo goes back one prompt that changed something, and an id goes back to before it", async () => {
    const project = useProject({ a: "0" });
    const session = project.start();
    const ids = [];
    for (const script of ["printf 1 > a", "printf 2 > a", "printf 3 > a", "git status; touch a"]) {
      session.prompt(script);
      ids.push(await session.call(script));
    }
    expect(project.listed().map(({ id }) => id)).toEqual(ids.slice(0, 3).reverse());
    const states = [];
    for (const id of [undefined, undefined, ids[0]]) {
      await session.undo({ id });
      states.push(project.read("a"));
    }
    expect([states, (await session.undo()).outcome]).toEqual([["2", "1", "0"], "nothing"]);
    await expect(session.undo({ id: "nope" })).rejects.toThrow("No checkpoint");
  });

  test("after an undo that kept a file, the next one turns to the prompt that changed that file", async () => {
    const project = useProject({ a: "a", b: "b" });
    const session = project.start();
    const first = await session.call("echo agent > a");
    session.prompt("Next");
    await session.call("echo agent > b");
    project.sh("echo person > a");
    await session.undo({ id: first });
    expect(await session.undo({ overwrite: true })).toMatchObject({ checkpoint: first, restored: [{ path: "a" }] });
  });

  test("a prompt whose undo was taken back can be undone again", async () => {
    const project = useProject({ a: "0" });
    const session = project.start();
    await session.call("printf 1 > a");
    await session.undo({ id: (await session.undo()).undoneBy });
    expect([(await session.undo()).outcome, project.read("a")]).toEqual(["undone", "0"]);
  });

  test("parallel calls are undone together", async () => {
    const project = useProject({ a: "a", b: "b" });
    const session = project.start();
    const edit = await session.before({ paths: [project.path("a")], doomed: [] });
    project.sh("echo one > a");
    const command = await session.before({ doomed: [] });
    edit.done();
    project.sh("echo two >> a; rm b");
    command.done();
    await session.settle();
    expect([(await session.undo()).outcome, project.read("a"), project.read("b")]).toEqual(["undone", "a", "b"]);
  });

  test("a session undoes its own prompt, and asks about what another changed meanwhile", async () => {
    const project = useProject({ a: "a", b: "b", c: "c" });
    const [one, two] = [project.start(), project.start()];
    const long = await one.before({ doomed: [] });
    project.sh("echo one > a");
    await two.call("echo two > b", { paths: [project.path("b")] });
    long.done();
    await one.settle();
    await two.call("echo two > c");
    expect(paths((await one.undo()).kept)).toEqual(["b"]);
    expect(["a", "b", "c"].map(project.read)).toEqual(["a", "two\n", "two\n"]);
  });
});

test("the diff shows text safely, and never an .env file or a binary", async () => {
  const project = useProject({ a: "one\ntwo\n" });
  project.sh("echo PLAIN=hunter2hunter2 > .env; printf 'a\\0b' > image");
  await project.start().call("printf 'one\\n\\e[2J\\n' > a; chmod +x a; rm .env image");
  const before = project.files();
  const { project: workspace, ledger } = project;
  const { diff } = await previewUndo({ workspace, own: ownWorkIn(ledger, workspace), ledger, stream: "other" });
  expect(diff.split("\n")).toEqual([
    "restore .env",
    "(may hold secrets: contents not shown)",
    "revert  a",
    "mode 755 -> 644",
    "--- a/a",
    "+++ b/a",
    "@@ -1,2 +1,2 @@",
    " one",
    "-\\u001b[2J",
    "+two",
    "restore image",
    "(binary or large: contents not shown)",
  ]);
  expect(project.files()).toEqual(before);
});

test("a damaged copy is reported, and never written over the file", async () => {
  const project = useProject();
  project.sh("seq 200000 > big");
  const session = project.start();
  await session.call("echo agent > big");
  const copy = project.sh(`ls ${project.state}/undo/large/*`);
  writeFileSync(copy, readFileSync(copy).fill(0, 0, 10));
  expect((await session.undo()).failed).toMatchObject([{ path: "big", note: expect.stringContaining("damaged") }]);
  expect(project.files()).toEqual({ big: "644 agent\n" });
});

test("whatever calls do, undo gives the state before them, and undoing that gives the state after", async () => {
  const project = useProject();
  await fc.assert(
    fc.asyncProperty(fileScript, fc.array(fileScript, { minLength: 1, maxLength: 3 }), async (start, calls) => {
      const workspace = project.sh("mktemp -dp $HOME");
      project.sh(start, workspace);
      const before = contentsOf(workspace);
      const session = project.start({ workspace });
      for (const call of calls) await session.call(call);
      const after = contentsOf(workspace);
      const { undoneBy } = await session.undo();
      expect(contentsOf(workspace)).toEqual(before);
      if (undoneBy) await session.undo({ id: undoneBy });
      expect(contentsOf(workspace)).toEqual(after);
      await session.close();
    }),
  );
});

test("once the person has chosen to keep their edit, the next undo goes further back", async () => {
  const project = useProject({ "README.md": "old" });
  const session = project.start();
  session.prompt("First");
  await session.call("touch one.txt");
  session.prompt("Second");
  await session.call("echo agent > README.md");
  project.sh("echo mine > README.md");
  expect(await session.undo({ person: personWho(false) })).toMatchObject({
    outcome: "partial",
    kept: [{ path: "README.md" }],
  });
  expect(await session.undo()).toMatchObject({ outcome: "undone", restored: [{ path: "one.txt" }] });
  expect(project.sh("cat README.md")).toBe("mine");
});
