import { createHash } from "node:crypto";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import * as v from "valibot";
import {
  type Citation,
  hostName,
  isSignedBy,
  type Ledger,
  loadHostKey,
  type Problem,
} from "../../base/ledger/index.ts";
import { BelayError, digestOf, errorCode, linesOf } from "../../base/system/index.ts";
import { type BundleLine, bundleLine, type Chain, FORMAT, faultOf, type Head, issuedIn } from "./bundle.ts";
import { Imported, streamName } from "./imported.ts";

/** No line that Belay writes comes near it. */
const MAX_LINE_BYTES = 256 << 20;

export interface Merged {
  /** The host that signed the export. */
  from: string | null;
  /** False if any of it was altered. Then none of it was taken. */
  imported: boolean;
  streams: number;
  /** Events that were not here before. */
  added: number;
  /** Names all the evidence that is here now. Two hosts that hold the same have the same. */
  digest: string;
  problems: Problem[];
}

class Altered extends Error {
  readonly at: string;

  constructor(at: string, message: string) {
    super(message);
    this.at = at;
  }
}

/** Checks an export and adds it to what was imported before. With `expected`, only that host's export is taken. */
export async function importEvidence(ledger: Ledger, bytes: Readable, expected?: string): Promise<Merged> {
  using imported = new Imported();
  const ownKey = loadHostKey(ledger.folder).publicKey;
  const merged = { from: null as string | null, imported: true, streams: 0, added: 0 };
  const names = new Set<string>();
  const onSigner = (key: string): void => {
    merged.from = hostName(key);
    if (expected && expected !== merged.from) throw new Altered("line 1", `it is from ${merged.from}, not ${expected}`);
  };
  try {
    await imported.transaction(async () => {
      for await (const chain of chainsIn(bytes, onSigner)) {
        const fault = faultOf(chain);
        if (fault) throw new Altered(streamName(chain.head), fault);
        names.add(streamName(chain.head));
        if (chain.head.key !== ownKey || !ledger.holds(chain.head)) merged.added += imported.add(chain);
      }
    });
  } catch (error) {
    if (!(error instanceof Altered)) throw error;
    const problems: Problem[] = [{ kind: "edited", at: error.at, message: error.message }];
    return { ...merged, imported: false, added: 0, digest: digestOfAll(ledger, imported), problems };
  }
  const problems = [...names].flatMap((name) => forkOf(ledger, imported, name, ownKey) ?? []);
  return { ...merged, streams: names.size, digest: digestOfAll(ledger, imported), problems };
}

/** The chains of an export. It throws at the end unless the whole was signed. */
async function* chainsIn(bytes: Readable, onSigner: (key: string) => void): AsyncGenerator<Chain> {
  const hash = createHash("sha256");
  let [number, signer, isEnded] = [0, "", false];
  let chain: Chain | undefined;
  for await (const text of linesOf(unzipped(bytes))) {
    const line = parseLine(text);
    const at = `line ${++number}`;
    if (number === 1) {
      signer = signerIn(line);
      onSigner(signer);
    } else if (!line || isEnded || "belay" in line) {
      throw new Altered(at, "this line is no part of an export");
    } else if ("head" in line || "end" in line) {
      if (chain) yield chain;
      chain = "head" in line ? { head: line.head, rows: [], receipts: [] } : undefined;
      isEnded = "end" in line;
      const isSigned = ({ digest, signature }: { digest: string; signature: string }): boolean =>
        digest === hash.copy().digest("hex") && isSignedBy(signer, "export", digest, signature);
      if ("end" in line && !isSigned(line.end)) throw new Altered(at, "the export was changed after it was signed");
    } else if ("event" in line) {
      if (chain?.rows.length === chain?.head.seq) throw new Altered(at, "this event lies beyond its signed head");
      chain?.rows.push({ ...line.event, stream: chain.head.stream, seq: chain.rows.length + 1 });
    } else chain?.receipts.push(line.receipt);
    hash.update(`${text}\n`);
  }
  if (number === 0) signerIn(undefined);
  if (!isEnded) throw new Altered(`line ${number}`, "the export is cut short");
}

function signerIn(line: BundleLine | undefined): string {
  if (!line || !("belay" in line))
    throw new BelayError(
      "This is not an export of Belay's, or it was unpacked.",
      "Give the file as `belay export` wrote it: gzip.",
    );
  if (line.format > FORMAT)
    throw new BelayError(`A newer Belay wrote this export (format ${line.format}).`, "Upgrade pi-belay.");
  return line.key;
}

async function* unzipped(bytes: Readable): AsyncGenerator<Buffer> {
  let [total, unbroken] = [0, 0];
  try {
    for await (const chunk of pipeline(bytes, createGunzip(), () => {}) as AsyncIterable<Buffer>) {
      total += chunk.length;
      unbroken = chunk.includes("\n") ? 0 : unbroken + chunk.length;
      if (unbroken > MAX_LINE_BYTES) throw new Altered(`byte ${total}`, "a line is over the limit of 256 MiB");
      yield chunk;
    }
  } catch (error) {
    if (!errorCode(error)?.startsWith("Z_")) throw error;
    if (!/header check/.test(String(error))) throw new Altered(`byte ${total}`, "the export is damaged or cut short");
  }
}

function parseLine(text: string): BundleLine | undefined {
  try {
    return v.parse(bundleLine, JSON.parse(text));
  } catch {
    return undefined;
  }
}

export function importedChain(imported: Imported, head: Head): Chain {
  const rows = imported.rows(head);
  return { head, rows, receipts: issuedIn(rows).flatMap(({ digest }) => imported.receipt(digest) ?? []) };
}

/** Checks all that was imported again. */
export function auditImported(ledger: Ledger): Problem[] {
  using imported = new Imported();
  if (imported.heads().length === 0) return [];
  const ownKey = loadHostKey(ledger.folder).publicKey;
  const edited = imported.heads().flatMap((head): Problem[] => {
    const message = faultOf(importedChain(imported, head));
    return message ? [{ kind: "edited", at: streamName(head), message }] : [];
  });
  return [...edited, ...imported.streams("").flatMap((name) => forkOf(ledger, imported, name, ownKey) ?? [])];
}

/** One key has signed two histories of a stream, as when a state folder was copied and both copies went on. */
function forkOf(ledger: Ledger, imported: Imported, name: string, ownKey: string): Problem | undefined {
  const heads = imported.heads(name);
  const own = heads[0]?.key === ownKey ? [ledger.rowsOf(heads[0].stream)] : [];
  if (heads.length + own.length < 2) return undefined;
  const sides = [...heads.map((head) => imported.rows(head)), ...own].sort((a, b) => b.length - a.length);
  const parted = sides[0]?.find(({ hash }, place) => sides.some((side) => (side[place]?.hash ?? hash) !== hash));
  const message = "its host's key signed different events here; every side is kept, and none counts as the true one";
  return parted && { kind: "forked", at: `${name}#${parted.seq}`, message };
}

function digestOfAll(ledger: Ledger, imported: Imported): string {
  const key = loadHostKey(ledger.folder).publicKey;
  const foreign = imported.heads().filter((head) => head.key !== key || !ledger.holds(head));
  const isPassed = ({ stream, seq, hash }: Citation): boolean =>
    imported
      .heads(streamName({ key, stream }))
      .some((head) => head.seq > seq && imported.rows(head)[seq - 1]?.hash === hash);
  const own = ledger
    .streams()
    .flatMap((stream) => ledger.head(stream) ?? [])
    .filter((head) => !isPassed(head));
  return digestOf([...foreign.map((head) => head.key + head.hash), ...own.map(({ hash }) => key + hash)].sort());
}
