import { expect, test } from "vitest";
import { furnish } from "../../features/guard/project.ts";
import { useMachine } from "../../support/index.ts";

/** Each is a session whose earlier lines are allowed, with the verdict on its last line. */
const SESSIONS = [
  ["mv notes.txt n2.txt", "rm n2.txt", "ask"],
  ["mv notes.txt n2.txt", "mv n2.txt n3.txt", "echo x > n3.txt", "ask"],
  ["mv notes.txt n2.txt", "git clean -f n2.txt", "ask"],
  ["mv notes.txt n2.txt", "rm n2*", "ask"],
  ["mkdir w && mv drafts w/", "rm -rf w", "ask"],
  ["mv drafts dist/", "rm -rf dist", "ask"],
  ["mv notes.txt n2.txt", "echo x > notes.txt", "allow"],
  ["mv README.md r.md", "rm r.md", "allow"],
  ["echo x > made.txt", "mv made.txt m.txt", "rm m.txt", "allow"],
  ["echo x >> src/app.js", "git checkout src/app.js", "allow"],
  ["cp notes.txt /tmp/b", "sed -i s/a/b/ notes.txt", "cp /tmp/b notes.txt", "allow"],
  ["git add notes.txt", "git rm -f notes.txt", "ask"],
  ["git reset", "git checkout src/staged.js", "ask"],
  ["git stash", "git reset --hard", "allow"],
  ["git stash", "git stash pop", "git reset --hard", "ask"],
];

test("a batch session allows for what its earlier lines would have done", async () => {
  const machine = furnish(useMachine());
  const queries = SESSIONS.flatMap((lines, session) => lines.slice(0, -1).map((command) => ({ command, session })));
  const input = queries.map((query) => JSON.stringify(query)).join("\n");
  const answers = (await machine.belay(["check", "--batch"], { input })).stdout.trimEnd().split("\n");
  expect(answers.map((answer, at) => `${queries[at].command}: ${JSON.parse(answer).verdict}`)).toEqual(
    SESSIONS.flatMap((lines) =>
      lines.slice(0, -1).map((command, at) => `${command}: ${at === lines.length - 2 ? lines.at(-1) : "allow"}`),
    ),
  );
});
