import { existsSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import type { Ledger } from "../../base/ledger/index.ts";
import { type Header, listSessionFiles, readHeader } from "../../base/transcript/index.ts";
import type { IndexDatabase } from "./database.ts";
import type { SessionFiles } from "./session-files.ts";

/** One session file that the index knows of. */
export interface Source {
  id: number;
  path: string;
  session: string;
  /** The working folder. For a worker it is the repository that it worked for, and it is empty if nothing says. */
  home: string;
  /** The state of the file when it was last read to its end. */
  stamp: string | null;
}

export interface Reading {
  index: IndexDatabase;
  ledger: Ledger;
  files: SessionFiles;
  scope: { signal?: AbortSignal; addsNothing?: boolean };
}

/** Brings the list of session files up to date, and returns it. Only the header of a new file is read. */
export async function catalogue({ index, ledger, files, scope: { signal, addsNothing } }: Reading): Promise<Source[]> {
  const listed = await files.list();
  const elsewhere = await filesElsewhere(index, ledger, listed, signal);
  const known = sourcesIn(index);
  const gone = known.filter(({ path }) => !listed.has(path) && !elsewhere.includes(path));
  if (gone.length === 0 && known.length === listed.size + elsewhere.length) return known;

  const paths = new Set(addsNothing ? [] : [...listed, ...elsewhere]);
  for (const { path } of known) paths.delete(path);
  const found = [...paths].map((path) => ({ path, ...describe(ledger, path) }));
  await index.write(() => {
    for (const { id } of gone) {
      index.dropEntries(id);
      index.sql("DELETE FROM files WHERE id = ?").run(id);
    }
    const columns = "(path, session, home, parent, time) VALUES (:path, :session, :home, :parent, :time)";
    for (const file of found) index.sql(`INSERT OR IGNORE INTO files ${columns}`).run(file);
  }, signal);
  return sourcesIn(index);
}

const lastRead = new WeakMap<IndexDatabase, { version: string; sources: Source[] }>();

/** One JSON text is read several times faster than thousands of rows. */
export function sourcesIn(index: IndexDatabase): Source[] {
  const [version, last] = [index.version(), lastRead.get(index)];
  if (last?.version === version) return last.sources;
  const select = index.sql("SELECT json_group_array(json_array(id, path, session, home, stamp)) AS rows FROM files");
  const rows: [number, string, string, string, string | null][] = JSON.parse(String(select.get()?.rows));
  const sources = rows.map(([id, path, session, home, stamp]) => ({ id, path, session, home, stamp }));
  lastRead.set(index, { version, sources });
  return sources;
}

/** Sessions that Belay saw in other folders, such as one given with `--session-dir`. */
async function filesElsewhere(
  index: IndexDatabase,
  ledger: Ledger,
  listed: ReadonlySet<string>,
  signal?: AbortSignal,
): Promise<string[]> {
  const read = Number(index.sql("SELECT event FROM elsewhere WHERE path = ''").get()?.event ?? 0);
  const { events, cursor } = ledger.since(read, -1, "session.started");
  if (events.length > 0) {
    const named = events.flatMap(({ payload: { file } }) => (file && !listed.has(file) ? [file] : []));
    await index.write(() => {
      for (const path of ["", ...named]) index.sql("REPLACE INTO elsewhere VALUES (?, ?)").run(path, cursor);
    }, signal);
  }
  const paths = index.sql("SELECT path FROM elsewhere WHERE path != ''").all();
  return paths.map(({ path }) => String(path)).filter((path) => !listed.has(path) && existsSync(path));
}

/** Whose session a file holds. Without a header, its name, the ledger and its neighbours still tell. */
export function describe(
  ledger: Ledger,
  path: string,
): { session: string; home: string; parent: string | null; time: number } {
  const header = headerOf(path);
  const session = header?.id ?? basename(path, ".jsonl").replace(/^[^_]*_/, "");
  const started = ledger.events(`session:${session}`, { types: ["session.started"], limit: 1 })[0]?.payload;
  const envelope = started?.attempt ? ledger.last(`attempt:${started.attempt}`, "envelope.issued") : undefined;
  const home = envelope?.payload.repository ?? header?.cwd ?? started?.cwd ?? neighboursHome(path);
  return { session, home, parent: header?.parentSession ?? null, time: header?.time ?? 0 };
}

/** Pi gives each working folder one folder of sessions, with a name between pairs of dashes. */
function neighboursHome(path: string): string {
  if (!/^--.*--$/.test(basename(dirname(path)))) return "";
  const neighbour = listSessionFiles([dirname(path)]).find(headerOf);
  return (neighbour && headerOf(neighbour)?.cwd) ?? "";
}

function headerOf(path: string): Header | undefined {
  try {
    return statSync(path).isFile() ? readHeader(path) : undefined;
  } catch {
    // A file that cannot be read is reported when it is indexed.
    return undefined;
  }
}
