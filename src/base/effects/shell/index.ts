import type { Places } from "../../places/index.ts";
import { isInside } from "../../system/index.ts";
import { type Delete, type Effect, effectsOf, type Step } from "../effect.ts";
import { isKnown, Unparsed, unknownOutput } from "../text.ts";
import { type Setting, View } from "../view.ts";
import { initialState } from "./state.ts";
import { Walker } from "./walker.ts";

/** The steps of a bash command, in a fresh shell. */
export function shellSteps(places: Places, cwd: string, command: string, setting?: Setting): Step[] {
  if (!isKnown(command)) throw new Unparsed("it holds a NUL character");
  const walker = new Walker(new View(places, setting));
  walker.script(command, initialState(cwd, places.home), { input: unknownOutput, printed: [], isShown: true });
  settleRewrites(walker.steps);
  settleMoves(walker.steps);
  return walker.steps;
}

/** `sed … file > draft && mv draft file` is an edit, as `sed -i` is. */
function settleRewrites(steps: Step[]): void {
  const read = new Set<string>();
  const written = new Set<string>();
  for (const { effects } of steps) {
    for (const effect of effects) {
      if (effect.kind === "read" && effect.how !== "name") read.add(effect.path);
      if (effect.kind !== "write") continue;
      const isDraft = (other: Effect): boolean =>
        other.kind === "delete" && other.movedTo === effect.path && written.has(other.path);
      if (read.has(effect.path) && effects.length <= 3 && effects.some(isDraft)) effect.how = "edit";
      written.add(effect.path);
    }
  }
}

/** What is moved, and then deleted or replaced where it landed, is simply deleted. */
function settleMoves(steps: Step[]): void {
  const moves = new Set<Delete>();
  for (const effect of effectsOf(steps)) {
    if (effect.kind !== "delete" && (effect.kind !== "write" || effect.how !== "replace")) continue;
    const onward = effect.kind === "delete" ? effect.movedTo : undefined;
    for (const move of moves) {
      const landed = move.movedTo;
      if (landed === undefined) moves.delete(move);
      else if (isInside(landed, effect.path)) move.movedTo = onward && onward + landed.slice(effect.path.length);
      else if (isInside(effect.path, landed) && !onward) move.movedTo = undefined;
    }
    if (effect.kind === "delete" && onward) moves.add(effect);
  }
}
