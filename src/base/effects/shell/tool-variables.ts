import type { Command } from "unbash";
import { UNKNOWN, words } from "../text.ts";
import type { Scope } from "./words.ts";

/** Variables that by custom name a tool. Any other may hold `rm`, so a program that it names stays unresolved. */
const TOOLS = new Map([
  ...words("CC FC AR LD MAKE CMAKE GO CARGO RUSTC JAVA JAVAC PYTHON PYTHON3 PIP PYTEST NODE NPM RUBY PERL PHP GIT").map(
    (name) => [name, name.toLowerCase()] as const,
  ),
  ["CXX", "c++"],
  ["PY", "python"],
]);

/** The variable that a word consists of, if the call has not set it. */
function inherited(text: string | undefined, { state, view }: Scope): string {
  const name = text?.includes("$") ? text.match(/^"?\$\{?(\w+)\}?"?$/)?.[1] : undefined;
  return name && !state.variables.has(name) && !view.defaulted.has(name) ? name : "";
}

/** Reads `$CC …` as `cc …` from some folder. Unquoted and unset, it vanishes, and `ifUnset` is what runs. */
export function toolNamedBy(
  { name, args }: Command,
  argv: string[],
  scope: Scope,
): { argv: string[]; ifUnset?: string[] } | undefined {
  const tool = argv[0] === UNKNOWN ? TOOLS.get(inherited(name?.text, scope).replace(/_(BIN|EXE|CMD)$/, "")) : undefined;
  if (!tool) return undefined;
  let start = 1;
  while (argv[start] === UNKNOWN && inherited(args[start - 1]?.text, scope).endsWith("FLAGS")) start++;
  const mayRun = name?.text[0] === "$" && /^[^-]/.test(argv[start] ?? "");
  return { argv: [`${UNKNOWN}/${tool}`, ...argv.slice(1)], ifUnset: mayRun ? argv.slice(start) : undefined };
}
