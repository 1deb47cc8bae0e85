import * as fs from "node:fs";
import { onDisk, openDirect, Pace, type RawPath } from "../../base/disk/index.ts";
import { entriesOf, formatIndex, type Index, parseIndex } from "../../base/git-index/index.ts";
import { BelayError, errorCode, explain } from "../../base/system/index.ts";
import { kindOf } from "./changes.ts";
import type { Contents } from "./contents.ts";
import { inFolder, replace, rewriteLocked, statsAt } from "./disk.ts";
import type { Entry } from "./entry.ts";
import { withoutPacked } from "./git-state.ts";
import type { Step } from "./plan.ts";

type Named = Step & { item: { git: RawPath; name: RawPath }; target: string | null };

/** Carries out steps, which are sorted by path. One that fails does not stop the rest, and is returned with its cause. */
export async function restore(steps: readonly Step[], contents: Contents): Promise<Map<Step, string>> {
  const failures = new Map<Step, string>();
  const pace = new Pace();
  const attempt = async (group: readonly Step[], work: () => Promise<void>): Promise<void> => {
    if (pace.due) await pace.rest();
    if (group.some((step) => failures.has(step))) return;
    await work().catch((error) => {
      for (const step of group) failures.set(step, explain(error).replace(/, \w+ '\/proc\/self\/fd\/.*/, ""));
    });
  };

  const files = steps.filter(({ item }) => item.kind !== "ref" && item.kind !== "staged");
  for (const step of files.toReversed()) await attempt([step], () => clear(step));
  for (const step of files) await attempt([step], () => create(step.item.path, step.target as Entry | null, contents));

  // Refs and the index come after the objects that they name.
  const named = (kind: string): Named[] => steps.filter(({ item }) => item.kind === kind) as Named[];
  for (const [git, refs] of Map.groupBy(named("ref"), ({ item }) => item.git)) {
    const gone = refs.filter(({ target }) => target === null);
    if (gone.length > 0) await attempt(gone, () => unpack(git, gone));
    for (const step of [...gone, ...refs.filter(({ target }) => target !== null)]) {
      const bytes = step.target === null ? null : Buffer.from(`${step.target}\n`, "latin1");
      await attempt([step], () => rewriteLocked(step.item.path, () => bytes));
    }
  }
  for (const [git, staged] of Map.groupBy(named("staged"), ({ item }) => item.git)) {
    await attempt(staged, () => rewriteLocked(`${git}/index`, (old) => restage(old, staged)));
  }

  for (const step of files.toReversed()) {
    const target = step.target as Entry | null;
    if (target?.kind === "folder") await attempt([step], async () => setFolderMode(step.item.path, target.mode));
  }
  return failures;
}

/** Removes what is in the way. A file that another file replaces stays until its replacement is whole. */
async function clear({ item: { path }, target, current, whole }: Step): Promise<void> {
  if (!current) return;
  await inFolder(path, (name) => {
    const stats = statsAt(name);
    if (!stats || (target !== null && stats.isDirectory() === (kindOf(target) === "folder"))) return;
    if (!stats.isDirectory()) return fs.unlinkSync(onDisk(name));
    if (whole) return fs.rmSync(onDisk(name), { recursive: true });
    try {
      fs.rmdirSync(onDisk(name));
    } catch (error) {
      if (errorCode(error) !== "ENOTEMPTY") throw error;
      // What is left in it is the person's, or a cache.
      if (target !== null) throw new BelayError("A folder that holds other files is in the way.");
    }
  });
}

async function create(path: RawPath, target: Entry | null, contents: Contents): Promise<void> {
  if (target?.kind === "link") await replace(path, (draft) => fs.symlinkSync(onDisk(target.target), onDisk(draft)));
  if (target?.kind === "file") await replace(path, (draft) => contents.copyTo(target.id, draft, target.mode));
  if (target?.kind !== "folder") return;
  await inFolder(path, (name) => {
    const stats = statsAt(name);
    if (!stats) fs.mkdirSync(onDisk(name), 0o700);
    else if (stats.isDirectory() && (stats.mode & 0o500) !== 0o500) fs.chmodSync(onDisk(name), stats.mode | 0o700);
  });
}

function setFolderMode(path: RawPath, mode: number): void {
  using folder = openDirect(path, fs.constants.O_DIRECTORY);
  fs.fchmodSync(folder.fd, mode);
}

function unpack(git: RawPath, gone: readonly Named[]): Promise<void> {
  const names = new Set(gone.map(({ item }) => item.name));
  return rewriteLocked(`${git}/packed-refs`, (old) =>
    old ? Buffer.from(withoutPacked(old.toString("latin1"), names), "latin1") : null,
  );
}

function restage(old: Buffer | undefined, steps: readonly Named[]): Buffer | null {
  const index: Index | undefined = old ? parseIndex(old) : new Map();
  if (!index) throw new BelayError("The index is damaged, split or sparse, so single entries cannot be put back.");
  for (const { item, target } of steps) {
    if (target === null) index.delete(item.name);
    else index.set(item.name, entriesOf(target));
  }
  // To git, no index is an empty index.
  return index.size > 0 ? formatIndex(index) : null;
}
