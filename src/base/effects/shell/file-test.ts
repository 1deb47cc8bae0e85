import { resolve } from "node:path";
import type { TestCommand } from "unbash";
import { isKnown } from "../text.ts";
import { entryAt } from "../view.ts";
import { startStep } from "./invoke.ts";
import type { Shell, Streams } from "./shell.ts";
import { either, type Outcome, type State } from "./state.ts";
import { expandText } from "./words.ts";

/**
 * The outcome of a plain file test, such as `! -f .env`. The branch that it rules out is still judged, as files may
 * change before the call runs. But that branch runs only without the file, so it cannot replace it.
 */
export function fileTest(shell: Shell, args: string[], state: State, { input }: Streams): Outcome | undefined {
  const isNegated = args[0] === "!";
  const [operator = "", word = "", extra] = args.slice(Number(isNegated));
  if (!/^-[defhLrswx]$/.test(operator) || extra !== undefined || !isKnown(word + state.cwd)) return undefined;
  const path = shell.view.locate(state.cwd, word);
  startStep(shell, [], { state, input, label: args.join(" ") }).probe([path]);
  // A link on the way may go while the file stays.
  const stats = word && path === resolve(state.cwd, word) ? entryAt(path) : undefined;
  if (!{ "-e": stats, "-f": stats?.isFile(), "-d": stats?.isDirectory() }[operator]) return undefined;
  const [there, gone] = [[state], [{ ...state, missing: path }]];
  return isNegated ? { ok: gone, failed: there } : { ok: there, failed: gone };
}

/** Follows `[[ … ]]`. */
export function bracketTest(shell: Shell, node: TestCommand, state: State, streams: Streams): Outcome {
  const scope = shell.scope(state, streams);
  const test = node.expression.type === "TestNot" ? node.expression.operand : node.expression;
  if (test.type !== "TestUnary") {
    scope.scan(node);
    return either([state]);
  }
  const args = [...(test === node.expression ? [] : ["!"]), test.operator, expandText(test.operand, scope)];
  return fileTest(shell, args, state, streams) ?? either([state]);
}
