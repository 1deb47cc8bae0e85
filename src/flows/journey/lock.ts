import { readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../base/git/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { BelayError, isAlive, markOf, type ProcessMark, readText, sha256 } from "../../base/system/index.ts";

/**
 * Keeps other ledgers from dispatching this checkout's board: claims are atomic only within one. Each runner writes its
 * own file and then looks for others, so two that start at once cannot both miss each other.
 */
export function lockBoard(ledger: Ledger, { root, commonFolder }: Repository, journey: string): Disposable {
  const prefix = `belay-dispatch-${sha256(root).slice(0, 12)}-`;
  const own = join(commonFolder, `${prefix}${journey}-${process.pid}`);
  const ledgerId = sha256(ledger.folder);
  writeFileSync(own, JSON.stringify({ ledger: ledgerId, ...markOf(process.pid) }), { mode: 0o644 });
  const release = (): void => rmSync(own, { force: true });
  for (const name of readdirSync(commonFolder).filter((each) => each.startsWith(prefix))) {
    const holder = holderOf(join(commonFolder, name));
    if (holder && !isAlive(holder)) rmSync(join(commonFolder, name), { force: true });
    else if (holder && holder.ledger !== ledgerId) {
      release();
      throw new BelayError(
        `Another user's Belay is dispatching this board (process ${holder.pid}).`,
        "Wait for its journey to end.",
      );
    }
  }
  return { [Symbol.dispose]: release };
}

/** One that is still being written does not count: its writer will see this runner's. */
function holderOf(file: string): (ProcessMark & { ledger: string }) | undefined {
  try {
    const holder = statSync(file).isFile() && JSON.parse(readText(file) ?? "");
    return holder?.pid > 0 ? holder : undefined;
  } catch {
    return undefined;
  }
}
