import * as fc from "fast-check";
import * as v from "valibot";
import { describe, expect, test } from "vitest";
import { parseProjectConfig, userSchema } from "../../../src/base/config/index.ts";
import { compileRules, convertClaudePermissions } from "../../../src/base/policy/index.ts";
import { guardIn, shareProject } from "../../features/guard/project.ts";

const machine = shareProject();
const guardWith = (...rules) =>
  guardIn(machine, { config: { rules: rules.map((rule) => ({ reason: "Because.", ...rule })) } });
const trailer = { verdict: "deny", command: ["git commit"], matches: "Co-Authored-By:" };

test.each([
  [{ verdict: "allow", command: ["git push origin feature/*"] }, "git push origin feature/a", "allow"],
  [{ verdict: "allow", command: ["git push origin feature/*"] }, "git push --force origin feature/a", "push"],
  ...["feature/a main", "feature/a:main", "feature/a --force", "feature/a -d", "feature/a --tags", "feature/a $X"].map(
    (rest) => [{ verdict: "allow", command: ["git push origin feature/*"] }, `git push origin ${rest}`, "push"],
  ),
  [{ verdict: "allow", command: ["git push"] }, "git push -u origin wip", "allow"],
  [{ verdict: "allow", command: ["git push"] }, "git push origin +wip", "push"],
  [{ verdict: "allow", command: ["git push --force origin wip"] }, "git push --force origin wip", "allow"],
  [{ verdict: "allow", command: ["git push"] }, "git push && rm notes.txt", "lose-work"],
  [{ verdict: "allow", command: ["git"] }, "git commit --no-verify", "skip-hooks"],
  [{ verdict: "allow", command: ["rm"] }, "rm -rf ~", "wipe"],
  [{ verdict: "allow", command: ["echo"] }, "echo x > notes.txt", "lose-work"],
  [{ verdict: "allow", command: ["npx prisma"] }, "npx prisma migrate reset", "allow"],
  [{ verdict: "allow", command: ["timeout"] }, "timeout 5 rm notes.txt", "lose-work"],
  [{ verdict: "allow", command: ["bash -c"] }, "bash -c 'rm notes.txt'", "lose-work"],
  [{ verdict: "allow", command: ["cat"] }, "cat .env", "credential"],
  [{ verdict: "allow", command: ["gh"] }, "gh auth token", "credential"],
  [{ verdict: "allow", command: ["gh auth token"] }, "gh auth token", "allow"],
  [{ verdict: "allow", path: [".env"] }, "cat .env", "allow"],
  [{ verdict: "allow", path: ["~/.aws/credentials"] }, "cat ~/.aws/credentials", "allow"],
  [{ verdict: "allow", path: ["~/.aws/credentials"], access: "write" }, "rm ~/.aws/credentials", "credential"],
  [{ verdict: "allow", path: ["~", "~/.ssh/*"] }, "cat ~/.ssh/id_ed25519", "credential"],
  [{ verdict: "allow", path: ["~/Documents"] }, "touch ~/Documents/a", "write-outside"],
  [{ verdict: "allow", path: ["~/Documents/**"], access: "write" }, "touch ~/Documents/a", "allow"],
  [{ verdict: "allow", path: [".pi"], access: "write" }, "touch .pi/a", "settings"],
  [{ verdict: "allow", host: ["*.example.com"] }, "curl https://api.example.com", "allow"],
  [{ verdict: "allow", host: ["*.example.com"] }, "curl https://notexample.com", "new-host"],
  [{ verdict: "allow", host: ["example.com"] }, "curl -T notes.txt example.com", "upload"],
  [{ verdict: "deny", command: ["make gro\u0308ße"] }, "make größe", "user-rule"],
  [{ verdict: "deny", matches: "größe" }, "make gro\u0308ße", "user-rule"],
  [{ verdict: "deny", path: ["src/größe/**/ö*"] }, "touch src/gro\u0308ße/o\u0308l", "user-rule"],
  [{ verdict: "ask", command: ["npm install"] }, "cd src && env npm --prefix .. install a", "user-rule"],
  [{ verdict: "ask", command: ["npm install"] }, "npm run install", "allow"],
  [{ verdict: "deny", command: ["rm -rf"] }, "/bin/rm dist -f -r", "user-rule"],
  [{ verdict: "deny", command: ["rm -rf"] }, "rm -r dist", "allow"],
  [{ verdict: "deny", command: ["ls"] }, "ls", "user-rule"],
  [{ verdict: "deny", path: ["*.md"], access: "write" }, "echo x >> docs/guide.md", "user-rule"],
  [{ verdict: "deny", path: ["*.md"], access: "write" }, "cat docs/guide.md", "allow"],
  [{ verdict: "deny", path: ["docs/guide.md"] }, "rm -r docs", "user-rule"],
  [{ verdict: "deny", path: ["docs/"] }, "python docs/guide.md", "user-rule"],
  [{ verdict: "deny", host: ["example.com"] }, "curl example.com:8080", "user-rule"],
  [trailer, "git commit -m Fix -m 'Co-Authored-By: A'", "user-rule"],
  [trailer, 'git commit -m "$(cat <<END\nFix\n\nCo-Authored-By: A\nEND\n)"', "user-rule"],
  [trailer, "git commit -F - <<END\nCo-Authored-By: A\nEND", "user-rule"],
  [trailer, "git log --grep Co-Authored-By: && git commit -m Fix", "allow"],
])("%j on %j: %s", async (rule, command, expected) => {
  expect(await guardWith(rule).rule(command)).toBe(expected);
});

test("the strictest rule wins, and gives its reason", async () => {
  const guard = guardWith(
    { verdict: "allow", tool: ["power*"] },
    { verdict: "allow", command: ["git"] },
    { verdict: "deny", command: ["git push"], reason: "CI pushes." },
  );
  expect(await guard.judge("git push")).toMatchObject({
    verdict: "deny",
    reason: "This would run `git push`: CI pushes.",
  });
  expect(await guard.rule("powershell", {})).toBe("allow");
});

test("a rule that fails its own example is an error", () => {
  const examples = { match: ["git commit -m Co-Authored-By:"], noMatch: ["git commit -m Fix"] };
  expect(() => guardWith({ ...trailer, examples })).not.toThrow();
  expect(() => guardWith({ ...trailer, examples: { match: examples.noMatch } })).toThrow(
    'does not match its example "git commit -m Fix"',
  );
  expect(() => guardWith({ verdict: "deny", path: ["*.md"], examples: { noMatch: ["docs/a.md"] } })).toThrow(
    "matches its example",
  );
});

test.each([{}, { command: "a", host: "b" }, { matches: "(" }, { command: "a", access: "read" }])(
  "%j is not a rule",
  (fields) => {
    const text = JSON.stringify({ rules: [{ verdict: "deny", reason: "Because.", ...fields }] });
    expect(() => parseProjectConfig("belay.json", text)).toThrow(/rules\.0/);
  },
);

describe("Claude Code's permissions", () => {
  test("each entry is skipped with a reason, or becomes a rule that can be used", async () => {
    const pieces = [..."*:/~.()[]{}\\!+?^ \n\0-", "git", "a", "**", "domain:", "example.com", ":*"];
    const specifier = fc.array(fc.constantFrom(...pieces), { maxLength: 5 }).map((parts) => parts.join(""));
    const tool = fc.constantFrom("Bash", "Read", "Edit", "WebFetch", "mcp__a", "constructor", "");
    const entry = fc.oneof(
      fc.jsonValue(),
      specifier,
      ...Array(4).fill(fc.tuple(tool, specifier).map(([a, b]) => `${a}(${b})`)),
    );
    const key = fc.constantFrom("allow", "ask", "deny", "additionalDirectories");
    const { places } = guardWith();
    await fc.assert(
      fc.property(key, entry, (name, value) => {
        const { rules, skipped } = convertClaudePermissions({ permissions: { [name]: [value] } });
        expect(rules.length + skipped.length).toBe(1);
        compileRules(places, v.parse(userSchema, { rules }).rules);
      }),
      { numRuns: fc.readConfigureGlobal().numRuns * 10 },
    );
  });

  const { rules, skipped } = convertClaudePermissions({
    permissions: {
      allow: [
        "Bash(git push:*)",
        "Bash(npm publish)",
        "WebFetch(domain:example.com)",
        "mcp__db",
        "Bash",
        "WebSearch",
        3,
      ],
      ask: ["Bash(git * merged)", "Bash(a | b)"],
      deny: ["Read(/docs/**)", "Edit(//etc/**)"],
      additionalDirectories: ["../Documents"],
      defaultMode: "plan",
    },
  });

  test.each([
    ["git push origin a", "allow"],
    ["npm publish", "allow"],
    ["npm publish --tag a", "publish"],
    ["curl example.com", "allow"],
    ["touch ~/Documents/a", "allow"],
    ["git checkout merged", "user-rule"],
    ["cat docs/guide.md", "user-rule"],
    ["cat src/docs/a /etc/hosts", "allow"],
    ["touch /etc/a", "user-rule"],
  ])("%s: %s", async (command, expected) => {
    expect(await guardWith(...rules).rule(command)).toBe(expected);
  });

  test("what cannot be converted is reported", () => {
    expect(rules).toContainEqual({
      verdict: "allow",
      tool: ["mcp__db__*"],
      reason: "Imported from Claude Code: mcp__db",
    });
    expect(skipped.map(({ entry }) => entry)).toEqual(["Bash", "WebSearch", "3", "Bash(a | b)", "defaultMode"]);
    expect(convertClaudePermissions(null)).toEqual({ rules: [], skipped: [] });
  });
});
