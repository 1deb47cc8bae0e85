import { type Call, type Effect, entryAt, type Shift, stepsOf } from "../../base/effects/index.ts";
import type { Places } from "../../base/places/index.ts";
import { type Move, pendingMoves } from "./moves.ts";

/** What calls that nobody ran would have done, where the disk cannot show it. Only `belay check` has such calls. */
export class Rehearsal {
  readonly moves: Move[] = [];
  shifts: Shift[] = [];
  readonly #places: Places;

  constructor(places: Places) {
    this.#places = places;
  }

  /** Gives the function to call afterwards. If the call was really run meanwhile, nothing need be supposed. */
  begin(call: Call, effects: Effect[]): () => void {
    const indexTime = (): number | undefined => entryAt(`${this.#places.gitFolders[0]}/index`)?.mtimeMs;
    const before = indexTime();
    const shifts = [...this.shifts];
    if (/\bgit\b/.test(String(call.input.command))) stepsOf(this.#places, call, { shifts });
    const moves = pendingMoves(effects).map((move) => ({ ...move, inode: entryAt(move.from)?.ino }));
    return () => {
      if (moves.every(({ from, inode }) => entryAt(from)?.ino === inode)) this.moves.push(...moves);
      // A diff or an archive is followed only within its own call.
      const lasting = shifts.filter(({ did }) => !/^(diff|archive)/.test(did));
      this.shifts = indexTime() === before ? lasting.map((shift) => ({ ...shift, step: undefined })) : [];
    };
  }
}
