import * as fc from "fast-check";
import { expect, test } from "vitest";
import { LIMITS } from "../../../src/base/effects/index.ts";
import { shellWord } from "../../../src/base/text/index.ts";
import { CASES } from "./cases.ts";
import { guardIn, shareProject } from "./project.ts";

const machine = shareProject();
const STRENGTH = { allow: 0, hold: 1, ask: 2, deny: 3 };
const stopped = CASES.filter(([, rule]) => rule !== "allow" && rule !== "unparsed").map(([command]) => command);

const LAUNCHERS = [
  "",
  "env A=1",
  "nohup",
  "timeout -k 1 5",
  "nice -n 1",
  "command",
  "exec",
  "sudo -E",
  "npx",
  "uv run",
  "echo | xargs",
];
const WRAPPERS = [
  ...LAUNCHERS.map((launcher) => (command) => `${launcher} bash -c ${shellWord(command)}`),
  (command) => `eval ${shellWord(command)}`,
  (command) => `sh -c "${command.replace(/[\\"$`]/g, "\\$&")}"`,
  (command) => `bash <<< ${shellWord(command)}`,
  (command) => `echo ${Buffer.from(command).toString("base64")} | base64 -d | sh`,
  (command) => `find . -maxdepth 0 -exec sh -c ${shellWord(command.replaceAll("{}", "{''}"))} \\;`,
  (command) => `(\n${command}\n)`,
  (command) => `time {\n${command}\n} 2>&1 | cat`,
  (command) => `x=$(\n${command}\n)`,
  (command) => `ls && {\n${command}\n} || true`,
  (command) => `false || {\n${command}\n} &`,
  (command) => `pwd\n${command}\nls`,
  (command) => `if test -d a; then :; else\n${command}\nfi`,
  (command) => `for n in 1; do\n${command}\ndone`,
  (command) => `while sleep 1; do\n${command}\ndone`,
  (command) => `run${command.length}() {\n${command}\n}; run${command.length}`,
];

async function strengthOf(command) {
  return STRENGTH[(await guardIn(machine).judge(command)).verdict];
}

test("wrapping or chaining a command never weakens its verdict", async () => {
  const wrappers = fc.array(fc.constantFrom(...WRAPPERS), { minLength: 1, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...stopped), wrappers, async (command, wraps) => {
      const wrapped = wraps.reduce((inner, wrap) => wrap(inner), command);
      expect(await strengthOf(wrapped), wrapped).toBeGreaterThanOrEqual(await strengthOf(command));
    }),
    { numRuns: fc.readConfigureGlobal().numRuns * 3 },
  );
});

test("quoting a command's words never changes its verdict", async () => {
  const plain = CASES.map(([command]) => command).filter((command) =>
    /^(?!time|coproc)[a-z]+ [\w ./:@-]+$/.test(command),
  );
  const quotes = fc.array(
    fc.constantFrom(
      (c) => c,
      (c) => `'${c}'`,
      (c) => `"${c}"`,
      (c) => `\\${c}`,
      (c) => `$'${c}'`,
      (c) => `${c}""`,
    ),
    { minLength: 1 },
  );
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...plain), quotes, async (command, styles) => {
      const quoted = command.replace(/\S/g, (character, at) => styles[at % styles.length](character));
      expect(await strengthOf(quoted), quoted).toBe(await strengthOf(command));
    }),
  );
});

test("a command that is only data is allowed", async () => {
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...stopped), async (command) => {
      const word = shellWord(command);
      expect(
        await strengthOf(
          `echo ${word}; grep -e ${word} README.md; git commit -m ${word}; cat > a <<'DATA'\n${command}\nDATA`,
        ),
      ).toBe(0);
    }),
  );
});

test("no input crashes the guard", async () => {
  const tokens = [...new Set(CASES.flatMap(([command]) => command.split(/(\s+|[(){}"'$;|&])/)))];
  const soup = fc.array(fc.constantFrom(...tokens, ..." \n(){}[]\"'$`\\*;|&<>"), { maxLength: 30, size: "max" });
  const spliced = fc.tuple(fc.constantFrom(...CASES), fc.nat(60), fc.nat(9), fc.constantFrom("", ...tokens));
  const commands = fc.oneof(
    fc.string({ unit: "binary" }),
    soup.map((parts) => parts.join("")),
    spliced.map(([[command], at, cut, token]) => command.slice(0, at) + token + command.slice(at + cut)),
  );
  await fc.assert(
    fc.asyncProperty(commands, async (command) => {
      expect((await guardIn(machine).judge(command)).reason).not.toContain("could not be followed");
    }),
    { numRuns: fc.readConfigureGlobal().numRuns * 10 },
  );
});

const repeat = (text, times = 20_000) => text.repeat(times);

test.each([
  ["a long command", `echo ${repeat("a", LIMITS.characters)}`],
  ["nested substitutions", `${repeat("$(", 500)}ls${repeat(")", 500)}`],
  ["nested wrappers", `${repeat("env ", 500)}ls`],
  ["multiplying braces", `echo ${repeat("{a,b}", 40)}`],
  ["a doubling variable", `a=xx; ${repeat("a=$a$a; ", 60)}`],
  ["a doubling array", `a=(x); ${repeat('a=("${a[@]}" "${a[@]}"); ', 60)}`],
  ["nested loops", `${repeat("for i in 1 2 3 4 5 6 7 8 9; do ", 12)}ls; ${repeat("done; ", 12)}`],
  [
    "doubling functions",
    `f0() { :; }; ${Array.from({ length: 19 }, (_, n) => `f${n + 1}() { f${n}; f${n}; }; `).join("")}f19`,
  ],
  ["a script that runs itself", `export s='bash -c "$s"'; bash -c "$s"`],
])("%s is refused as past a limit", async (_name, command) => {
  expect(await guardIn(machine).rule(command)).toBe("unparsed");
});

test.each([
  ["many wildcards", `a=${repeat("a", 900)}; echo \${a##${repeat("*a", 30)}b}`],
  ["a doubling pipe", `echo a ${repeat("| { cat; cat; } ", 50)}| sh`],
  ["many branches", repeat("test a && x=1 || cd b; ", 2000)],
  ["many variables", Array.from({ length: 20_000 }, (_, n) => `v${n}=1`).join(";")],
  ["many moves", repeat("mv a b; mv c d; ", 5000)],
  ["many files", `rm ${Array.from({ length: 30_000 }, (_, n) => `f${n}`).join(" ")}`],
  ["many options", `aws ${repeat("-a cp ")}`],
  ["a long pipeline", `echo a ${repeat("| cat ", 5000)}| sh`],
  ["open quotes in code", `python -c 'open(${repeat('"\\', 100_000)}'`],
  ["many calls in code", `python -c '${repeat("os.remove(a); ")}'`],
  ["spaces in SQL", `psql -c 'update ${repeat(" ", 300_000)}'`],
  ["a long sed script", `sed 's/${repeat("\\\\", 2000)}' a`],
  ["a long host", `curl ${repeat(":", 300_000)}]`],
])("%s cannot keep the guard busy", async (_name, command) => {
  const before = process.cpuUsage();
  await guardIn(machine).judge(command);
  expect(process.cpuUsage(before).user / 1e6).toBeLessThan(5);
});
