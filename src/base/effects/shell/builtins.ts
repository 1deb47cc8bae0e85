import { resolve } from "node:path";
import { isKnown, UNKNOWN } from "../text.ts";
import type { View } from "../view.ts";
import { assign, either, lookUp, type Outcome, type State } from "./state.ts";

type Builtin = (args: string[], state: State, view: View) => Outcome;

const operandsOf = (args: string[]): string[] => args.filter((arg) => !/^-./.test(arg));
const stops: Builtin = () => either([]);

/** Gives each named variable a value that is known only at run time. */
const forgets: Builtin = (args, state) =>
  either([args.filter((arg) => /^\w+$/.test(arg)).reduce((next, name) => assign(next, name, [UNKNOWN]), state)]);

function enter(target: string, state: State, view: View, pushed = state.pushed): Outcome {
  const isLost = !isKnown(target) || (!isKnown(state.cwd) && !target.startsWith("/"));
  const cwd = isLost ? UNKNOWN : resolve(state.cwd, target);
  const there = { ...assign(state, "OLDPWD", [state.cwd]), cwd, pushed };
  // After a `cd` that fails, the next command runs in the old folder.
  return { ok: [there], failed: isLost || view.isFolder("/", cwd) ? [] : [state] };
}

/** The builtins that change how the shell stands. Assignments are the walker's. */
export const BUILTINS = new Map<string, Builtin>(
  Object.entries({
    cd(args, state, view) {
      const [target] = operandsOf(args);
      const named = target === undefined || target === "-" ? lookUp(state, target ? "OLDPWD" : "HOME")?.[0] : target;
      return enter(named ?? UNKNOWN, state, view);
    },
    pushd: (args, state, view) => enter(operandsOf(args)[0] ?? UNKNOWN, state, view, [state.cwd, ...state.pushed]),
    popd: (_args, state, view) => enter(state.pushed[0] ?? state.cwd, state, view, state.pushed.slice(1)),
    shift: ([count = "1"], state) =>
      either([{ ...state, parameters: state.parameters.toSpliced(1, Number(count) || 1) }]),
    set(args, state) {
      const start = args.includes("--") ? args.indexOf("--") + 1 : /^[^-+]/.test(args[0] ?? "") ? 0 : undefined;
      return either([start === undefined ? state : { ...state, parameters: ["bash", ...args.slice(start)] }]);
    },
    unset: (args, state) => either([operandsOf(args).reduce((next, name) => assign(next, name, [""]), state)]),
    shopt(args, state, view) {
      if (args.includes("-s")) for (const name of args) view.options.add(name);
      return either([state]);
    },
    read: forgets,
    mapfile: forgets,
    readarray: forgets,
    getopts: forgets,
    exit: stops,
  } satisfies Record<string, Builtin>),
);

/** Builtins whose arguments are assignments. */
export const DECLARATIONS = new Set(["export", "declare", "typeset", "local", "readonly"]);
