import { execFileSync } from "node:child_process";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { secretsInConfig, withoutSecrets } from "../../../src/features/sandbox/git-secrets.ts";

const SECRET = "made-up-4711";
const HIDING = [
  ["github", "token", SECRET],
  ["sendemail", "smtpPass", SECRET],
  ["http", "extraHeader", `Authorization: Bearer ${SECRET}`],
  ["http", "proxy", `http://me:${SECRET}@proxy.test:3128`],
  ['remote "origin"', "url", `https://me:${SECRET}@example.com/a.git`],
  [`url "https://me:${SECRET}@example.com/"`, "insteadOf", "ex:"],
  ["credential", "helper", `!echo password=${SECRET}`],
];
const space = fc.constantFrom("", " ", "\t");
const style = fc.record({
  mark: fc.constantFrom("", "\ufeff"),
  end: fc.constantFrom("\n", "\r\n"),
  isOneLine: fc.boolean(),
  isUpper: fc.boolean(),
  quote: fc.constantFrom("", '"'),
  comment: fc.constantFrom("", " # mine", " ; mine"),
  spaces: fc.tuple(space, space, space),
});

test("however a login is typed, it is found and removed, and git reads the rest as before", async () => {
  await fc.assert(
    fc.property(fc.constantFrom(...HIDING), style, ([section, key, value], how) => {
      const { mark, end, isOneLine, isUpper, quote, comment, spaces } = how;
      const entry = `${spaces[0]}${isUpper ? key.toUpperCase() : key}${spaces[1]}=${spaces[2]}${quote}${value}${quote}`;
      const lines = ["[user]", "name = Zoë", `[${section}]${isOneLine ? "" : end}${entry}${comment}`, "more = 1", ""];
      const config = mark + lines.join(end);
      const listed = (input) => execFileSync("git", ["config", "--file", "-", "--list"], { input, encoding: "utf8" });
      const others = (text) => text.split("\n").filter((line) => /name=|more=/.test(line));

      expect(secretsInConfig(config).some((secret) => secret.includes(SECRET) && listed(config).includes(secret))).toBe(
        true,
      );
      expect(withoutSecrets(config)).not.toContain(SECRET);
      expect(others(listed(withoutSecrets(config)))).toEqual(others(listed(config).replaceAll(`me:${SECRET}@`, "")));
    }),
  );
});
