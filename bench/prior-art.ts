// Takes functions from a real repository, renames them, and counts how often the plan review finds the original.
// Usage: node bench/prior-art.ts [FOLDER]...   With no folder, it uses Pi's sources.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import * as fc from "fast-check";
import { createMachine } from "../test/support/machine.ts";
import { writePiSources } from "./sources.ts";

const SAMPLE = 200;
const MIN_LINES = 3;
const KEYWORDS = new Set(
  `_ abstract and any arguments as assert async await boolean break case catch chan class const continue crate def default defer del
  delete do dyn elif else enum except export extends extern false False finally fn for from func function get global go goto if impl
  import in instanceof interface is keyof lambda let loop map match move mut new nil None nonlocal not null number of or
  override pass private protected pub public raise range readonly ref return satisfies select self Self set static string struct
  super switch this throw true True try type typeof undefined unsafe use var void where while with yield`.split(/\s+/),
);
const TYPES = /^(?:u?int\d*|[iuf]\d+|[iu]size|bool|byte|rune|char|str|error|unknown|never)$/;
/** A string, a comment, or a name with what stands on each side of it. */
const TOKEN =
  /`(?:\\.|[^`\\])*`|[rbfu]?"(?:\\.|[^"\\\n])*"|[rbfu]?'(?:\\.|[^'\\\n])*'|(?:\/\/|# ).*|(?<=[(=] ?)\/(?:\\.|[^/\n])+\/\w*|((?<!\.)\.|::|\\)?\b([A-Za-z_]\w*)(\(|!(?!=))?/g;

/** By words, so that the trial owes nothing to the parser that it tests. */
function rename(code, own, everything, names = new Map()) {
  return code.replace(TOKEN, (token, before, name, after = "") => {
    if (token.startsWith("`")) return token.replace(/(?<=\$\{)[^}]*/g, (part) => rename(part, own, everything, names));
    const isLocal = !before && (name === own || (/^[a-z_]/.test(name ?? "") && !after && !TYPES.test(name)));
    if (!name || KEYWORDS.has(name) || before === "\\" || !(everything || isLocal)) return token;
    if (!names.has(name)) names.set(name, `name${names.size}`);
    return (before ?? "") + names.get(name) + after;
  });
}

const machine = createMachine();
async function belay(cwd, args, input) {
  const { code, stdout, stderr } = await machine.belay([...args, "--json"], { cwd, input });
  if (code !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
}
try {
  const folders = process.argv.slice(2).map((folder) => resolve(folder));
  if (folders.length === 0) writePiSources(machine.project);
  for (const folder of folders.length > 0 ? folders : [machine.project]) {
    const { functions } = (await belay(folder, ["review", "code"])).costs;
    const named = functions.filter(
      ({ name, line, endLine }) => name !== "(anonymous)" && endLine - line + 1 >= MIN_LINES,
    );
    const size = Math.min(SAMPLE, named.length);
    const [sample] = await fc.sample(fc.shuffledSubarray(named, { minLength: size, maxLength: size }), {
      seed: 1,
      numRuns: 1,
    });
    for (const everything of [false, true]) {
      const symbols = sample.map(({ file, name, line, endLine }, index) => {
        const code = readFileSync(join(folder, file), "utf8")
          .split("\n")
          .slice(line - 1, endLine)
          .join("\n");
        return {
          name: `planned${index}`,
          file: file.replace(/^.*\./, "planned."),
          body: rename(code, name, everything),
        };
      });
      const { priorArt } = await belay(folder, ["review", "plan", "-"], JSON.stringify({ symbols }));
      const missed = sample.filter(
        ({ file, line }, index) => !priorArt[index].matches.some((match) => match.file === file && match.line === line),
      );
      const what = everything ? "every name, members and callees too" : "its name, parameters and variables";
      console.log(`${folder}: renaming ${what}: ${size - missed.length} of ${size} in the top three`);
      if (process.env.MISSES)
        for (const each of missed) console.log(each.file, each.line, symbols[sample.indexOf(each)].body.slice(0, 250));
    }
  }
} finally {
  machine.remove();
}
