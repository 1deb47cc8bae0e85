import { basename, dirname } from "node:path";
import { branchOf } from "../../base/branches/index.ts";
import { attemptStream } from "../../base/envelope/index.ts";
import { claimStream, decisionStream, type Event, type EventType, type Ledger } from "../../base/ledger/index.ts";
import { BOARD_FILE, cardStream, VIEW_FILE } from "../../features/board/use/index.ts";
import type { OwnWork, Period } from "../../features/undo/index.ts";

/** An event is written just after what it records. */
const RECORDING_MS = 1000;

/**
 * What journeys and accepts did in a workspace, or in a repository nested in it, as each one's own streams have it.
 * A stream is read once, so make this anew for each question.
 */
export function ownWorkIn(ledger: Ledger, workspace: string): OwnWork {
  function reader<T extends EventType>(type: T, keyOf: (event: Event<T>) => unknown) {
    const streams = new Map<string, Map<unknown, Event<T>[]>>();
    return (stream: string, key: unknown): Event<T>[] => {
      if (!streams.has(stream)) streams.set(stream, Map.groupBy(ledger.read(stream, type), keyOf));
      return streams.get(stream)?.get(key) ?? [];
    };
  }
  const changes = reader("board.changed", ({ payload }) => payload.file);
  const claims = reader("card.claimed", ({ payload }) => `refs/heads/${branchOf(payload.card)}`);
  const accepts = reader("card.accepted", ({ payload }) => payload.merged);
  const cards = cardStream(workspace);

  return {
    wroteFile(path, call) {
      const name = basename(path);
      const stream = name === BOARD_FILE || name === VIEW_FILE ? cardStream(dirname(path)) : cards;
      // The view is written again for each claim too, and of that there is no event.
      if (name === VIEW_FILE && ledger.last(stream, "board.changed")) return true;
      return [stream, cards].some((each) => changes(each, path).some((event) => isDuring(event, call)));
    },

    madeRef(git, name, commit, call) {
      // A name that is taken gets a number.
      const likely = [name, name.replace(/-\d+$/, "")].flatMap((each) => claims(claimStream(git), each));
      return likely.some(({ time, payload: { attempt } }) => {
        const stream = attemptStream(attempt);
        // The branch is made before it is recorded, and a crash may come between.
        if (!ledger.last(stream, "attempt.finished")) return time <= call.to;
        const created = ledger.last(stream, "branch.created");
        if (!created || name !== `refs/heads/${created.payload.branch}`) return false;
        return created.payload.commit === commit || isDuring(created, call);
      });
    },

    merged: (git, commit, call) =>
      [workspace, dirname(git)].some((root) =>
        accepts(decisionStream(root), commit).some((event) => isDuring(event, call)),
      ),
  };
}

function isDuring({ time }: { time: number }, { from, to }: Period): boolean {
  return from <= time && time <= to + RECORDING_MS;
}
