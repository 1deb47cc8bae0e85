import { glob } from "../glob.ts";
import { UNKNOWN } from "../text.ts";
import type { Command } from "./command.ts";

// This is no parser. It finds plain calls on paths that are spelled out, and leaves the rest to the sandbox and undo.

const REMOVES = String.raw`(?:os|fs\w*|promises|File(?:Utils)?|Deno)\.(?:remove|rm|delete)(?:Sync|_rf|_r|_f)?|rmSync|rmdirSync|unlink(?:Sync)?|rmtree|remove_tree|rimraf(?:Sync|\.sync)?`;
/** These may as well be a list's or an element's, so they count only where they name a file that is there. */
const MAY_REMOVE = "remove(?:Sync)?|rm";
const FETCHES = String.raw`fetch|urlopen|urlretrieve|(?:requests|httpx|axios)\.(?:get|post|put|patch|delete)`;
const RUNS = String.raw`system|popen|exec(?:File)?Sync|spawnSync|subprocess\.(?:run|call|check_call|check_output|Popen)`;
const OPENS = String.raw`open|dotenv_values|readFile(?:Sync)?|writeFile(?:Sync)?|appendFile(?:Sync)?|read_text|read_bytes|write_text|write_bytes|File\.(?:read|write)`;
const CALL = new RegExp(
  String.raw`\b(?:(${REMOVES})|(${MAY_REMOVE})|(${FETCHES})|(${RUNS})|(${OPENS}))\s*(?:\(|(?=[§"']))`,
  "g",
);

/** A string may lack its closing quote, so that no search for one starts over. */
const STRING = String.raw`"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|"(?:\\[^]|[^"\\\n])*"?|'(?:\\[^]|[^'\\\n])*'?`;
const TOKENS = {
  "#": new RegExp(String.raw`(?:\b[rbf]{1,2})?(?:${STRING})|#.*`, "g"),
  "//": new RegExp(String.raw`${STRING}|\x60[^\x60]*\x60|\/\/.*`, "g"),
};

/** Calls that give back the path they are given, or the parts joined. */
const PASSES = /^(?:.*\.)?(Path|PurePath|str|join|resolve|abspath|realpath|normpath|expanduser|r?glob)$/s;
const MAX_EXPRESSION = 500;

/** Source text with each string literal lifted out, so that what is only data never looks like a call. */
class Code {
  readonly text: string;
  readonly #strings: string[] = [];
  readonly #command: Command;

  constructor(command: Command, source: string, comment: keyof typeof TOKENS) {
    this.#command = command;
    this.text = source.replace(TOKENS[comment], (token) => {
      if (token.startsWith(comment)) return "";
      const body = token.replace(/^[rbf]*("""|'''|["'`])([\s\S]*)\1$/, "$2").replace(/\\(["'\\])/g, "$1");
      return `§${this.#strings.push(/^(\w?f|`)/.test(token) ? body.replace(/\$?\{[^{}]*\}/g, UNKNOWN) : body) - 1}`;
    });
  }

  /** The texts that an expression at `position` may stand for. */
  values(expression: string, position: number, depth = 0): string[] {
    const text = expression.trim();
    const { shell } = this.#command;
    const inner = (part: string, at = position): string[] => (depth > 5 ? [UNKNOWN] : this.values(part, at, depth + 1));
    const joined = (parts: string[], separator: string): string =>
      parts
        .map((part) => inner(part))
        .map((values) => (values.length === 1 ? values[0] : UNKNOWN))
        .join(separator);
    shell.view.spend(0.1);
    if (/^§\d+$/.test(text)) return [this.#strings[Number(text.slice(1))] ?? UNKNOWN];
    for (const [operator, separator] of [
      ["+", ""],
      ["/", "/"],
    ] as const) {
      const parts = split(text, operator);
      if (parts.length > 1) return [joined(parts, separator)];
    }
    if (/^\[.*\]$/s.test(text)) return split(text.slice(1, -1), ",").flatMap((part) => inner(part));
    if (/\b(mkdtemp|mkstemp|mktemp|Temporary(File|Directory)|NamedTemporaryFile)/.test(text))
      return ["/tmp/tmp.XXXXXXXXXX"];
    if (/(gettempdir|tmpdir)\(\)$/.test(text)) return ["/tmp"];
    if (/(home|homedir)\(\)$|env\.HOME$/.test(text)) return [shell.view.places.home];
    if (/cwd\(\)$/.test(text)) return ["."];
    const name = text.match(/^(\w+)(\.name)?$/)?.[1];
    if (name) return inner(...this.#definition(name, position));
    const open = openingOf(text);
    const args = split(text.slice(open + 1, -1), ",");
    if (/(environ|environ\.get|getenv)$/.test(text.slice(0, open)))
      return [inner(args[0] ?? "")[0] === "HOME" ? shell.view.places.home : UNKNOWN];
    const callee = text.slice(0, Math.max(open, 0)).match(PASSES)?.[1];
    if (!callee) return [UNKNOWN];
    const receiver = text.slice(0, Math.max(open - callee.length - 1, 0));
    const isMethod = /^(r?glob|resolve|expanduser)$/.test(callee) && !/^(glob|(os\.)?path|require.*)?$/.test(receiver);
    const patterns = args.filter((arg) => !/^\s*\w+=/.test(arg));
    const path = isMethod
      ? [receiver, ...patterns].map((part) => joined([part], "")).join(callee === "rglob" ? "/**/" : "/")
      : joined(patterns, "/");
    if (callee.endsWith("glob")) return path.includes(UNKNOWN) ? [UNKNOWN] : glob(shell.view, shell.cwd, path, true);
    return [callee === "expanduser" ? path.replace(/^~(?=\/|$)/, shell.view.places.home) : path];
  }

  /** The expression that last gave a variable its value, and where. */
  #definition(name: string, position: number): [string, number] {
    const forms = String.raw`(?:^|[;\n]|const |let |var )\s{0,40}(?:\w+, )?${name}\s*=(?!=)([^;\n]+)|\bfor\W+(?:const )?${name} (?:in|of) ([^:;\n]+)|\bwith ([^\n]{1,200}) as ${name}\b`;
    this.#command.shell.view.spend(this.text.length / 1000);
    const matches = [...this.text.matchAll(new RegExp(forms, "g"))];
    const match = matches.findLast(({ index }) => index < position) ?? matches.find((later) => later[2]);
    const text = (match?.[1] ?? match?.[2] ?? match?.[3] ?? "").slice(0, MAX_EXPRESSION);
    return [split(text, ",")[0] ?? "", match?.index ?? 0];
  }
}

/** Splits at a separator outside any brackets, and stops at a bracket that closes what `text` began inside. */
function split(text: string, separator: string): string[] {
  const parts = [""];
  let depth = 0;
  for (const character of text) {
    if ("([{".includes(character)) depth++;
    if (")]}".includes(character) && --depth < 0) break;
    if (character === separator && depth === 0) parts.push("");
    else parts[parts.length - 1] += character;
  }
  return parts.filter((part) => part.trim());
}

/** Where the bracket opens that `text` ends by closing, or -1. */
function openingOf(text: string): number {
  let depth = 0;
  for (let index = text.length - 1; index >= 0; index--) {
    depth += Number(")]".includes(text[index] as string)) - Number("([".includes(text[index] as string));
    if (depth === 0) return index === text.length - 1 ? -1 : index;
  }
  return -1;
}

/** The `Path(…)` or variable before the dot that `text` ends with. */
function receiverOf(text: string): string {
  let start = text.length - 1;
  while (start > 0 && /[\w.)]/.test(text[start - 1] as string)) {
    start = text[start - 1] === ")" ? Math.max(openingOf(text.slice(0, start)), 0) : start - 1;
  }
  return text.slice(start, -1).replace(/^\((.*)\)$/s, "$1");
}

/** Follows the file removal, file access and shell commands in a program that is given on the command line. */
export function followCode(command: Command, source: string, comment: keyof typeof TOKENS): void {
  if (source.search(CALL) < 0) return;
  const code = new Code(command, source, comment);
  const read = new Set<string>();
  for (const { 0: call, 1: removes, 2: mayRemove, 3: fetches, 4: runs, 5: opens, index } of code.text.matchAll(CALL)) {
    const before = code.text.slice(Math.max(0, index - MAX_EXPRESSION), index);
    const after = code.text.slice(index + call.length, index + call.length + MAX_EXPRESSION);
    const args = split(call.endsWith("(") ? after : (after.split(/[;\n]/, 1)[0] as string), ",");
    const isMethod =
      /^(read|write)_/.test(opens ?? "") || (removes === "unlink" && !/^\s*[^\s=]+\s*$/.test(args[0] ?? ""));
    const subject = isMethod ? receiverOf(before) : args[0];
    if (subject === undefined || /(def|function) $/.test(before)) continue;
    const values = code.values(subject, index);
    if (removes) command.delete(values, { recursive: true, forced: !/unlink|remove$/.test(removes) });
    else if (mayRemove)
      command.delete(
        values.filter((path) => path && command.exists(path)),
        { recursive: true },
      );
    else if (fetches) command.reach(values.find((url) => /^https?:\/\//.test(url)));
    else if (runs) {
      const argv = [...values, ...(args[1]?.trim().startsWith("[") ? code.values(args[1], index) : [])];
      if (argv[0] === UNKNOWN) continue;
      if (argv.length > 1) command.shell.run(argv);
      else command.shell.script(argv[0] ?? "", { parameters: ["sh"] });
    } else {
      const mode =
        opens === "open" ? (code.values(args[1]?.replace("mode=", "") ?? "", index)[0] ?? "") : (opens ?? "");
      for (const path of values.filter((value) => !value.includes(UNKNOWN))) {
        // What is read and then written back is edited. The read may be an argument of the write.
        const isEdit = read.has(path) || mode[0] === "a" || (opens !== "open" && /read/.test(args.join()));
        if (/^[wax]|write/.test(mode)) command.write(path, isEdit ? "edit" : "replace");
        else command.read(path, "part");
        read.add(path);
      }
    }
  }
}
