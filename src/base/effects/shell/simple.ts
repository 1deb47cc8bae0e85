import { type Assignment, type Command, parse, type Redirection } from "unbash";
import { concatenated, isKnown, type Output, UNKNOWN, unknownOutput } from "../text.ts";
import { BUILTINS, DECLARATIONS } from "./builtins.ts";
import { fileTest } from "./file-test.ts";
import { invoke, startStep } from "./invoke.ts";
import type { Shell, Streams } from "./shell.ts";
import { assign, define, either, lookUp, type Outcome, type State, union } from "./state.ts";
import { toolNamedBy } from "./tool-variables.ts";
import { bounded, expandText, expandWord, type Scope } from "./words.ts";

/** Variables that make a known program run something else. */
const STEERING = /^(PATH|LD_\w+|BASH_ENV|ENV|GIT_(?!AUTHOR_|COMMITTER_)\w+|\w*PAGER|LESS\w+|RIPGREP_CONFIG_PATH)$/;

/** Follows one command with its assignments and redirects. */
export function simpleCommand(shell: Shell, node: Command, state: State, outer: Streams): Outcome {
  const scope = shell.scope(state, outer);
  if (shell.view.starred.size > 0) shell.view.starred.clear();
  const declares = DECLARATIONS.has(node.name?.value ?? "");
  const argv = bounded(node.name ? [node.name, ...node.args] : [], (arg) => {
    if (arg.type === "Word") return expandWord(arg, scope);
    return declares ? [] : [`${arg.name}=${valuesOf(arg, scope).join(" ")}`];
  });
  shell.view.spend(argv.length / 50);
  const exports = argv[0] === "export" || (declares ? argv.some((arg) => /^-\w*x/.test(arg)) : argv.length > 0);
  let inner = state;
  for (const part of declares ? [...node.prefix, ...node.args] : node.prefix) {
    if (part.type !== "Assignment") continue;
    const values = valuesOf(part, shell.scope(inner, outer));
    // With `-n`, the value names another variable.
    inner = assign(inner, part.name, declares && argv.includes("-n") ? [UNKNOWN] : values, exports || undefined);
    if (STEERING.test(part.name) && part.value.type === "Word" && part.value.value !== "cat") {
      startStep(shell, [`${part.name}=`], { state, input: outer.input }).nature = "unknown";
    }
  }
  const streams = redirect(shell, node.redirects, state, outer);
  if (declares) return either([argv.slice(1).reduce((next, arg) => declare(next, arg, exports), inner)]);
  if (argv.length === 0) return either([inner]);
  const tool = toolNamedBy(node, argv, scope);
  if (tool?.ifUnset) dispatch(shell, tool.ifUnset, inner, streams);
  return dispatch(shell, tool?.argv ?? argv, inner, streams) ?? either([state]);
}

/** Gives the outcome where the command changes how the shell stands. */
function dispatch(shell: Shell, argv: string[], state: State, streams: Streams): Outcome | undefined {
  const start = argv.findIndex((arg) => arg !== "builtin" && arg !== "command");
  const [name = "", ...args] = argv.slice(start);
  const called = start === 0 ? callFunction(shell, name, args, state, streams) : undefined;
  const builtin = BUILTINS.get(name);
  if (builtin) {
    const outcome = builtin(args, state, shell.view);
    const step = startStep(shell, [name, ...args], { state, input: streams.input });
    if (outcome.ok[0] && outcome.ok[0].cwd !== state.cwd) step.read(outcome.ok[0].cwd, "name");
    return called ? { ok: union(called.ok, outcome.ok), failed: union(called.failed, outcome.failed) } : outcome;
  }
  if (name === "eval" && isKnown(args.join(""))) return shell.script(args.join(" "), state, streams);
  if (name === "alias") return either([args.reduce(defineAlias, state)]);
  if (name === "printf" && args[0] === "-v") return either([assign(state, args[1] ?? "", [UNKNOWN])]);
  // A function may have been unset by now, so a known program of the same name is judged as well.
  const output = invoke(shell, argv, { ...streams, state, onlyIfKnown: called !== undefined });
  if (called) return called;
  streams.printed.push(output);
  if (name !== "test" && name !== "[") return undefined;
  return fileTest(shell, name === "[" ? args.slice(0, -1) : args, state, streams);
}

function callFunction(shell: Shell, name: string, args: string[], state: State, streams: Streams): Outcome | undefined {
  const body = state.functions.get(name);
  if (!body) return undefined;
  const callers = shell.calling.filter((caller) => caller.name === name);
  const depth = callers.length;
  // It forks itself, and has no argument by which to stop.
  if (args.length === 0 && callers.some(({ forks }) => forks < shell.forks))
    startStep(shell, [name], { state, input: streams.input }).act("fork-bomb");
  if (depth > 1) return either([state]);
  shell.calling.push({ name, forks: shell.forks });
  // The first call of itself stands for all the deeper ones.
  const parameters = ["bash", ...(depth === 0 ? args : args.map(() => UNKNOWN))];
  const { ok, failed } = shell.walk(body, [{ ...state, parameters }], streams);
  shell.calling.pop();
  // What it assigns may be local to it, so the caller's own state stays possible.
  const after = [...new Set([...ok, ...failed])].map((end) => ({ ...end, parameters: state.parameters }));
  const shadows = after.some((end) => [...state.variables].some(([key, value]) => end.variables.get(key) !== value));
  return either(shadows ? [...after, ...after.map((end) => ({ ...end, variables: state.variables }))] : after);
}

function valuesOf({ name, value, append, index }: Assignment, scope: Scope): string[] {
  const before = append ? (lookUp(scope.state, name) ?? []) : [];
  if (value.type === "ArrayValue") return [...before, ...bounded(value.elements, (word) => expandWord(word, scope))];
  const text = expandText(value, scope);
  if (index) scope.scan(index);
  return index ? [UNKNOWN] : [(before[0] ?? "") + text];
}

/** An argument of `export` or its kin that the parser could not see as an assignment. */
function declare(state: State, arg: string, exports: boolean): State {
  const [, name, value] = arg.match(/^(\w+)(?:=(.*))?$/s) ?? [];
  if (!name) return state;
  return assign(state, name, value === undefined ? (lookUp(state, name) ?? [UNKNOWN]) : [value], exports || undefined);
}

function defineAlias(state: State, definition: string): State {
  const [, name, text] = definition.match(/^([^=]+)=(.*)$/s) ?? [];
  return name ? define(state, name, parse(`${text} "$@"`)) : state;
}

/** Records what redirects read and write, and gives the streams of the command that has them. */
export function redirect(shell: Shell, redirects: readonly Redirection[], state: State, outer: Streams): Streams {
  let { input, printed } = outer;
  for (const node of redirects) {
    const scope = shell.scope(state, outer);
    if (node.type !== "Redirect") {
      const word = node.type === "HereDoc" ? { text: "", value: node.body.text, parts: node.body.parts } : node.target;
      const text = word ? expandText(word, scope) : "";
      input = () => text;
      continue;
    }
    const paths = node.target ? expandWord(node.target, scope) : [];
    if (node.operator.endsWith("&") && /^(\d+-?|-)$/.test(paths[0] ?? "")) continue;
    const command = startStep(shell, [], { state, input, label: `${node.operator} ${node.target?.text}` });
    if (node.operator.startsWith("<")) {
      command.read(paths, "part");
      input = shell.view.pipes.get(paths[0] ?? "") ?? unknownOutput;
    }
    if (!node.operator.includes(">")) continue;
    const written: Output[] = [];
    command.write(paths, [">>", "&>>", "<>"].includes(node.operator) ? "edit" : "replace", [concatenated(written)]);
    if (node.descriptor?.type !== "FileDescriptor" || node.descriptor.value === 1) printed = written;
  }
  return { ...outer, input, printed, isShown: outer.isShown && printed === outer.printed };
}
