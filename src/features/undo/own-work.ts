import { dirname, join } from "node:path";
import { fromRaw } from "../../base/disk/index.ts";
import { type Event, Ledger } from "../../base/ledger/index.ts";
import { stateFolder } from "../../base/system/index.ts";
import type { Change } from "./changes.ts";
import type { Checkpoint } from "./store.ts";

/** An event is written just after what it records. */
const RECORDING_MS = 1000;

/** What Belay itself did in a checkout while a call ran there: a journey's branches and cards, and accepted merges. */
export class OwnWork {
  #events: Event<"board.changed" | "card.accepted">[] | undefined;

  /** Such a change is not the call's, and stays. */
  includes({ item, before, after }: Change, call: Checkpoint): boolean {
    if (item.kind === "ref") return before === null && item.name.startsWith("refs/heads/belay/");
    const name = item.path.match(/\/(TASKS|board)\.md$/)?.[1];
    if (item.kind !== "file" || !name || after === null) return false;
    const board = join(dirname(fromRaw(item.path)), "TASKS.md");
    // The view is written again for each claim too, and of that there is no event.
    return this.#read().some(
      (event) =>
        event.type === "board.changed" && event.payload.file === board && (name === "board" || isDuring(event, call)),
    );
  }

  /** Nothing then tells the merge's files from the call's. */
  hasMerged(changes: readonly Change[], call: Checkpoint): boolean {
    const tips = changes.flatMap(({ item, after }) => (item.kind === "ref" ? [after] : []));
    const isMerge = (event: Event): boolean => event.type === "card.accepted" && tips.includes(event.payload.merged);
    return tips.length > 0 && this.#read().some((event) => isMerge(event) && isDuring(event, call));
  }

  #read(): Event<"board.changed" | "card.accepted">[] {
    if (this.#events) return this.#events;
    using ledger = new Ledger(stateFolder(), { readOnly: true });
    this.#events = ledger.ofType(["board.changed", "card.accepted"]);
    return this.#events;
  }
}

function isDuring(event: Event, { time, ended = Date.now() }: Checkpoint): boolean {
  return time <= event.time && event.time <= ended + RECORDING_MS;
}
