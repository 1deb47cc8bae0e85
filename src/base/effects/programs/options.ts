import { words } from "../text.ts";

/** How a program reads its arguments. */
export interface Syntax {
  /** The options that take a value, such as "-o --output". */
  values?: string;
  /** Options end at the first operand, as they do for a program that starts another. */
  leading?: boolean;
}

const SPLIT = new Map<string, string[]>();

/** The lists come from the tables, so each is split once. */
function namesIn(list: string): string[] {
  const names = SPLIT.get(list) ?? words(list);
  SPLIT.set(list, names);
  return names;
}

/** Arguments as getopt reads them: in any order, clustered, with or without `=`, and with long names cut short. */
export class Options {
  readonly args: string[];
  readonly operands: string[] = [];
  /** How many operands came before `--`, if there is one. */
  readonly separator: number | undefined;
  readonly #given: [name: string, value?: string][] = [];

  constructor(args: string[], { values, leading }: Syntax = {}) {
    this.args = args;
    const valued = namesIn(values ?? "");
    let ended = false;
    for (let index = 0; index < args.length; index++) {
      const arg = args[index] as string;
      if (ended || arg[0] !== "-" || arg === "-") {
        this.operands.push(arg);
        ended ||= leading === true;
      } else if (arg === "--") {
        this.separator = this.operands.length;
        ended = true;
      } else if (arg[1] === "-" || valued.includes(arg)) {
        const equals = arg.indexOf("=");
        if (equals > 0) this.#given.push([arg.slice(0, equals), arg.slice(equals + 1)]);
        else this.#given.push([arg, isAmong(arg, valued) ? args[++index] : undefined]);
      } else {
        for (let at = 1; at < arg.length; at++) {
          const name = `-${arg[at]}`;
          const takesValue = valued.includes(name);
          this.#given.push([name, takesValue ? arg.slice(at + 1) || args[++index] : undefined]);
          if (takesValue) break;
        }
      }
    }
  }

  /** Whether any of the options in `names` was given. */
  has(names: string): boolean {
    return this.#named(names).length > 0;
  }

  values(names: string): string[] {
    return this.#named(names)
      .map(([, value]) => value)
      .filter((value) => value !== undefined);
  }

  value(names: string): string | undefined {
    return this.values(names).at(-1);
  }

  #named(names: string): [string, string?][] {
    if (this.#given.length === 0) return [];
    const wanted = namesIn(names);
    return this.#given.filter(([given]) => isAmong(given, wanted));
  }
}

/** `--out` is short for `--output`, but `--force` is not short for `--force-with-lease`. */
function isAmong(given: string, names: string[]): boolean {
  if (names.includes(given)) return true;
  return given.length > 3 && names.some((name) => name.startsWith(given) && name[given.length] !== "-");
}
