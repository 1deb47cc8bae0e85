import { type Effect, entryAt } from "../../base/effects/index.ts";
import { isInside } from "../../base/system/index.ts";

/** A move that is not on the disk: the call has yet to make it, or `belay check` only supposes it. */
export interface Move {
  from: string;
  to: string;
}

export function pendingMoves(effects: Effect[]): Move[] {
  return effects.flatMap((effect) =>
    effect.kind === "delete" && effect.movedTo ? { from: effect.path, to: effect.movedTo } : [],
  );
}

/** The paths on the disk that hold what would be at or under `path` after the moves. */
export function originsOf(path: string, moves: readonly Move[]): string[] {
  let paths = [path];
  for (const { from, to } of moves.toReversed()) {
    const before = paths.flatMap((each) => {
      if (isInside(each, to)) return from + each.slice(to.length);
      if (isInside(each, from)) return [];
      return isInside(to, each) ? [each, from] : each;
    });
    paths = [...new Set(before)];
  }
  return paths.filter(entryAt);
}

/** The paths that a call moves or copies other files to. */
export function filledBy(effects: Effect[]): string[] {
  const filled: string[] = [];
  let source: string | undefined;
  for (const effect of effects) {
    if (effect.kind === "read" && effect.how !== "name") source = effect.path;
    else if (effect.kind === "delete" && effect.movedTo) filled.push(effect.movedTo);
    else if (effect.kind === "write" && (effect.from || (source ?? effect.path) !== effect.path))
      filled.push(effect.path);
  }
  return filled;
}
