import { attemptStream } from "../../base/envelope/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { readReceipt } from "../../base/receipt/index.ts";
import { BelayError } from "../../base/system/index.ts";
import { listOf, oneLine } from "../../base/text/index.ts";
import { isShortFor } from "../../features/board/index.ts";
import type { Attempt } from "../attempt/index.ts";

export type CheckedReceipt = { summary: Attempt; digest: string; problem?: undefined } | { problem: string };

/** What an attempt's receipt says, if it is the one that this host issued and the ledger still bears it out. */
export function checkReceipt(ledger: Ledger, { attempt, receipt: file }: Attempt): CheckedReceipt {
  const issued = ledger.read(attemptStream(attempt), "receipt.issued")[0]?.payload;
  if (!issued) return { problem: "the ledger has no record of it" };
  const read = readReceipt(ledger, file, issued.digest);
  if (read.problem !== undefined) return { problem: `it ${read.problem}` };
  return { summary: { ...(read.receipt.summary as Attempt), receipt: file }, digest: issued.digest };
}

/** The id that a person means by a whole id, a short one, or the start of one. */
export function matchId(ids: Iterable<string>, name: string): string | undefined {
  const all = [...new Set(ids)];
  const start = name.replace(/…$/, "");
  const tests = [(id: string) => id === name, (id: string) => isShortFor(name, id)];
  // `T-1` is never the start of `T-12`.
  if (/\D$/.test(start)) tests.push((id) => id.startsWith(start));
  const [id, ...others] = tests.map((test) => all.filter(test)).find((found) => found.length > 0) ?? [];
  if (others.length > 0)
    throw new BelayError(`${oneLine(name)} could be ${listOf([id as string, ...others])}.`, "Give the whole id.");
  return id;
}

export function attemptedCard(ids: Iterable<string>, name: string): string {
  const id = matchId(ids, name);
  if (id) return id;
  throw new BelayError(`No journey here has a result for ${oneLine(name)}.`, "`belay report` shows the cards.");
}
