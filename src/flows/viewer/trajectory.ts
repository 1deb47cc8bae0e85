import { existsSync } from "node:fs";
import { eventName, type Ledger, PURGE_STREAM } from "../../base/ledger/index.ts";
import { BelayError } from "../../base/system/index.ts";
import {
  citeOf,
  type Damage,
  type Entry,
  fileLines,
  isDamage,
  roleOf,
  scanEntries,
  startOfFile,
} from "../../base/transcript/index.ts";
import { type Item, isTrouble, type Kind, kindOf } from "./kinds.ts";
import { Queue } from "./queue.ts";
import { fileOf } from "./sessions.ts";

const BATCH = 256;
/** One request reads on for this long, so that others get their turn. */
const SLICE_MS = 80;
const KEPT_OPEN = 4;
const MAX_DAMAGE_KEPT = 20;
const TOOL_EVENTS = (["defined", "approved", "started", "failed", "stopped", "removed"] as const).map(
  (step) => `extension.${step}` as const,
);

/** Where a step is, and the little that filters and charts need. Its text stays on disk. */
export interface Place {
  kind: Kind;
  isTrouble: boolean;
  /** Of an event. */
  stream: string | undefined;
  seq: number;
  /** Of an entry: its line, and the byte where that starts. */
  line: number;
  start: number;
  tokens: number;
  costUsd: number;
}

/** What places an entry in the session's tree. */
export type Node = Pick<Entry, "id" | "parentId" | "type"> & {
  data: { firstKeptEntryId?: string; targetId?: unknown; replacement?: unknown };
  place: Place;
  isHidden: boolean;
};

export interface Filter {
  kinds: readonly string[];
  onlyTrouble: boolean;
}

export const passes = ({ kind, isTrouble }: Place, { kinds, onlyTrouble }: Filter): boolean =>
  onlyTrouble ? isTrouble : kinds.includes(kind);

/**
 * A session's entries and events as one list in order of time. It is read from the start only as far as it is needed,
 * and it grows with the session, so a long one opens as quickly as a short one.
 */
export class Trajectory {
  readonly places: Place[] = [];
  readonly nodes: Node[] = [];
  readonly damage: Damage[] = [];
  readonly id: string;
  readonly file: string | undefined;
  /** Whether the last read came to the end. */
  isWhole = false;
  readonly #ledger: Ledger;
  readonly #stream: string;
  readonly #position = startOfFile();
  readonly #queues: Queue[];
  readonly #purges: number | undefined;
  #last: Entry | undefined;
  #filtered = { key: "", seen: 0, places: [] as Place[] };
  /** While Belay records usage, the replies' own figures would count it twice. */
  #isRecorded = false;

  constructor(ledger: Ledger, id: string, file: string | undefined) {
    this.#ledger = ledger;
    this.id = id;
    this.file = file;
    this.#stream = `session:${id}`;
    this.#purges = ledger.head(PURGE_STREAM)?.seq;
    let [after, tools] = [0, 0];
    const events = (): Item[] => {
      const batch = ledger.events(this.#stream, { after, limit: BATCH });
      after = batch.at(-1)?.seq ?? after;
      return batch;
    };
    const toolEvents = (): Item[] => {
      const own = ledger.ofType(TOOL_EVENTS, "extensions:").filter(({ payload }) => payload.session === this.#stream);
      const fresh = own.slice(tools);
      tools = own.length;
      return fresh;
    };
    this.#queues = [() => this.#entries(), events, toolEvents].map((more) => new Queue(more));
  }

  /** Reads on until `isEnough`, the end, or the end of its time. */
  read(isEnough: () => boolean = () => false): void {
    const deadline = performance.now() + SLICE_MS;
    for (const queue of this.#queues) queue.wake();
    do {
      for (let count = 0; count < BATCH; count++) {
        const queue = this.#earliest();
        this.isWhole = !queue;
        if (!queue) return;
        this.#add(queue.take());
      }
    } while (!isEnough() && performance.now() < deadline);
  }

  /** Of those read so far. */
  filtered(filter: Filter): Place[] {
    const key = JSON.stringify(filter);
    if (key !== this.#filtered.key) this.#filtered = { key, seen: 0, places: [] };
    const known = this.#filtered;
    for (; known.seen < this.places.length; known.seen++) {
      const place = this.places[known.seen] as Place;
      if (passes(place, filter)) known.places.push(place);
    }
    return known.places;
  }

  itemAt({ stream, seq, line, start }: Place): Item {
    const [item] = stream
      ? [this.#ledger.at(stream, seq)]
      : scanEntries(this.file as string, { offset: start, line: line - 1, seq: seq - 1 });
    if (item && "seq" in item && item.seq === seq) return item;
    throw new BelayError(
      "A step of this session was changed or purged after it was read.",
      "Start `belay view` again.",
    );
  }

  citeOf({ stream, seq, line }: Place): string {
    return stream ? eventName({ stream, seq }) : citeOf(this.id, { seq, line });
  }

  /** Whether the session has only grown: nothing was purged, and the last entry that was read is in its place. */
  get isCurrent(): boolean {
    if (this.#ledger.head(PURGE_STREAM)?.seq !== this.#purges) return false;
    if (!this.file || !existsSync(this.file)) return !this.file;
    const [line] = this.#last ? fileLines(this.file, this.#last.start) : [];
    return line?.bytes.toString() === this.#last?.raw;
  }

  #entries(): Item[] {
    const entries: Entry[] = [];
    for (const item of this.file ? scanEntries(this.file, this.#position) : []) {
      if (isDamage(item)) {
        // A torn tail may be a line that is still being written.
        if (item.kind !== "torn-tail" && this.damage.length < MAX_DAMAGE_KEPT) this.damage.push(item);
      } else if (item.type !== "session") entries.push(item);
      if (entries.length === BATCH) break;
    }
    this.#last = entries.at(-1) ?? this.#last;
    return entries;
  }

  #earliest(): Queue | undefined {
    let earliest: Queue | undefined;
    let least = Infinity;
    for (const queue of this.#queues) {
      const item = queue.peek();
      // Within a millisecond an entry causes the events, unless it is a call's result.
      const time = item ? item.time + ("data" in item && item.data.message?.toolCallId ? 0.5 : 0) : Infinity;
      if (time < least) [earliest, least] = [queue, time];
    }
    return earliest;
  }

  #add(item: Item): void {
    const isEntry = "data" in item;
    const place: Place = {
      kind: kindOf(item),
      isTrouble: isTrouble(item),
      stream: isEntry ? undefined : item.stream === this.#stream ? this.#stream : item.stream,
      seq: item.seq,
      line: isEntry ? item.line : 0,
      start: isEntry ? item.start : 0,
      tokens: 0,
      costUsd: 0,
    };
    this.places.push(place);
    if (isEntry) {
      const { id, parentId, type, data } = item;
      const { firstKeptEntryId, targetId, replacement, message } = data;
      const cut = { firstKeptEntryId, targetId, replacement: replacement && {} };
      this.nodes.push({ id, parentId, type, data: cut, place, isHidden: message?.excludeFromContext === true });
      const usage = roleOf(data) === "assistant" && !this.#isRecorded ? Object(message?.usage) : {};
      Object.assign(place, { tokens: Number(usage.totalTokens) || 0, costUsd: Number(usage.cost?.total) || 0 });
    } else if (item.type === "request.finished") {
      Object.assign(place, { tokens: item.payload.tokens, costUsd: item.payload.costUsd });
    } else if (item.type === "session.started" || item.type === "session.ended") {
      this.#isRecorded = item.type === "session.started";
    }
  }
}

/** The few sessions that were looked at last. */
export class Trajectories {
  readonly #ledger: Ledger;
  readonly #open = new Map<string, Trajectory>();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  async of(id: string): Promise<Trajectory> {
    const known = this.#open.get(id);
    const file = (known?.isCurrent && known.file) || (await fileOf(this.#ledger, id));
    const latest = this.#open.get(id);
    const trajectory = latest?.isCurrent && latest.file === file ? latest : new Trajectory(this.#ledger, id, file);
    this.#open.delete(id);
    this.#open.set(id, trajectory);
    for (const old of [...this.#open.keys()].slice(0, -KEPT_OPEN)) this.#open.delete(old);
    return trajectory;
  }
}
