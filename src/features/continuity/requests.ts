import type { Event, Events, Ledger } from "../../base/ledger/index.ts";
import { BelayError } from "../../base/system/index.ts";
import type { EntryData } from "../../base/transcript/index.ts";
import { fromTemplate, MISSING, Sources, textsByCitation, toTemplate } from "./template.ts";

type Request = Events["request.started"];

/** Records the requests of one context: from a session's start, a compaction or a move in its tree, to the next. */
export class RequestLog {
  readonly #ledger: Ledger;
  readonly #stream: string;
  readonly #sources = new Sources();
  #last: { seq: number; body: unknown } | undefined;

  /** With `resumed`, the entries of the context, it goes on from the last request of an earlier process. */
  constructor(ledger: Ledger, stream: string, resumed?: readonly EntryData[]) {
    this.#ledger = ledger;
    this.#stream = stream;
    const last = resumed && ledger.last(stream, "request.started");
    const body = last && rebuild(ledger, last, resumed);
    if (last && body) this.#last = { seq: last.seq, body };
  }

  /** `added` has the entries that the last request did not follow. `commit` must append the event that it is given. */
  record(request: Request, payload: unknown, added: readonly EntryData[], commit: (append: () => void) => void): void {
    this.#sources.add(added);
    const [body, copy] = toTemplate(payload, this.#last?.body, this.#sources);
    let seq = 0;
    commit(() => {
      seq = this.#ledger.append(this.#stream, "request.started", { ...request, base: this.#last?.seq, body }).seq;
    });
    this.#last = { seq, body: copy };
  }
}

/** A past request's body, with its secrets masked. `entries` are those of the session's file. */
export function bodyOf(
  ledger: Ledger,
  request: Event<"request.started">,
  entries: readonly EntryData[],
): { complete: boolean; body: unknown } {
  const body = rebuild(ledger, request, entries);
  const json = body ? ledger.redactedJson(body) : undefined;
  if (json)
    return { complete: !json.includes(MISSING), body: JSON.parse(json.replaceAll(MISSING, "[not in Pi's file]")) };
  throw new BelayError(
    `The ledger does not hold the body of request ${request.seq}.`,
    "The continuity feature was off, or the events were purged.",
  );
}

function rebuild(ledger: Ledger, request: Event<"request.started">, entries: readonly EntryData[]): unknown {
  const chain = [request.payload];
  for (let { base } = request.payload; base !== undefined; ) {
    const event = ledger.at(request.stream, base);
    if (event?.type !== "request.started") return undefined;
    chain.push(event.payload);
    base = event.payload.base;
  }
  const texts = textsByCitation(entries);
  return chain.reduceRight<unknown>((before, { body }) => fromTemplate(body, before, texts), undefined);
}
