import type { Step } from "../effect.ts";
import { Command, type Context, followOwnScript, type Launch, programNamed } from "../programs/index.ts";
import { concatenated, isKnown, type Output, shown, unknownOutput } from "../text.ts";
import type { Shell } from "./shell.ts";
import { assign, childState, lookUp, type State } from "./state.ts";

interface Start {
  state: State;
  input: Output;
  isShown?: boolean;
  launchers?: string[][];
  /** How to name the step, where it has no words of its own. */
  label?: string;
  onlyIfKnown?: boolean;
}

/** Follows one program, by what the tables know of it, and gives what it prints. */
export function invoke(shell: Shell, [path = "", ...args]: string[], start: Start): Output {
  const name = path.slice(path.lastIndexOf("/") + 1);
  const program = programNamed(name);
  if (start.onlyIfKnown && !program.isKnown) return unknownOutput;
  const command = startStep(shell, [program.name, ...args], start, program.syntax);
  if (!isKnown(name)) {
    command.unresolved("run");
    return unknownOutput;
  }
  const output = shell.nested(() => program.follow(command));
  // A program of the project's own may share a known one's name and do anything.
  if (name !== path && !/^(\/usr(\/local)?)?\/s?bin\/[^/]+$/.test(path)) {
    command.nature = "unknown";
    if (!program.isKnown) followOwnScript(command, [path, ...args]);
  }
  if (command.nature === "unknown") {
    command.emit({ kind: "run", program: shown(program.name) });
    shell.view.hasUnseenFiles = true;
  }
  return output;
}

/** Adds a step, and gives the command through which its effects are recorded. */
export function startStep(shell: Shell, argv: string[], start: Start, syntax?: Context["syntax"]): Command {
  const { state, input, launchers = [], label } = start;
  const step: Step = { argv, launchers, input, nature: "reads", effects: [] };
  shell.steps.push(step);

  const stateFor = ({ cwd, variables = [] }: Launch): State => {
    const moved = cwd === undefined ? state : { ...state, cwd: /^[/\0]/.test(cwd) ? cwd : `${state.cwd}/${cwd}` };
    return variables.reduce((next, [name, value]) => assign(next, name, [value], true), moved);
  };
  /** In a container, paths and hosts are not this machine's. What is done to a database or a cloud still counts. */
  const follow = (launch: Launch, inner: () => Output): Output => {
    const mark = shell.steps.length;
    const output = inner();
    for (const added of launch.elsewhere ? shell.steps.slice(mark) : []) {
      added.effects = added.effects.filter(
        (effect) => effect.kind === "action" && !/^(sudo|system)/.test(effect.action),
      );
    }
    return output;
  };

  return new Command(step, {
    view: shell.view,
    cwd: state.cwd,
    missing: state.missing,
    input,
    isShown: start.isShown === true,
    label,
    syntax,
    variable: (name) => (state.variables.has(name) ? lookUp(state, name)?.[0] : undefined),
    forItems: (list, body) => shell.forItems(list, body),
    aside(path, counts, inner) {
      const [own, mark] = [step.effects.length, shell.steps.length];
      shell.view.inScript(path, inner);
      step.effects.push(...step.effects.splice(own).filter(counts));
      for (const added of shell.steps.slice(mark)) added.effects = added.effects.filter(counts);
    },
    run(inner, launch = {}) {
      if (inner.length === 0) return unknownOutput;
      const next = { state: stateFor(launch), input: launch.input ?? input, launchers: [...launchers, argv] };
      return follow(launch, () => invoke(shell, inner, next));
    },
    script(source, launch = {}) {
      const printed: Output[] = [];
      const from = launch.parameters ? childState(stateFor(launch), launch.parameters) : stateFor(launch);
      // Unknown text is stood in for by a variable that nothing sets, so that the rest can still be judged.
      const text = shown(source, `\${__unknown}`);
      return follow(launch, () => {
        shell.script(text, from, { input: launch.input ?? input, printed });
        return concatenated(printed);
      });
    },
  });
}
