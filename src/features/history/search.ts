import { citeOf, type Damage, isDamage, type Standing, scanEntries, textOf } from "../../base/transcript/index.ts";
import type { History } from "./history.ts";
import { lookUp } from "./look-up.ts";
import { EVENT_ROLE, searchEvents } from "./search-events.ts";
import { parseMoment } from "./time.ts";
import { fold, snippetOf, termsOf } from "./words.ts";

export interface Query {
  text: string;
  /** An id, or the start of one. */
  session?: string;
  role?: string;
  tool?: string;
  since?: string;
  until?: string;
  standing?: Standing;
  limit: number;
  offset?: number;
}

export interface Hit {
  cite: string;
  snippet: string;
  session: string | null;
  project: string;
  time: string;
  role: string;
  tools: string[];
  standing: Standing;
}

export interface Results {
  /** All that match, on any page. */
  total: number;
  /** Newest first. */
  hits: Hit[];
  /** The offset of the next page, if there is one. */
  next: number | null;
  /** Of the files that were searched. The rest of each was read. */
  damage: (Damage & { file: string })[];
}

/** A query, parsed. */
export interface Criteria extends Omit<Query, "text" | "since" | "until"> {
  terms: string[];
  since: number;
  until: number;
  offset: number;
}

export async function search(history: History, { text, since, until, ...query }: Query): Promise<Results> {
  const criteria: Criteria = {
    ...query,
    terms: termsOf(text),
    since: since ? parseMoment(since, "start") : -Infinity,
    until: until ? parseMoment(until, "end") : Infinity,
    offset: query.offset ?? 0,
    session: query.session && history.sessionNamed(query.session),
  };
  const found = query.role === EVENT_ROLE ? searchEvents(history, criteria) : await searchEntries(history, criteria);
  const end = criteria.offset + found.hits.length;
  return { damage: [], ...found, next: end < found.total ? end : null };
}

async function searchEntries(history: History, criteria: Criteria): Promise<Omit<Results, "next">> {
  const { terms, session, role, tool, standing, since, until, limit, offset } = criteria;
  const chosen = (): History["sources"] => history.sources.filter((source) => !session || source.session === session);
  await history.update(chosen());
  const sources = new Map(chosen().map((source) => [source.id, source]));
  const files = JSON.stringify([...sources.keys()]);
  const textAt = (file: unknown, start: unknown): string =>
    readText(history, sources.get(Number(file))?.path, Number(start));

  const { match, unchecked = [] } = terms.length > 0 ? lookUp(history.index, terms) : {};
  // The page and the total each ask about every entry.
  const checked = new Map<unknown, boolean>();
  history.index.database.function("holds", (number, file, start) => {
    if (!checked.has(number)) {
      const text = fold(textAt(file, start));
      checked.set(
        number,
        unchecked.every((term) => text.includes(term)),
      );
    }
    return Number(checked.get(number));
  });
  const veils = tool?.startsWith("history_") ? "veil IS NOT 'private'" : "veil IS NULL";
  const conditions: [string, ...(string | number)[]][] = [
    ["file IN (SELECT value FROM json_each(?)) AND time BETWEEN ? AND ?", files, since, until],
  ];
  if (match) conditions.push(["texts MATCH ?", match]);
  if (role) conditions.push(["role = ? COLLATE NOCASE", role]);
  if (tool) conditions.push(["instr(tools, ?)", ` ${tool} `]);
  if (standing) conditions.push(["standing = ?", standing]);
  if (history.scope.forModel) conditions.push([veils]);
  if (unchecked.length > 0) conditions.push(["holds(number, file, start)"]);

  const tables = match ? "texts CROSS JOIN entries ON number = texts.rowid" : "entries";
  const from = `FROM ${tables} WHERE ${conditions.map(([sql]) => sql).join(" AND ")}`;
  const values = conditions.flatMap(([, ...each]) => each);
  const order = "ORDER BY time DESC, file DESC, seq DESC LIMIT ? OFFSET ?";
  const rows = history.index.sql(`SELECT entries.* ${from} ${order}`).all(...values, limit, offset);
  const isAll = offset === 0 && rows.length < limit;
  const total = isAll ? rows.length : Number(history.index.sql(`SELECT count(*) AS n ${from}`).get(...values)?.n);

  const hits = rows.map((row): Hit => {
    const { session = "", home = "" } = sources.get(Number(row.file)) ?? {};
    return {
      cite: citeOf(session, { seq: Number(row.seq), line: Number(row.line) }),
      snippet: snippetOf(textAt(row.file, row.start), terms[0]),
      session,
      project: history.projectOf(home),
      time: new Date(Number(row.time)).toISOString(),
      role: String(row.role),
      tools: [...new Set(String(row.tools).match(/\S+/g))],
      standing: row.standing as Standing,
    };
  });
  return { total, hits, damage: damageIn(history, sources) };
}

function readText({ ledger }: History, path: string | undefined, offset: number): string {
  const [item] = path ? scanEntries(path, { offset, line: 0, seq: 0 }) : [];
  return item && !isDamage(item) ? ledger.redact(textOf(item.data)) : "";
}

function damageIn({ index }: History, sources: Map<number, unknown>): Results["damage"] {
  const rows = index.sql("SELECT id, path, damage FROM files WHERE damage NOT NULL ORDER BY path").all();
  return rows
    .filter(({ id }) => sources.has(Number(id)))
    .flatMap(({ path, damage }) => JSON.parse(String(damage)).map((each: Damage) => ({ file: path, ...each })));
}
