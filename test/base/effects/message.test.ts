import { expect, test } from "vitest";
import { guardIn, shareProject } from "../../features/guard/project.ts";
import { writeFiles } from "../../support/index.ts";

const machine = shareProject();
const rules = [{ verdict: "deny", command: ["git commit"], matches: "Co-Authored-By:", reason: "No trailers." }];

test.each([
  ["echo 'Co-Authored-By: a' > /tmp/m && git commit -F /tmp/m", "user-rule"],
  ["echo Fix > m; echo 'Co-Authored-By: a' | tee -a m; cp m n; git commit --file=n", "user-rule"],
  ["git commit -F signed", "user-rule"],
  ["git -C src commit -F ../signed", "user-rule"],
  ["git commit -F - < signed", "user-rule"],
  ["git commit -F <(echo 'Co-Authored-By: a')", "user-rule"],
  ['git commit -m "$(cat signed)"', "user-rule"],
  ["git commit -m Fix --trailer Co-Authored-By=a", "user-rule"],
  ["echo Fix > signed && git commit -F signed", "allow"],
  ["cat signed | wc -l; git commit -m Fix", "allow"],
])("a rule on a trailer sees the message of %s", async (command, rule) => {
  writeFiles(machine.project, { signed: "Fix\n\nCo-Authored-By: a\n" });
  expect(await guardIn(machine, { config: { rules }, disposable: true }).rule(command)).toBe(rule);
});
