import { stringify } from "yaml";
import type { Event, Ledger } from "../../base/ledger/index.ts";
import { BelayError } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import { readTranscript } from "../../base/transcript/index.ts";
import { bodyOf } from "../../features/continuity/index.ts";
import { eventsOf, trace, withHistory } from "../../features/history/index.ts";
import { type Part, partsOf, shortened } from "./chat.ts";
import type { Item } from "./kinds.ts";
import { placeOf } from "./outline.ts";
import { fileOf } from "./sessions.ts";
import { type Step, stepOf } from "./steps.ts";
import type { Trajectories } from "./trajectory.ts";

const AT_FIRST = 4000;
/** More than this would hang a browser's tab. */
const AT_MOST = 5_000_000;
const FULL_PAGE = 25;

interface Detail extends Step {
  /** The event's type, or the entry's. */
  type: string;
  parts: Part[];
  /** An event's payload, a field each. */
  fields: Part[];
}

/** One entry or event. Long text is cut unless `isWhole`. */
export async function detailOf(
  ledger: Ledger,
  trajectories: Trajectories,
  cite: string,
  isWhole: boolean,
): Promise<Detail> {
  const item = cite.includes("#") ? await eventAt(ledger, cite) : await entryAt(trajectories, cite);
  const cut = (part: Part): Part => shortened(ledger, part, isWhole ? AT_MOST : AT_FIRST);
  const fields = Object.entries("data" in item ? {} : item.payload)
    // A request's body is only a template. `requestOf` fills it in.
    .filter(([name]) => name !== "body")
    .map(([name, value]): Part => ({ type: "text", name, text: textFor(value), more: 0 }));
  const parts = "data" in item ? partsOf(item.data) : [];
  return { ...stepOf(ledger, item), type: item.type, parts: parts.map(cut), fields: fields.map(cut) };
}

function textFor(value: unknown): string {
  return typeof value === "string" ? value : stringify(value, { lineWidth: 0, aliasDuplicateObjects: false }).trimEnd();
}

async function eventAt(ledger: Ledger, cite: string): Promise<Event> {
  const [, stream = "", number] = cite.match(/^(.+)#(\d+)$/) ?? [];
  const seq = Number(number ?? 0);
  const event = stream.startsWith("@")
    ? ((await withHistory({}, (history) => eventsOf(history, stream))) as unknown as Event[]).find(
        (each) => each.seq === seq,
      )
    : ledger.at(stream, seq);
  if (event) return event;
  throw new BelayError(`There is no event ${oneLine(cite)}, or it was purged.`);
}

const sessionIn = (cite: string): string => cite.replace(/^session:|#\d+$|:\d+:\d+$/g, "");

async function entryAt(trajectories: Trajectories, cite: string): Promise<Item> {
  const trajectory = await trajectories.of(sessionIn(cite));
  const line = Number(cite.split(":").at(-1));
  const isRead = (): boolean => (trajectory.nodes.at(-1)?.place.line ?? 0) >= line;
  do {
    trajectory.read(isRead);
    await new Promise(setImmediate);
  } while (!isRead() && !trajectory.isWhole);
  const place = placeOf(trajectory, cite);
  if (place) return trajectory.itemAt(place);
  throw new BelayError(`There is no entry ${oneLine(cite)}.`, "Search for it again.");
}

type Links = Pick<Extract<ReturnType<typeof trace>, { causes: unknown }>, "causes" | "effects"> & { hasMore: boolean };

/** The causes and effects that `belay trace` gives. */
export function linksOf(cite: string, page: number): Promise<Links> {
  return withHistory({}, (history) => {
    const traced = trace(history, { cite, around: 0, page });
    const { causes = [], effects = [] } = "causes" in traced ? traced : {};
    // Long text makes further pages too, which have no links.
    return { causes, effects, hasMore: page < traced.pages && Math.max(causes.length, effects.length) >= FULL_PAGE };
  });
}

/** A request as it was sent, as `belay request` gives it. */
export async function requestOf(ledger: Ledger, cite: string): Promise<Part> {
  const event = await eventAt(ledger, cite);
  if (event.type !== "request.started") throw new BelayError(`${oneLine(cite)} is no request.`);
  const file = await fileOf(ledger, sessionIn(cite));
  const body = bodyOf(ledger, event, file ? readTranscript(file).entries.map(({ data }) => data) : []);
  return shortened(ledger, { type: "text", name: "body", text: textFor(body), more: 0 }, AT_MOST);
}
