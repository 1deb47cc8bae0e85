import { existsSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import type { Ledger } from "../../../base/ledger/index.ts";
import { BelayError, findUp, isInside, realPath, sha256, workspaceOf } from "../../../base/system/index.ts";
import { checkReadable, type Reach } from "../files.ts";
import { onceEach, type Review, reviewOf } from "../finding.ts";
import { markedAmong, setAside } from "./attributes.ts";
import { CacheFile, FactsCache } from "./cache.ts";
import type { Change, Notes } from "./change.ts";
import { findClones } from "./clones.ts";
import { cloneFindings, costsOf, isOwnCode, setAsideIn, unitFindings } from "./costs.ts";
import { commitOf, type Inventory, type Listing, listTree, readInventory, type SourceFile } from "./inventory.ts";
import { type Refresh, recordRefresh, treeOf } from "./refresh.ts";
import { Sharing } from "./sharing.ts";

export interface DiffRequest {
  /** A commit: review what the work tree has changed since. */
  base?: string;
  /** The text of a unified diff. */
  patch?: string;
}

export interface CodeReview extends Review, Omit<Notes, "findings"> {
  inventory: Refresh;
}

interface Survey {
  inventory: Inventory;
  refresh: Refresh;
  change?: Change;
}

/** The last review of a work tree, with what it depended on. */
interface Remembered {
  key: string;
  review: CodeReview;
}

async function look(reach: Reach): Promise<{ listing: Listing; head: string | null; marked: string[] }> {
  const [listing, head = null] = await Promise.all([listTree(reach), commitOf(reach.cwd, "HEAD")]);
  return { listing, head, marked: await markedAmong(reach.cwd, listing.paths) };
}

/** Brings the inventory up to date, with its receipt, and works out the change if one is asked for. `reach.cwd` is the root. */
export async function survey(
  ledger: Ledger,
  reach: Reach,
  { base, patch }: DiffRequest,
  seen = look(reach),
): Promise<Survey> {
  const { listing, head, marked } = await seen;
  const cache = new FactsCache(reach.cwd);
  try {
    const inventory = await readInventory(reach, cache, listing);
    setAside(inventory, marked);
    const refresh = recordRefresh(ledger, { workspace: reach.cwd, head, ...treeOf(inventory), parsed: cache.parsed });
    let change: Change | undefined;
    if (patch !== undefined) change = await (await import("./diffs.ts")).changeOfPatch(reach, cache, inventory, patch);
    else if (base !== undefined) change = await (await import("./diffs.ts")).changeSince(reach, cache, inventory, base);
    return { inventory, refresh, change };
  } finally {
    cache.save();
  }
}

/** Reviews the code at `path`, or a change to it, against all of its repository. Files are named from that root. */
export async function reviewCode(
  ledger: Ledger,
  request: DiffRequest & { path?: string },
  from: Reach,
): Promise<CodeReview> {
  const target = realPath(resolve(from.cwd, request.path ?? workspaceOf(from.cwd)));
  await checkReadable(from, target);
  const folder = statSync(target).isDirectory() ? target : dirname(target);
  const root = findUp(folder, ".git") ?? (isInside(folder, from.cwd) && request.patch ? from.cwd : folder);
  const [reach, asked] = [{ ...from, cwd: root }, relative(root, target)];
  if ((request.base ?? request.patch) === undefined) return reviewTree(ledger, reach, asked);
  const { refresh, change } = (await survey(ledger, reach, request)) as Required<Survey>;
  const paths = change.paths.filter((path) => isUnder(asked, path));
  const { findings, ...notes } = await (await import("./change.ts")).noteChange(reach, { ...change, paths });
  const isChanged = new Set(paths);
  const skipped = change.after.skipped.filter(({ file }) => isChanged.has(file));
  return { ...reviewOf(findings, skipped), ...notes, inventory: refresh };
}

const isUnder = (asked: string, path: string): boolean => asked === "" || `${path}/`.startsWith(`${asked}/`);

/** The same files, the same question and the same build of Belay give the same answer, so the last one is kept. */
async function reviewTree(ledger: Ledger, reach: Reach, asked: string): Promise<CodeReview> {
  const seen = look(reach);
  const file = new CacheFile(reach.cwd, "review");
  const last = file.read<Remembered | null>();
  const { listing, head, marked } = await seen;
  if (asked && !listing.paths.some((path) => isUnder(asked, path)) && existsSync(join(reach.cwd, ".git")))
    throw new BelayError(`Git lists no file at ${asked}.`, "The review leaves out what git ignores.");
  const key = (): string =>
    sha256(JSON.stringify([statSync(new URL(import.meta.url)).ctimeMs, asked, listing, marked]));
  if (last?.key === key()) {
    const { receipt: _, ...refresh } = last.review.inventory;
    return { ...last.review, inventory: recordRefresh(ledger, { ...refresh, head, parsed: 0 }) };
  }
  const { inventory, refresh } = await survey(ledger, reach, {}, seen);
  const review = { ...judge(inventory, asked), inventory: refresh };
  file.write(JSON.stringify({ key: key(), review } satisfies Remembered));
  return review;
}

function judge(inventory: Inventory, asked: string): Omit<CodeReview, "inventory"> {
  const isAsked = (path: string): boolean => isUnder(asked, path);
  // A test or an example is judged only where it was asked for by name.
  const isJudged = ({ path, isDerived }: SourceFile): boolean =>
    path === asked || (!isDerived && isOwnCode(asked && isAsked(path) ? path.slice(asked.length + 1) : path));
  const { own = [], aside = [] } = Object.groupBy(inventory.files.values(), (file) =>
    isJudged(file) ? "own" : "aside",
  );
  const parts = own
    .filter(({ path }) => isAsked(path))
    .map((file) => ({ file, units: file.units.filter((unit) => !unit.isTest), globals: file.globals }));
  const askedLast = [...own.filter(({ path }) => !isAsked(path)), ...parts.map(({ file }) => file)];
  const clones = findClones(askedLast, new Sharing(inventory)).filter(({ file }) => isAsked(file));
  const findings = [
    ...onceEach(parts.flatMap(({ file, units }) => units.flatMap((unit) => unitFindings(file.path, unit)))),
    ...cloneFindings(clones),
  ];
  const skipped = inventory.skipped.filter(({ file }) => isAsked(file));
  const unjudged = aside.filter(({ path }) => isAsked(path));
  for (const file of new Set(unjudged.flatMap(({ path, isDerived }) => setAsideIn(path) ?? (isDerived ? path : [])))) {
    skipped.push({ file, reason: "it is judged only when you name it" });
  }
  if (inventory.paths.includes(asked) && !inventory.files.has(asked) && skipped.length === 0)
    skipped.push({ file: asked, reason: "its language is not supported" });
  return { ...reviewOf(findings, skipped), costs: costsOf(parts, clones), newDependencies: [] };
}
