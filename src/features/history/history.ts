import { rmSync } from "node:fs";
import { isDamage, Ledger } from "../../base/ledger/index.ts";
import { BelayError, stateFolder, workspaceOf } from "../../base/system/index.ts";
import { listOf, oneLine } from "../../base/text/index.ts";
import { catalogue, type Source, sourcesIn } from "./catalogue.ts";
import { type IndexDatabase, indexFolder } from "./database.ts";
import { Desk } from "./desk.ts";
import { Imported } from "./imported.ts";
import { updateIndex, type Watch } from "./indexer.ts";
import type { SessionFiles } from "./session-files.ts";

export interface Scope extends Watch {
  /** A workspace. Without one, every project is in scope. */
  project?: string;
  /** The model does not get what the person kept from it. */
  forModel?: boolean;
  /** Session files that the index does not know yet stay out of it. */
  addsNothing?: boolean;
  /** One that outlasts this question. */
  desk?: Desk;
}

/** The sessions and the evidence that one question may draw on. It writes to nothing but the index. */
export class History {
  readonly scope: Scope;
  readonly ledger = new Ledger(stateFolder(), { readOnly: true });
  readonly imported = new Imported();
  readonly index: IndexDatabase;
  readonly files: SessionFiles;
  /** The session files in scope. */
  sources: Source[] = [];
  readonly #projects = new Map<string, string>([["", ""]]);

  constructor(scope: Scope, desk: Desk) {
    this.scope = scope;
    this.index = desk.index();
    this.files = desk.files;
  }

  /** Reads what is new in these files into the index. */
  async update(sources: Source[]): Promise<void> {
    if (await updateIndex(this, sources, this.scope)) this.see(sourcesIn(this.index));
  }

  see(sources: Source[]): void {
    this.sources = sources.filter(({ home }) => this.covers(home));
  }

  covers(folder: string): boolean {
    return this.scope.project === undefined || this.projectOf(folder) === this.scope.project;
  }

  projectOf(folder: string): string {
    if (!this.#projects.has(folder)) this.#projects.set(folder, workspaceOf(folder));
    return this.#projects.get(folder) as string;
  }

  /** The id of the one session in scope that has this id, or whose id starts so. */
  sessionNamed(name: string): string {
    const ids = new Set(this.sources.map(({ session }) => session));
    const matches = ids.has(name) ? [name] : [...ids].filter((id) => name && id.startsWith(name));
    if (matches.length === 1) return matches[0] as string;
    if (matches.length > 1)
      throw new BelayError(`"${oneLine(name)}" starts ${listOf(matches)}.`, "Give more of the id.");
    const where = this.scope.project === undefined ? "" : " in this project";
    throw new BelayError(`There is no session "${oneLine(name)}"${where}.`, "Take the id from a search's citation.");
  }

  [Symbol.dispose](): void {
    this.imported[Symbol.dispose]();
    this.ledger.close();
  }
}

/** Lends `work` the history in a scope. An index that SQLite finds damaged is made anew. */
export async function withHistory<T>(scope: Scope, work: (history: History) => T | Promise<T>): Promise<T> {
  const attempt = async (): Promise<T> => {
    using own = new Desk({ lasting: false });
    using history = new History(scope, scope.desk ?? own);
    history.see(await catalogue(history));
    return await work(history);
  };
  try {
    return await attempt();
  } catch (error) {
    if (!isDamage(error) || error instanceof BelayError) throw error;
    discardIndex();
    return attempt();
  }
}

export function discardIndex(): void {
  rmSync(indexFolder(), { recursive: true, force: true });
}
