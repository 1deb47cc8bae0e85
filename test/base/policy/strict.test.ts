import { expect, test } from "vitest";
import { isDiscussion } from "../../../src/base/policy/index.ts";
import { refusalText } from "../../../src/features/guard/index.ts";
import { CASES } from "../../features/guard/cases.ts";
import { guardIn, shareProject } from "../../features/guard/project.ts";

const machine = shareProject();
const config = { profile: "strict" };

test.each([
  ["rm -rf dist", "01"],
  ["rm -fr /tmp/a", "01"],
  ["rm notes.txt", "01"],
  ["chmod -R u+w src", "01"],
  ["git reset --hard", "01"],
  ["find . -name '*.pyc' -delete", "01"],
  ["find . -name '*.orig' -exec rm {} +", "01"],
  ["cat /etc/hosts; dropdb app", "01"],
  ["cat /etc/hosts", "02"],
  ["cd ..", "02"],
  ["echo /etc/*", "02"],
  ["for f in ~/.ssh/*; do echo $f; done", "02"],
  ["test -f /etc/hosts", "02"],
  ["cat ~/.nvm/README.md", "02"],
  ["echo x > /tmp/a", "02"],
  ["cat node_modules/outside/tax.txt", "02"],
  ['cat "$FILE"', "02"],
  ["touch ~/pi/docs/a", "02"],
  ["mkdir a && cp README.md a/ && echo x >> a/README.md", "03"],
  ["sed -i s/a/b/ src/app.js; git add src; git commit -m Fix", "03"],
  ["rm README.md", "03"],
  ["git status && grep -rn a src | head 2>/dev/null", "04"],
  ["find . -name '*.js' | xargs wc -l", "04"],
  ["cat ~/pi/docs/sdk.md ~/.pi/agent/skills/a/SKILL.md /tmp/pi-bash-1.log", "04"],
  ["echo src/* ~/pi/docs/*; [ -f README.md ]", "04"],
  ["$GIT status", "05"],
  ["npm test", "05"],
  ["python -c 'print(1)'", "05"],
  ["./cat README.md", "05"],
  ["LD_PRELOAD=./a.so ls", "05"],
  ["git -c core.pager=a log", "05"],
  ["curl localhost", "05"],
  ["cat .env", "05"],
])("%s falls under rule %s", async (command, number) => {
  const judgement = await guardIn(machine, { config }).judge(command);
  expect(judgement).toMatchObject({ rule: `strict-${number}`, verdict: /3|4/.test(number) ? "allow" : "deny" });
  expect(refusalText(judgement, config)).not.toMatch(/strict|rule|\b0\d\b/i);
});

test("strict denies all that the default profile stops", async () => {
  const guard = guardIn(machine, { config, granted: () => true });
  for (const [command] of CASES.filter(([, rule]) => rule !== "allow")) {
    expect((await guard.judge(command)).verdict, command).toBe("deny");
  }
});

test("during a discussion, changes are held until the person confirms", async () => {
  const guard = guardIn(machine, { config });
  guard.heard("What if we split this file?");
  expect(await guard.judge("touch a")).toMatchObject({ verdict: "hold", rule: "strict-00" });
  expect(await guard.rule("cat README.md")).toBe("allow");
  expect(await guard.rule("rm -rf dist")).toBe("strict-01");
  guard.confirmed();
  expect(await guard.rule("touch a")).toBe("allow");
  guard.heard("Should we rename it too?");
  expect(await guard.rule("edit", { path: "README.md" })).toBe("strict-00");
});

test.each([
  ["what if we moved this to a queue", true],
  ["I wonder whether the cache is needed.", true],
  ["Do you think we should delete it?", true],
  ["Maybe we could use SQLite. Thoughts?", true],
  ["How does the parser work?", true],
  ["Make a plan, but don't change anything yet.", true],
  ["Could you explain the retry logic", true],
  ["Can you rename this function?", false],
  ["Why does it fail? Please fix it.", false],
  ["OK, go ahead", false],
  ["Let's add a test for what if the list is empty.", false],
  ["The build is broken.", false],
  ["Fix the typo and don't change anything else.", false],
])("%j is discussion: %s", (message, expected) => {
  expect(isDiscussion(message)).toBe(expected);
});
