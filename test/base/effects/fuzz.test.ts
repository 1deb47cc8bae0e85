import { spawnSync } from "node:child_process";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { FAMILIES, Options, stepsOf } from "../../../src/base/effects/index.ts";
import { findProgram, pathFolders } from "../../../src/base/system/index.ts";
import { shellWord } from "../../../src/base/text/index.ts";
import { guardIn, shareProject } from "../../features/guard/project.ts";

const machine = shareProject();
const times = (factor) => ({ numRuns: fc.readConfigureGlobal().numRuns * factor });
const joined = (pieces, maxLength, mark = "") =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength }).map((parts) => parts.join(mark));

function follower() {
  const { places, callOf } = guardIn(machine);
  return (command) => stepsOf(places, callOf(command));
}

test("a word that is taken to be known expands as it does in bash", async () => {
  const setUp = "a=src/app.js; s=' x  y '; e=; g='src/*'; l=(one 'two three'); set -- p 'q r'";
  const word = joined(
    String.raw`a src / . * ? [a-e] [!a] {a,b} {,s} {1..3} {} , ~/ ~* ~$a = \* \$ \\ '' "" '*' "*" $'\t' $'\x41' $a "$a" $s "$s" $e
      "$e" $g "$g" $1 "$2" $@ "$@" $* "$*" $l #{l[1]} "#{l[@]}" "#{l[*]}" #{e:-d} #{e-d} #{a:+z} #{e:+z} "#{e:-$s}" #{e:-$s}
      #{a%.js} #{a%%p*} #{a#*/} #{a##*p} #{a/p/P} #{a//p/} #{a:4} #{a:0:3} #{#a} #{a^^} $(echo@n) "$(echo@$s)" $(basename@$a)
      $(dirname@$a) $(printf@%s-@1@2)`
      .replaceAll("#{", "${")
      .split(/\s+/)
      .map((piece) => piece.replace(/(?<![$[])@/g, " ")),
    3,
  );
  const follow = follower();
  await fc.assert(
    fc.property(fc.array(word, { minLength: 10, maxLength: 10 }), (words) => {
      const script = `${setUp}\n${words.map((each) => `printf '%s\\0' start ${each}; echo`).join("\n")}`;
      const { stdout } = spawnSync("bash", ["-c", script], {
        cwd: machine.project,
        env: machine.env,
        encoding: "utf8",
      });
      const real = stdout.split("\0\n").map((line) => line.split("\0").slice(1).sort());
      for (const [at, each] of words.entries()) {
        const found = follow(`${setUp}; : ${each}`).at(-1).argv.slice(1);
        if (!found.join().includes("\0")) expect(found.sort(), each).toEqual(real[at]);
      }
    }),
  );
});

const getopt = findProgram("getopt", pathFolders());

test.skipIf(!getopt || spawnSync(getopt, ["-T"]).status !== 4)("options are read as getopt reads them", async () => {
  const words = "-r -f -rf -o -ox -ro -fo- --force --forc --output --output=x --outp --out=y -- - a b".split(" ");
  await fc.assert(
    fc.property(fc.array(fc.constantFrom(...words), { maxLength: 6 }), (args) => {
      const real = spawnSync(getopt, ["-u", "-o", "rfo:", "-l", "force,output:", "--", ...args], {
        encoding: "utf8",
      });
      fc.pre(real.status === 0);
      const expected = { r: false, f: false, o: [], operands: real.stdout.trim().split(" ") };
      for (let name = expected.operands.shift(); name !== "--"; name = expected.operands.shift()) {
        const letter = name.replace(/^-+/, "")[0];
        expected[letter] = letter === "o" ? [...expected.o, expected.operands.shift()] : true;
      }
      const options = new Options(args, { values: "-o --output" });
      const { operands } = options;
      const found = { r: options.has("-r"), f: options.has("-f --force"), o: options.values("-o --output"), operands };
      expect(found).toEqual(expected);
    }),
  );
});

const entries = FAMILIES.flatMap(({ programs = [], uses = [] }) => [...programs, ...uses]);
const examplesOf = (entry) => (entry.examples ? Object.keys(entry.examples) : [entry.example]);
/** A program's name, with words from its own table and some awkward ones. */
const programs = fc.constantFrom(...entries).chain((entry) => {
  const own = `${examplesOf(entry).join(" ")} ${entry.values ?? ""}`.split(/\s+/).map(shellWord);
  const awkward = [
    "''",
    "-",
    "--",
    "$X",
    '"$X"/a',
    "*",
    "..",
    "/",
    "=",
    "constructor",
    "__proto__",
    "'('",
    "'\\'",
    "'['",
  ];
  return fc.record({ name: fc.constantFrom(...entry.names.split(" ")), words: fc.constant([...own, ...awkward]) });
});

test("no arguments crash a program's table", async () => {
  const follow = follower();
  const commands = programs.chain(({ name, words }) => joined(words, 6, " ").map((args) => `${name} ${args}`));
  await fc.assert(
    fc.property(commands, (command) => {
      expect(JSON.stringify(follow(command))).not.toContain("could not be followed");
    }),
    times(20),
  );
});

test("no long argument keeps a program's table busy", async () => {
  const follow = follower();
  const piece = joined([..." \n\\/.*-=:@,;'\"()[]{}$#1as", "a ", "s/", "print ", "import ", "update ", "open("], 3);
  const commands = programs.chain(({ name, words }) =>
    fc.tuple(joined(words, 2, " "), piece).map(([args, text]) => [`${name} ${args}`, text]),
  );
  await fc.assert(
    fc.property(commands, ([start, text]) => {
      const before = process.cpuUsage();
      follow(`${start} ${shellWord(text.repeat(100_000 / text.length))}`);
      expect(process.cpuUsage(before).user / 1e6).toBeLessThan(3);
    }),
    { endOnFailure: true },
  );
});
