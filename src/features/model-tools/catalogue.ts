import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  type Events,
  type ExtensionEvents,
  type ExtensionRevision,
  type Ledger,
  projectStream,
  seal,
} from "../../base/ledger/index.ts";
import { BelayError, canonicalJson, readText, sha256, writeDurably } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import type { Definition } from "./definition.ts";

export interface Revision extends ExtensionRevision {
  approved: boolean;
}

/** A project's extensions, as the ledger has them. Which of them run is not here: that lasts only for a session. */
export class Catalogue {
  readonly stream: string;
  readonly ledger: Ledger;
  readonly #session: string;

  constructor(ledger: Ledger, workspace: string, session: string) {
    this.stream = projectStream("extensions", workspace);
    this.ledger = ledger;
    this.#session = session;
  }

  /** Oldest first, without those that were removed. */
  all(): Revision[] {
    const read = (type: keyof ExtensionEvents): ExtensionRevision[] =>
      this.ledger.read(this.stream, type).map(({ payload }) => payload);
    const key = ({ name, revision, hash }: ExtensionRevision): string => `${name} ${revision} ${hash}`;
    const approved = new Set(read("extension.approved").map(key));
    const removedUpTo = new Map(read("extension.removed").map(({ name, revision }) => [name, revision]));
    return read("extension.defined")
      .filter(({ name, revision }) => revision > (removedUpTo.get(name) ?? 0))
      .map(({ name, revision, hash }) => ({
        name,
        revision,
        hash,
        approved: approved.has(key({ name, revision, hash })),
      }));
  }

  /** That revision, or the newest. */
  find(name: string, revision?: number): Revision {
    const found = this.all().findLast((each) => each.name === name && (revision ?? each.revision) === each.revision);
    if (found) return found;
    throw new BelayError(
      `This project has no extension "${oneLine(name)}"${revision === undefined ? "" : ` with a revision ${revision}`}.`,
      "`/extension inspect` lists them.",
    );
  }

  /** Stores a new revision. The newest one, sent again, stays what it is. */
  define(definition: Definition): Revision {
    const { name } = definition;
    const content = canonicalJson(definition);
    const hash = sha256(content);
    // The ledger masks what looks like a secret, so the exact bytes are kept beside it.
    mkdirSync(dirname(this.#file(hash)), { recursive: true, mode: 0o700 });
    writeDurably(this.#file(hash), content);
    const defined = this.ledger.transaction(() => {
      const newest = this.all().findLast((each) => each.name === name);
      if (newest?.hash === hash) return newest;
      const earlier = this.ledger.read(this.stream, "extension.defined").filter(({ payload }) => payload.name === name);
      const step = { name, revision: earlier.length + 1, hash };
      this.ledger.append(this.stream, "extension.defined", { ...step, session: this.#session });
      return { ...step, approved: false };
    });
    seal(this.ledger, this.stream);
    return defined;
  }

  /** Throws unless what is stored still has the revision's hash. */
  load(revision: ExtensionRevision): Definition {
    const content = readText(this.#file(revision.hash));
    if (content !== undefined && sha256(content) === revision.hash) return JSON.parse(content);
    throw new BelayError(
      `The stored copy of ${labelOf(revision)} is missing or was changed.`,
      "Ask the model to define it again.",
    );
  }

  record<T extends keyof ExtensionEvents>(
    type: T,
    { name, revision, hash }: ExtensionRevision,
    details: Omit<Events[T], keyof ExtensionRevision | "session">,
  ): void {
    this.ledger.append(this.stream, type, { name, revision, hash, session: this.#session, ...details } as Events[T]);
    seal(this.ledger, this.stream);
  }

  #file(hash: string): string {
    return join(this.ledger.folder, "extensions", `${hash}.json`);
  }
}

export function labelOf({ name, revision }: ExtensionRevision): string {
  return `${name} revision ${revision}`;
}
