import { globSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  type Audit,
  auditLedger,
  type Citation,
  follows,
  type HostKey,
  type Ledger,
  loadHostKey,
  seal,
} from "../ledger/index.ts";
import { digestOf, readText, writeDurably } from "../system/index.ts";

/** A signed summary of a finished piece of work. docs/formats.md says how to check one without Belay. */
export interface Receipt {
  format: 1;
  id: string;
  issued: string;
  summary: { verdict: string };
  /** The head of each stream that records the work. */
  evidence: Citation[];
  publicKey: string;
  signature: string;
}

/**
 * Signs `summary` with the heads of `streams`, records that in the first of them, and returns the summary as it
 * was signed, with secrets masked, and the receipt's file.
 */
export function issueReceipt<Summary extends Receipt["summary"]>(
  ledger: Ledger,
  id: string,
  streams: [string, ...string[]],
  summary: Summary,
): Summary & { receipt: string } {
  const masked: Summary = JSON.parse(ledger.redactedJson(summary));
  const key = loadHostKey(ledger.folder);
  const body: Omit<Receipt, "signature"> = {
    format: 1,
    id,
    issued: new Date().toISOString(),
    summary: masked,
    evidence: streams.flatMap((stream) => ledger.head(stream) ?? []),
    publicKey: key.publicKey,
  };
  const receipt: Receipt = { ...body, signature: key.sign("receipt", body) };
  const file = receiptFile(ledger, id);
  mkdirSync(dirname(file), { recursive: true });
  writeDurably(file, `${JSON.stringify(receipt, null, 2)}\n`);
  ledger.append(streams[0], "receipt.issued", { id, verdict: summary.verdict, digest: digestOf(receipt) });
  for (const stream of streams) seal(ledger, stream);
  return { ...masked, receipt: file };
}

/** Checks all the evidence on this host: the ledger, the session files that it cites, and the receipts. */
export function auditEvidence(ledger: Ledger): Promise<Audit> {
  return auditLedger(ledger, (events, key, audit) => {
    const digests = new Map(events.map(({ payload }) => [receiptFile(ledger, payload.id), payload.digest]));
    // A file that no event names is sound if it proves itself: Belay may have been killed just after writing it.
    const present = globSync("receipts/*.json", { cwd: ledger.folder }).map((name) => join(ledger.folder, name));
    for (const file of new Set([...digests.keys(), ...present.sort()])) {
      const { problem } = openReceipt(ledger, file, digests.get(file), key);
      if (problem) audit.problems.push({ kind: "receipt", at: file, message: `this receipt ${problem}` });
    }
  });
}

/** The receipt in a file, if this host signed it, it has the `digest` that was recorded, and the ledger bears it out. */
export function readReceipt(
  ledger: Ledger,
  file: string,
  digest: string | undefined,
  key: HostKey = loadHostKey(ledger.folder),
): Reading {
  const reading = openReceipt(ledger, file, digest, key);
  for (const { stream, seq } of "receipt" in reading ? reading.receipt.evidence : []) {
    const rows = ledger.rowsOf(stream).filter((row) => row.seq <= seq);
    const altered = rows.find((row, index) => !follows(rows[index - 1]?.hash ?? "", row));
    if (altered) return { problem: `cites ${stream}, whose event ${altered.seq} was changed` };
  }
  return reading;
}

type Reading = { receipt: Receipt; problem?: undefined } | { problem: string };

/** The same without walking the cited chains, which an audit does anyway. */
function openReceipt(ledger: Ledger, file: string, digest: string | undefined, key: HostKey): Reading {
  const text = readText(file);
  if (text === undefined) return { problem: "was removed" };
  let receipt: Receipt;
  try {
    receipt = Object(JSON.parse(text));
  } catch {
    return { problem: "is no longer JSON" };
  }
  if (digest && digestOf(receipt) !== digest) return { problem: "was changed after it was issued" };
  if (receipt.format > 1)
    return { problem: `was written by a newer Belay (format ${receipt.format}): upgrade pi-belay` };
  const { signature, ...body } = receipt;
  if (!key.verify("receipt", body, signature)) return { problem: "was not signed by the host's key" };
  const lost = receipt.evidence.find((citation) => !ledger.holds(citation));
  return lost ? { problem: `cites ${lost.stream}#${lost.seq}, which the ledger no longer holds` } : { receipt };
}

export function receiptFile(ledger: Ledger, id: string): string {
  return join(ledger.folder, "receipts", `${id}.json`);
}
