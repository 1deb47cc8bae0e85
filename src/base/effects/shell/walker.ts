import { type AndOr, type For, forEachChild, type If, type Pipeline, parse, type SyntaxNode, type While } from "unbash";
import type { Step } from "../effect.ts";
import { glob } from "../glob.ts";
import { concatenated, isKnown, LIMITS, lines, type Output, UNKNOWN, Unparsed, words } from "../text.ts";
import type { View } from "../view.ts";
import { bracketTest } from "./file-test.ts";
import { startStep } from "./invoke.ts";
import type { Shell, Streams } from "./shell.ts";
import { redirect, simpleCommand } from "./simple.ts";
import { assign, blur, define, either, type Outcome, type State, union } from "./state.ts";
import { bounded, expandWord, type Scope } from "./words.ts";

/** Up to this many items of a loop are always followed one by one, and past the second number none is. */
const FEW_ITEMS = 50;
const MAX_ITEMS = 10_000;

/** Follows every path through a script, without running it, and collects the steps. */
export class Walker implements Shell {
  readonly view: View;
  readonly steps: Step[] = [];
  readonly calling: Shell["calling"] = [];
  forks = 0;
  #depth = 0;

  constructor(view: View) {
    this.view = view;
  }

  script(source: string, state: State, streams: Streams): Outcome {
    if (source.length > LIMITS.characters) throw new Unparsed(`it is longer than ${LIMITS.characters} characters`);
    this.view.spend(source.length / 1000);
    return this.walk(parse(source), [state], streams);
  }

  walk(node: SyntaxNode, states: State[], streams: Streams): Outcome {
    return this.nested(() => this.#walk(node, states, streams));
  }

  nested<T>(follow: () => T): T {
    if (this.#depth >= LIMITS.depth) throw new Unparsed(`it is nested more than ${LIMITS.depth} levels deep`);
    this.view.spend(0.25);
    this.#depth++;
    try {
      return follow();
    } finally {
      this.#depth--;
    }
  }

  scope(state: State, { input }: Streams): Scope {
    const scope: Scope = {
      view: this.view,
      state,
      substitute: (script) => {
        if (!script) throw new Unparsed("a substitution in it is nested too deeply");
        const printed: Output[] = [];
        this.walk(script, [state], { input, printed });
        return concatenated(printed);
      },
      glob: (pattern) => {
        const matches = glob(this.view, state.cwd, pattern);
        startStep(this, [], { state, input, label: pattern }).probe(this.view.searched.splice(0));
        return matches;
      },
      scan: (node) =>
        forEachChild(node, (child) => void ("script" in child ? scope.substitute(child.script) : scope.scan(child))),
    };
    return scope;
  }

  forItems(list: (thorough: boolean) => string[], body: (items: string[]) => void): void {
    const quick = list(false);
    const isFew = quick.length <= FEW_ITEMS;
    const mark = this.steps.length;
    body(isFew ? quick : [UNKNOWN]);
    if (isFew && quick.every(isKnown)) return;
    const effects = this.steps.slice(mark).flatMap((step) => step.effects);
    if (!effects.some((effect) => effect.kind === "unresolved" && effect.attempt !== "read")) return;
    const items = list(true);
    if (items.length > MAX_ITEMS || (isFew && items.join() === quick.join())) return;
    this.steps.length = mark;
    body(items);
  }

  #walk(node: SyntaxNode, states: State[], streams: Streams): Outcome {
    const each = (follow: (state: State) => Outcome): Outcome => merge(states.map(follow));
    switch (node.type) {
      case "Script":
        if (node.errors?.[0]) throw new Unparsed(`bash cannot parse it (${node.errors[0].message})`);
        return this.#list(node.commands, states, streams);
      case "CompoundList":
        return this.#list(node.commands, states, streams);
      case "Command":
        return each((state) => simpleCommand(this, node, state, streams));
      case "Redirected":
        return each((state) => this.walk(node.command, [state], redirect(this, node.redirects, state, streams)));
      case "AndOr":
        return this.#andOr(node, states, streams);
      case "Pipeline":
        return this.#pipeline(node, states, streams);
      case "BraceGroup":
        return this.walk(node.body, states, streams);
      case "Subshell":
      case "Coproc":
        this.walk(node.body, states, streams);
        return either(states);
      case "If":
        return this.#branches(node, states, unsure(streams));
      case "For":
        return each((state) => this.#for(node, state, streams));
      case "While":
        return each((state) => this.#while(node, state, unsure(streams)));
      case "Function":
        return either(states.map((state) => define(state, node.name.value, node.body)));
      case "Case":
        for (const part of [node.word, ...node.items.flatMap((item) => item.pattern)]) this.walk(part, states, streams);
        return merge([either(states), ...node.items.map((item) => this.walk(item.body, states, unsure(streams)))]);
      case "TestCommand":
        return each((state) => bracketTest(this, node, state, streams));
      case "Select":
      case "ArithmeticFor":
        forEachChild(node, (child) => void (child === node.body || this.walk(child, states, streams)));
        return each((state) => this.#repeat([node.body], state, unsure(streams)));
      default:
        for (const state of states) this.scope(state, streams).scan(node);
        return either(states);
    }
  }

  #list(statements: Extract<SyntaxNode, { type: "Script" }>["commands"], states: State[], streams: Streams): Outcome {
    let outcome = either(states);
    let current = states;
    for (const { command, background } of statements) {
      this.forks += Number(background === true);
      const isFollowed = streams.isFollowed || command !== statements.at(-1)?.command;
      outcome = this.walk(command, current, background ? unsure(streams) : { ...streams, isFollowed });
      this.forks -= Number(background === true);
      if (background) outcome = either(current);
      current = orElse(union(outcome.ok, outcome.failed), current);
    }
    return outcome;
  }

  #andOr({ commands, operators }: AndOr, states: State[], streams: Streams): Outcome {
    let outcome: Outcome = { ok: states, failed: [] };
    const { succeeded } = this.view;
    const before = succeeded.length;
    // The call's success shows that all of a closing `a && b` ran.
    const later = streams.isFollowed || operators.includes("||") ? unsure(streams) : streams;
    for (const [index, command] of commands.entries()) {
      const [taken, skipped] =
        operators[index - 1] === "||" ? (["failed", "ok"] as const) : (["ok", "failed"] as const);
      if (taken === "failed") succeeded.length = before;
      const next = this.walk(command, orElse(outcome[taken], states), index === 0 ? streams : later);
      const step = this.steps.at(-1);
      if (taken === "ok" && command.type === "Command" && step && step.argv[0] === command.name?.value)
        succeeded.push(step);
      const reached = outcome[taken].length > 0 ? next : either([]);
      outcome = { ...reached, [skipped]: union(outcome[skipped], reached[skipped]) };
    }
    succeeded.length = before;
    return outcome;
  }

  #pipeline({ commands, prefixes }: Pipeline, states: State[], streams: Streams): Outcome {
    if (commands.length === 1 && commands[0]) {
      const { ok, failed } = this.walk(commands[0], states, streams);
      return prefixes.filter(({ type }) => type === "Negation").length % 2
        ? { ok: failed, failed: ok }
        : { ok, failed };
    }
    if (commands.length > LIMITS.depth) throw new Unparsed(`a pipeline in it has more than ${LIMITS.depth} commands`);
    let input = streams.input;
    this.forks++;
    for (const command of commands) {
      const printed: Output[] = [];
      this.walk(command, states, { input, printed });
      input = concatenated(printed);
    }
    this.forks--;
    streams.printed.push(input);
    return either(states);
  }

  #branches(node: If, states: State[], streams: Streams): Outcome {
    const outcomes: Outcome[] = [];
    let untaken = states;
    for (const { clause, then } of [node, ...node.elif]) {
      const { ok, failed } = this.walk(clause, orElse(untaken, states), streams);
      outcomes.push(this.walk(then, orElse(ok, states), streams));
      untaken = failed;
    }
    return merge([...outcomes, node.else ? this.walk(node.else, orElse(untaken, states), streams) : either(untaken)]);
  }

  #for({ name, wordlist, body }: For, state: State, streams: Streams): Outcome {
    const scope = this.scope(state, streams);
    const items = wordlist ? bounded(wordlist, (word) => expandWord(word, scope)) : state.parameters.slice(1);
    return this.#iterate(name.value, () => items, body, state, streams);
  }

  #while({ clause, body }: While, state: State, streams: Streams): Outcome {
    const reader = clause.commands.length === 1 ? clause.commands[0]?.command : undefined;
    const names = reader?.type === "Command" && reader.name?.value === "read" ? reader.args.map((arg) => arg.text) : [];
    const [name, second] = names.filter((text) => /^\w+$/.test(text));
    if (!name || second || names.some((text) => words(text).length > 1))
      return this.#repeat([clause, body], state, streams);
    this.walk(clause, [state], streams);
    return this.#iterate(name, (thorough) => lines(streams.input(thorough)), body, state, streams);
  }

  #iterate(
    name: string,
    list: (thorough: boolean) => string[],
    body: SyntaxNode,
    state: State,
    streams: Streams,
  ): Outcome {
    let states = [state];
    this.forItems(list, (items) => {
      states = [state];
      for (const item of items) {
        const { ok, failed } = this.walk(
          body,
          states.map((before) => assign(before, name, [item])),
          streams,
        );
        states = orElse(union(ok, failed), states);
      }
    });
    return either(states);
  }

  /** A loop of unknown length: once as it starts, and once more with whatever a round changes made unknown. */
  #repeat(parts: SyntaxNode[], state: State, streams: Streams): Outcome {
    const round = (start: State): State[] =>
      parts.reduce(
        (states, part) => orElse(union(...Object.values(this.walk(part, states, streams))), states),
        [start],
      );
    const shifts = this.view.shifts.length;
    const after = union([state], round(state));
    // What git has shifted is in the way of the next round.
    return either(after.length === 1 && this.view.shifts.length === shifts ? after : round(blur(after)));
  }
}

/** The model cannot be taken to have seen what a command prints if it may not run. */
function unsure(streams: Streams): Streams {
  return { ...streams, isShown: false };
}

function merge(outcomes: Outcome[]): Outcome {
  if (outcomes.length === 1) return outcomes[0] as Outcome;
  return { ok: union(...outcomes.map(({ ok }) => ok)), failed: union(...outcomes.map(({ failed }) => failed)) };
}

/** Code that seems unreachable is judged all the same. */
function orElse(states: State[], fallback: State[]): State[] {
  return states.length > 0 ? states : fallback;
}
