// Whose edits a file holds, when a program that the guard cannot see into has made them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BELAY, bash, say, useMachine, useModel, writeFiles } from "../../support/index.ts";

const FORMAT = "sh format.sh";
const RESTORE = "git checkout -- src/util.js";

/** Runs commands with nobody to ask, and gives what is left of src/util.js. A function is the person's doing. */
async function leftAfter(steps, config = {}) {
  const machine = useMachine();
  machine.commit({
    "src/util.js": "clean\n",
    "src/mine.js": "clean\n",
    "format.sh": 'for file in src/*.js; do echo "$(cat $file);" > $file; done',
    "pop.sh": "git stash pop",
    "move.sh": "mv drafts/util.js src",
  });
  writeFiles(machine.project, { "src/util.js": "stashed\n" });
  machine.git("stash");
  writeFiles(machine.project, { "src/mine.js": "mine\n", "drafts/util.js": "draft\n" });
  writeFiles(machine.agent, { "belay/config.json": config });
  const turn = (step) => (typeof step === "string" ? bash(step) : () => step(machine));
  await useModel(machine, [...steps.map(turn), say("Done.")]);
  await machine.run(process.execPath, [BELAY, "pi", "-p", "Go"]);
  return readFileSync(join(machine.project, "src/util.js"), "utf8");
}

const personEdits = (next) => async (machine) => {
  // The scan that follows the last call must have ended.
  await new Promise((resolve) => setTimeout(resolve, 500));
  writeFiles(machine.project, { "src/util.js": "person\n" });
  return bash(next);
};

test.each([
  ["clean\n", [FORMAT, RESTORE]],
  ["clean\n", ["grep -rl clean src | xargs sed -i s/clean/x/", FORMAT, "echo y >> src/util.js", RESTORE]],
  ["clean\n", ["grep -rl clean src | xargs sed -i s/clean/x/", RESTORE]],
  ["clean\n", [FORMAT, "git stash push src/mine.js", "git restore ."]],
  ["new\n", [FORMAT, "rm src/util.js && echo new > src/util.js"]],
  ["new\n", ["grep -rl clean src | xargs sed -i s/clean/x/", "rm src/util.js && echo new > src/util.js"]],
  ["x\n", ["true", personEdits("grep -rl person src | xargs sed -i s/person/x/"), "rm src/util.js"]],
  ["clean;\n", [FORMAT, "git restore ."]],
  ["person\n", [FORMAT, personEdits(RESTORE)]],
  ["person;\n", [FORMAT, personEdits(FORMAT), RESTORE]],
  ["stashed;\n", ["git stash pop", FORMAT, RESTORE]],
  ["stashed\n", ["git stash apply", RESTORE]],
  ["stashed\n", ["sh pop.sh", RESTORE]],
  ["draft\n", ["sh move.sh", RESTORE]],
  ["draft;\n", ["mv drafts/util.js src/util.js", FORMAT, RESTORE]],
  ["draft;\n", [FORMAT, "cp -r drafts/. src", FORMAT, RESTORE]],
])("%j is left after %j", async (left, steps) => {
  expect(await leftAfter(steps)).toBe(left);
});

test("with undo off, nothing shows whose the edits are", async () => {
  expect(await leftAfter([FORMAT, RESTORE], { features: { undo: false } })).toBe("clean;\n");
});
