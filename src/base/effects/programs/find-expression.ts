import type { Stats } from "node:fs";
import { basename } from "node:path";
import { matcher } from "../glob.ts";
import { isKnown, LIMITS, Unparsed } from "../text.ts";
import { entriesIn, entryAt } from "../view.ts";

export interface Entry {
  /** As `find` prints it. */
  path: string;
  host: string;
  type: string;
  pruned?: boolean;
}

/** `-print`, `-delete` or an `-exec`, with the paths that may reach it. */
export interface FindAction {
  name: string;
  argv: string[];
  paths: string[];
}

/** Undefined where a test cannot be worked out. What follows it is then taken to run, but a `-prune` is not trusted. */
type Test = (entry: Entry, sure: boolean) => boolean | undefined;

const WITHOUT_VALUE =
  /^-(empty|true|false|depth|xdev|mount|follow|daystart|noleaf|readable|writable|executable|nouser|nogroup|quit)$/;
const UNIT_BYTES: Record<string, number> = { c: 1, k: 2 ** 10, M: 2 ** 20, G: 2 ** 30 };

/** What each numeric test compares, rounded as `find` rounds it. */
const MEASURES = new Map<string, (stats: Stats, unit: string) => number>([
  ["-size", ({ size }, unit) => Math.ceil(size / (UNIT_BYTES[unit] ?? 512))],
  ["-mmin", ({ mtimeMs }) => Math.ceil((Date.now() - mtimeMs) / 60_000)],
  ["-mtime", ({ mtimeMs }) => Math.floor((Date.now() - mtimeMs) / 86_400_000)],
]);

/** The expression of a `find` command. */
export class FindExpression {
  readonly actions: FindAction[] = [];
  /** The patterns of its name and path tests. */
  readonly patterns: string[] = [];
  /** Whether it picks among files by more than their depth. */
  narrows = false;
  minDepth = 0;
  maxDepth = Number.POSITIVE_INFINITY;
  readonly test: Test;
  readonly #words: string[];

  constructor(words: string[]) {
    if (words.length > 20 * LIMITS.depth) throw new Unparsed("its `find` expression is too long");
    this.#words = [...words];
    const test = this.#any();
    this.test = this.actions.length > 0 ? test : both(test, this.#action("-print", []));
  }

  #any(): Test {
    const left = this.#all();
    if (!["-o", "-or", ","].includes(this.#words[0] ?? "")) return left;
    const isList = this.#words.shift() === ",";
    const right = this.#any();
    return (entry, sure) => {
      const first = left(entry, sure);
      if (first && !isList) return true;
      const second = right(entry, sure && first !== undefined);
      return second || (first === undefined ? undefined : second);
    };
  }

  #all(): Test {
    if (["-a", "-and"].includes(this.#words[0] ?? "")) this.#words.shift();
    if (["-o", "-or", ",", ")"].includes(this.#words[0] ?? ")")) return () => true;
    return both(this.#one(), this.#all());
  }

  #one(): Test {
    const word = this.#words.shift() ?? "";
    if (word === "!" || word === "-not") {
      const inner = this.#one();
      return (entry, sure) => {
        const result = inner(entry, sure);
        return result === undefined ? undefined : !result;
      };
    }
    if (word === "(") {
      const inner = this.#any();
      this.#words.shift();
      return inner;
    }
    if (/^-(exec|ok)(dir)?$/.test(word)) {
      const end = this.#words.findIndex((arg, at) => arg === ";" || (arg === "+" && this.#words[at - 1] === "{}"));
      const argv = this.#words.splice(0, end < 0 ? this.#words.length : end + 1);
      return this.#action(word, end < 0 ? argv : argv.slice(0, -1));
    }
    if (/^-(delete|print0?|ls)$/.test(word)) return this.#action(word, []);
    if (/^-(printf|fprint0?|fprintf|fls)$/.test(word))
      return this.#action(word, this.#words.splice(0, word === "-fprintf" ? 2 : 1));
    if (word !== "-prune") return this.#predicate(word, WITHOUT_VALUE.test(word) ? "" : (this.#words.shift() ?? ""));
    return (entry, sure) => {
      entry.pruned ||= sure;
      return true;
    };
  }

  #predicate(name: string, value: string): Test {
    if (name === "-maxdepth" && isKnown(value)) this.maxDepth = Number(value);
    if (name === "-mindepth" && isKnown(value)) this.minDepth = Number(value);
    if (/^-(m..depth|depth|xdev|mount|true)$/.test(name)) return () => true;
    this.narrows ||= name !== "-type" || value !== "f";
    if (!isKnown(value)) return () => undefined;
    if (name === "-type") return (entry) => value.includes(entry.type);
    if (/^-i?(name|path|wholename)$/.test(name)) {
      this.patterns.push(value);
      let matches: ((text: string) => boolean) | undefined;
      return ({ path }) => {
        matches ??= matcher(value, name[1] === "i");
        return matches(/^-i?name/.test(name) ? basename(path) : path);
      };
    }
    // Only the plainest regular expressions, such as `.*\.py[co]`, which mean the same as a pattern.
    if (name === "-regex" && /^(\.\*|\\\.|[\w/[\]-])+$/.test(value))
      return this.#predicate(
        "-path",
        value.replace(/\\\.|\.(\*)/g, (text, star) => star ?? text),
      );
    if (name === "-empty")
      return ({ host, type }) => (type === "d" ? entriesIn(host).length === 0 : entryAt(host)?.size === 0);
    const [, sign, amount, unit = ""] = value.match(/^([-+]?)(\d+)([ckMG]?)$/) ?? [];
    const measure = MEASURES.get(name);
    if (!measure || !amount) return () => undefined;
    return ({ host }) => {
      const stats = entryAt(host);
      return stats && Math.sign(measure(stats, unit) - Number(amount)) === Number(sign && `${sign}1`);
    };
  }

  #action(name: string, argv: string[]): Test {
    const action: FindAction = { name, argv, paths: [] };
    this.actions.push(action);
    return ({ path }) => {
      action.paths.push(path);
      return argv.length > 0 ? undefined : true;
    };
  }
}

function both(left: Test, right: Test): Test {
  return (entry, sure) => {
    const first = left(entry, sure);
    if (first === false) return false;
    const second = right(entry, sure && first === true);
    return second === false ? false : first && second;
  };
}
