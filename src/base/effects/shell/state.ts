import type { SyntaxNode } from "unbash";
import { isSecretName, LIMITS, SECRET, UNKNOWN, Unparsed } from "../text.ts";

interface Variable {
  /** One value, or the elements of an array. */
  values: string[];
  exported: boolean;
}

/** One way that the shell may stand at some point of a script. It is never changed, only copied. */
export interface State {
  cwd: string;
  variables: ReadonlyMap<string, Variable>;
  /** `$0`, `$1` and so on. */
  parameters: string[];
  functions: ReadonlyMap<string, SyntaxNode>;
  /** Where `popd` goes back to. */
  pushed: string[];
  /** A host path that is there now, and that a file test has found missing on the way to this point. */
  missing?: string;
}

/** The ways that the shell may stand after a command, by whether it succeeded. */
export interface Outcome {
  ok: State[];
  failed: State[];
}

const MAX_STATES = 8;

/** Numbers that differ from run to run. Any one stands for them all, as none can hold a slash or a space. */
const NUMBERS = new Set(["$", "!", "?", "RANDOM", "BASHPID", "PPID", "SECONDS", "EPOCHSECONDS"]);

export function initialState(cwd: string, home: string): State {
  const variables = new Map([
    ["HOME", { values: [home], exported: true }],
    ["IFS", { values: [" \t\n"], exported: true }],
    ["SHELL", { values: ["/bin/bash"], exported: true }],
    ["TMPDIR", { values: ["/tmp"], exported: true }],
  ]);
  return { cwd, variables, parameters: ["bash"], functions: new Map(), pushed: [] };
}

/** A variable's values, or undefined if the call has not set it and it is not one that every shell has. */
export function lookUp(state: State, name: string): string[] | undefined {
  if (name === "@" || name === "*") return state.parameters.slice(1);
  if (/^\d+$/.test(name))
    return [state.parameters[Number(name)] ?? (state.parameters.includes(UNKNOWN) ? UNKNOWN : "")];
  const own = state.variables.get(name)?.values;
  if (own) return own;
  if (name === "PWD") return [state.cwd];
  if (NUMBERS.has(name)) return ["99999"];
  if (isSecretName(name)) return [SECRET];
  const inherited = process.env[name];
  if (inherited === undefined) return undefined;
  return [/^(USER|LOGNAME|PI_CODING_AGENT_DIR|XDG_\w+_HOME)$/.test(name) ? inherited : UNKNOWN];
}

export function assign(state: State, name: string, values: string[], exported?: boolean): State {
  if (state.variables.size > LIMITS.variables) throw new Unparsed(`it sets more than ${LIMITS.variables} variables`);
  const variable = { values, exported: exported ?? state.variables.get(name)?.exported ?? false };
  return { ...state, variables: new Map(state.variables).set(name, variable) };
}

export function define(state: State, name: string, body: SyntaxNode): State {
  if (state.functions.size > LIMITS.variables) throw new Unparsed(`it defines more than ${LIMITS.variables} functions`);
  return { ...state, functions: new Map(state.functions).set(name, body) };
}

/** How a shell that this one starts would stand. */
export function childState(state: State, parameters: string[]): State {
  return { ...state, parameters, variables: new Map([...state.variables].filter(([, { exported }]) => exported)) };
}

export function either(states: State[]): Outcome {
  return { ok: states, failed: states };
}

/** All the states of some lists, once each. Too many become one, in which whatever differs is unknown. */
export function union(...lists: State[][]): State[] {
  const states: State[] = [];
  for (const list of lists) for (const state of list) if (!states.includes(state)) states.push(state);
  return states.length > MAX_STATES ? [blur(states)] : states;
}

export function blur(states: State[]): State {
  const common = <T>(part: (state: State) => T, otherwise: T): T => {
    const parts = states.map(part);
    return parts.every((other) => JSON.stringify(other) === JSON.stringify(parts[0])) ? (parts[0] as T) : otherwise;
  };
  const variables = new Map<string, Variable>();
  for (const name of new Set(states.flatMap((state) => [...state.variables.keys()]))) {
    const unknown = { values: [UNKNOWN], exported: true };
    variables.set(name, common((state) => state.variables.get(name), unknown) ?? unknown);
  }
  return {
    cwd: common((state) => state.cwd, UNKNOWN),
    variables,
    parameters: common((state) => state.parameters, ["bash", UNKNOWN]),
    functions: new Map(states.flatMap((state) => [...state.functions])),
    pushed: common((state) => state.pushed, [UNKNOWN]),
  };
}
