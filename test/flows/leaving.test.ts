// What may leave the sandbox, judged as strings.
import { execFileSync } from "node:child_process";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { describePlaces } from "../../src/base/places/index.ts";
import { shellWord } from "../../src/base/text/index.ts";
import { startFailure } from "../../src/features/sandbox/programs.ts";
import { seatbeltCommand } from "../../src/features/sandbox/seatbelt.ts";
import { attendedFolders } from "../../src/flows/call/folders.ts";
import { isReadingGh } from "../../src/flows/call/gh.ts";
import { plainCommand } from "../../src/flows/call/plain-words.ts";
import { useMachine, writeFiles } from "../support/index.ts";

test.each([
  ["gh pr view 12 --comments", true],
  ["gh issue list -R owner/name --label env-vars", true],
  ["gh pr diff https://git.company.test/a/b/pull/1", true],
  ["gh run view 1 --log-failed", true],
  ["gh api repos/a/b/pulls --paginate -q '.[].env'", true],
  ["gh api -X GET search/issues -f q=bug", true],
  ["gh api graphql -f query='{ viewer { login } }'", true],
  ["gh auth status", true],
  ["gh auth status -t", false],
  ["gh pr view 1 --web", false],
  ["gh pr checkout 1", false],
  ["gh run download 1", false],
  ["gh my-alias list", false],
  ["gh pr list -R other.test/a/b", false],
  ["gh pr list --repo=other.test/a/b", false],
  ["gh pr view https://other.test/a/b/pull/1", false],
  ["gh api https://other.test/a", false],
  ["gh api user --hostname other.test", false],
  ["gh api user -q env.GH_TOKEN", false],
  ["gh pr list --json title --jq '$ENV'", false],
  ["gh pr list --json title -qenv", false],
  ["gh api -X GET -X DELETE repos/a/b", false],
  ["gh api -XDELETE repos/a/b", false],
  ["gh api repos/a/b/issues -f 'title=-X GET'", false],
  ["gh api -X GET search/code -F q=@.env", false],
  ["gh api repos/a/b -H 'X-HTTP-Method-Override: DELETE'", false],
  ["gh api graphql -f query='mutation { a }'", false],
])("`%s` only reads: %s", (command, expected) => {
  expect(isReadingGh(plainCommand(command).argv.slice(1), ["git.company.test:443"])).toBe(expected);
});

test("a plain command has the words that bash would give it", async () => {
  const text = fc.string({ unit: fc.constantFrom(..."ab '\"~=*$;>\\é#"), maxLength: 8 });
  await fc.assert(
    fc.property(fc.array(fc.oneof(text, text.map(shellWord)), { maxLength: 3 }), (words) => {
      const argv = plainCommand(`echo ${words.join(" ")}`)?.argv;
      // bash alone expands a tilde after NAME=.
      if (!argv || /[=:]~/.test(words.join())) return;
      const printed = execFileSync("bash", ["-c", `printf '%s\\0' echo ${words.join(" ")}`], {
        encoding: "utf8",
        cwd: "/",
      });
      expect(argv).toEqual(printed.split("\0").slice(0, -1));
    }),
  );
});

test.each([
  ["bwrap: setting up uid map: Permission denied", { appArmor: true }, "AppArmor"],
  ["bwrap: No permissions to create new namespace", { container: true }, "--security-opt"],
  ["bwrap: Creating new namespace failed", { switchedOff: true }, "max_user_namespaces"],
  ["bwrap: Unknown option --ro-bind-fd", {}, "too old"],
])("%s comes with its fix", (stderr, machine, fix) => {
  expect(startFailure(stderr, machine).message).toMatch(new RegExp(`${stderr}\n.*${fix}`));
});

test("the profile for macOS comes from the same places", () => {
  const machine = useMachine();
  writeFiles(machine.home, { ".ssh/id": "", "project/.env": "" });
  const places = describePlaces(attendedFolders(machine.project));
  const overrides = [[`${machine.project}/.env`, "hidden"]];
  const rules = seatbeltCommand({ places, overrides }, ["true"]).split(/\n(?=\()/);
  const has = (kind, path) => rules.some((rule) => rule.startsWith(`(${kind}`) && rule.includes(`"${path}"`));
  for (const path of [`${machine.home}/.ssh`, `${machine.project}/.env`, machine.state])
    expect(has("deny file-read", path)).toBe(true);
  expect([machine.project, machine.home].map((path) => has("allow file-write", path))).toEqual([true, false]);
});
