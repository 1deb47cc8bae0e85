import { eventName } from "../../base/ledger/index.ts";
import { valuesOf } from "../../base/transcript/index.ts";
import type { History } from "./history.ts";
import { eventsOf, streamsIn } from "./records.ts";
import type { Criteria, Hit } from "./search.ts";
import { fold, snippetOf } from "./words.ts";

/** The role that asks for the ledger's events, in place of the entries of session files. */
export const EVENT_ROLE = "event";

/** Events hold little text, so they are scanned and not indexed. */
export function searchEvents(history: History, criteria: Criteria): { total: number; hits: Hit[] } {
  const { terms, session, tool, standing = "logged", since, until, limit, offset } = criteria;
  let total = 0;
  let newest: Hit[] = [];
  for (const [stream, project] of standing === "logged" ? streamsIn(history) : []) {
    if (session && stream !== `session:${session}`) continue;
    for (const event of eventsOf(history, stream)) {
      const { time, type, payload } = event;
      if (time < since || time > until || (tool && payload.tool !== tool)) continue;
      // A request's body is a template of digests. Its text is found in the session's own entries.
      const text = [type, ...valuesOf(type === "request.started" ? { ...payload, body: null } : payload)].join(" ");
      const folded = fold(text);
      if (!terms.every((term) => folded.includes(term))) continue;
      total++;
      newest.push({
        cite: eventName(event),
        snippet: snippetOf(history.ledger.redact(text), terms[0]),
        session: stream.match(/^session:(.*)/)?.[1] ?? null,
        project,
        time: new Date(time).toISOString(),
        role: EVENT_ROLE,
        tools: payload.tool ? [String(payload.tool)] : [],
        standing: "logged",
      });
    }
    newest = newest.sort((a, b) => b.time.localeCompare(a.time)).slice(0, offset + limit);
  }
  return { total, hits: newest.slice(offset) };
}
