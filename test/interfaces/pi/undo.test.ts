import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test, vi } from "vitest";
import { contentsOf } from "../../features/undo/support.ts";
import { BELAY, bash, call, say, together, useMachine, useModel, write, writeFiles } from "../../support/index.ts";

/** The guard cannot see inside this script, so only a checkpoint stands between it and the person's work. */
const SCRIPT = "git reset -q --hard; git clean -qfdx; git stash drop -q; echo made > made";

function useWork() {
  const machine = useMachine();
  machine.commit({ "a.txt": "a", "tidy.sh": SCRIPT, ".gitignore": "*.db\n" });
  writeFiles(machine.project, { "a.txt": "stashed" });
  machine.git("stash");
  writeFiles(machine.project, { "a.txt": "uncommitted", "notes.md": "untracked", "data.db": "ignored" });
  const state = () => [contentsOf(machine.project, [".git", ".pi"]), machine.git("stash", "list")];
  return { machine, state };
}

/** Pi in RPC mode, with a client that says yes to each confirmation. */
function startPi(machine) {
  const pi = machine.run(process.execPath, [BELAY, "pi", "--mode", "rpc"], { keepInput: true });
  onTestFinished(async () => {
    pi.child.stdin.end();
    await pi;
  });
  const send = (message) => pi.child.stdin.write(`${JSON.stringify(message)}\n`);
  const events = [];
  createInterface({ input: pi.child.stdout }).on("line", (line) => {
    const event = JSON.parse(line);
    events.push(event);
    if (event.method === "confirm") send({ type: "extension_ui_response", id: event.id, confirmed: true });
  });
  /** Sends a message, and gives all that Pi asked and told up to the end of it. */
  return async (message) => {
    events.length = 0;
    send({ type: "prompt", message });
    const last = message.startsWith("/") ? "response" : "agent_settled";
    await vi.waitFor(() => expect(events.map(({ type }) => type)).toContain(last), { timeout: 60_000 });
    return events.filter(({ method }) => method === "confirm" || method === "notify").map((event) => event.message);
  };
}

test("/undo brings back what a script destroyed, and tells the model names but no contents", async () => {
  const { machine, state } = useWork();
  const before = state();
  const model = await useModel(machine, [together(bash("sh tidy.sh"), write("src/new.ts", "new")), say("Tidied.")]);
  const prompt = startPi(machine);
  await prompt("Tidy up");
  expect(existsSync(join(machine.project, "notes.md"))).toBe(false);
  expect((await prompt("/undo --diff")).join()).toContain("+untracked");

  const [question, result] = await prompt("/undo");
  expect(question).toContain('Back to before "Tidy up"');
  expect(result).toMatch(/To take that back: \/undo \w+$/);
  expect(state()).toEqual(before);

  await prompt("Go on");
  const heard = model.seen("user").join("\n");
  expect(heard).toContain("notes.md");
  expect(heard).not.toContain("untracked");
});

test("/undo with a bad argument shows its usage", async () => {
  const machine = useMachine();
  await useModel(machine);
  expect(await startPi(machine)("/undo --yes")).toEqual([expect.stringContaining("Usage: /undo")]);
});

test("with nobody to ask, /undo changes nothing", async () => {
  const { machine, state } = useWork();
  await useModel(machine, [bash("sh tidy.sh")]);
  await machine.belay(["pi", "-p", "Tidy up"]);
  const after = state();
  expect((await machine.belay(["pi", "-p", "/undo"])).stderr).toContain("nobody to ask");
  expect(state()).toEqual(after);
});

test("reads, and commands that change nothing, leave nothing to undo", async () => {
  const { machine } = useWork();
  await useModel(machine, [call("read", { path: "a.txt" }), bash("git status"), bash("node -e 1")]);
  await machine.belay(["pi", "-p", "Look around"]);
  expect(JSON.parse((await machine.belay(["undo", "--list", "--json"])).stdout).checkpoints).toEqual([]);
});

test("work destroyed by a call in which Pi was killed comes back", async () => {
  const { machine } = useWork();
  machine.commit({ "slow.sh": "rm late.md; touch started; sleep 5" });
  writeFiles(machine.project, { "late.md": "late" });
  await useModel(machine, [bash("sh slow.sh")]);
  const pi = machine.belay(["pi", "-p", "Go"]);
  await vi.waitFor(() => expect(existsSync(join(machine.project, "started"))).toBe(true), { timeout: 60_000 });
  pi.child.kill("SIGKILL");
  await pi;
  expect((await machine.belay(["undo", "--list"])).stdout).toContain("unfinished");
  await machine.belay(["undo", "--yes"]);
  expect(readFileSync(join(machine.project, "late.md"), "utf8")).toBe("late");
});
