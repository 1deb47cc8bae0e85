import type { Ledger } from "../../../base/ledger/index.ts";
import { issueReceipt, receiptFile } from "../../../base/receipt/index.ts";
import { sha256 } from "../../../base/system/index.ts";
import type { Inventory } from "./inventory.ts";

export interface Refresh {
  workspace: string;
  head: string | null;
  /** The SHA-256 of a line of `BLOB-ID PATH` for each source file, in order of path. */
  tree: string;
  files: number;
  /** How many contents were new, and had to be parsed. */
  parsed: number;
  receipt: string;
}

export function treeOf({ files }: Inventory): Pick<Refresh, "tree" | "files"> {
  const tree = sha256([...files.values()].map(({ digest, path }) => `${digest} ${path}\n`).join(""));
  return { tree, files: files.size };
}

/** Signs which tree the inventory describes. While that stays the same, so does the receipt. */
export function recordRefresh(ledger: Ledger, refresh: Omit<Refresh, "receipt">): Refresh {
  const stream = `inventory:${sha256(refresh.workspace).slice(0, 16)}`;
  const [last, issued] = ledger.latest({ streams: [stream] }, 2);
  if (
    last?.type === "inventory.refreshed" &&
    issued?.type === "receipt.issued" &&
    last.payload.tree === refresh.tree &&
    last.payload.head === refresh.head
  ) {
    return { ...refresh, receipt: receiptFile(ledger, issued.payload.id) };
  }
  const { hash } = ledger.append(stream, "inventory.refreshed", refresh);
  const { receipt } = issueReceipt(ledger, `inventory-${hash.slice(0, 16)}`, [stream], {
    verdict: "advisory",
    ...refresh,
  });
  return { ...refresh, receipt };
}
