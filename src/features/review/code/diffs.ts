import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { applyPatch, parsePatch, reversePatch, type StructuredPatch } from "diff";
import { BelayError, explain, isInside } from "../../../base/system/index.ts";
import { oneLine } from "../../../base/text/index.ts";
import { MISSING, overLimit, type Reach, readBytes, refusalOf, withLineFeeds } from "../files.ts";
import { markedAmong, setAside } from "./attributes.ts";
import type { FactsCache } from "./cache.ts";
import type { Change } from "./change.ts";
import { blobId, MAX_MEGABYTES } from "./digests.ts";
import { addFile, blobsOf, commitInventory, commitOf, type Inventory } from "./inventory.ts";
import { languageOf } from "./languages.ts";

/** The work tree against a commit. Git's own diff is not used, because it would run the repository's filters. */
export async function changeSince(reach: Reach, cache: FactsCache, after: Inventory, base: string): Promise<Change> {
  const commit = await commitOf(reach.cwd, base);
  if (!commit)
    throw new BelayError(`${oneLine(base, 60)} is not a commit in ${reach.cwd}.`, "Name a branch, a tag or a commit.");
  const blobs = await blobsOf(reach.cwd, commit);
  const paths: string[] = [];
  for (const path of new Set([...after.paths, ...blobs.keys()])) {
    const id = blobs.get(path);
    if (id && id === after.files.get(path)?.digest) continue;
    if (await refusalOf(reach, join(reach.cwd, path))) continue;
    const bytes = await readBytes(reach, join(reach.cwd, path), MAX_MEGABYTES);
    if ("reason" in bytes) {
      if (bytes.reason === MISSING) paths.push(path);
      continue;
    }
    // Git may have turned line feeds into CRLF when it checked the file out.
    const forms = (): Buffer[] => [bytes, Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1")];
    if (!id || !forms().some((form) => blobId(form, id.length === 64 ? "sha256" : "sha1") === id)) paths.push(path);
  }
  return { before: await commitInventory(reach.cwd, cache, blobs, paths), after, paths };
}

/** A unified diff, which may or may not have been applied to the work tree yet. Nothing is written. */
export async function changeOfPatch(reach: Reach, cache: FactsCache, now: Inventory, text: string): Promise<Change> {
  const [old, fresh] = [new Map<string, string | undefined>(), new Map<string, string | undefined>()];
  for (const patch of patchesOf(text)) {
    const [from, to] = pathsOf(patch, reach.cwd);
    const [before, after] = sidesOf(patch, from ? await now.read(from) : "", to ? await now.read(to) : "");
    if (from) old.set(from, before);
    if (from) fresh.set(from, undefined);
    if (to) fresh.set(to, after);
  }
  const paths = [...fresh.keys()];
  const before = await withTexts({ paths: [], files: new Map(), skipped: [], read: async () => undefined }, cache, old);
  const after = await withTexts(now, cache, fresh);
  setAside(after, await markedAmong(reach.cwd, after.paths));
  return { before, after, paths };
}

/** Git puts `a/` and `b/`, or letters such as `i/` and `w/`, before the names, unless it is told not to. */
function pathsOf({ oldFileName, newFileName }: StructuredPatch, root: string): (string | undefined)[] {
  return [oldFileName, newFileName].map((name) => {
    if (!name || name === "/dev/null") return undefined;
    const path = unquoted(oldFileName === newFileName ? name : name.replace(/^[abciow]\//, ""));
    if (isInside(join(root, path), root)) return path;
    throw new BelayError(`The diff names ${oneLine(path)}, which is outside the workspace.`);
  });
}

/** Git writes each byte of a letter outside ASCII in octal. */
function unquoted(name: string): string {
  const bytesOf = (codes: string): number[] =>
    codes
      .split("\\")
      .slice(1)
      .map((code) => Number.parseInt(code, 8));
  return name.replace(/(?:\\[0-3][0-7]{2})+/g, (codes) => Buffer.from(bytesOf(codes)).toString());
}

/** A file before and after a patch, given what is now at its old and its new name. */
function sidesOf(patch: StructuredPatch, source: string | undefined, target: string | undefined): [string, string] {
  const done = source !== undefined && applyPatch(source, patch);
  const undone = target !== undefined && applyPatch(target, reversePatch(patch));
  // A hunk that only adds lines also fits its own result.
  if (target !== undefined && undone !== false && (done === false || undone.length < target.length))
    return [undone, target];
  if (source !== undefined && done !== false) return [source, done];
  throw new BelayError(
    `The diff does not fit ${oneLine(patch.oldFileName ?? "")} as it is now.`,
    "Make the diff again from this work tree.",
  );
}

function patchesOf(text: string): StructuredPatch[] {
  const isColoured = text.startsWith("\x1b[");
  let patches: StructuredPatch[];
  try {
    // What `git format-patch` writes ends in a signature.
    const plain = withLineFeeds(isColoured ? stripVTControlCharacters(text) : text).replace(
      /^-- \n\d.*\n(?:\n|$)/gm,
      "",
    );
    patches = parsePatch(plain).filter(({ hunks, newFileName }) => hunks.length > 0 && newFileName);
  } catch (error) {
    throw new BelayError(`The diff cannot be read: ${oneLine(explain(error), 60)}`, "Give the output of `git diff`.");
  }
  if (patches.length === 0) throw new BelayError("The diff changes no text.", "Give the output of `git diff`.");
  return patches;
}

async function withTexts(
  base: Inventory,
  cache: FactsCache,
  texts: Map<string, string | undefined>,
): Promise<Inventory> {
  const inventory: Inventory = {
    paths: [...new Set([...base.paths, ...texts.keys()])].filter(
      (path) => !texts.has(path) || texts.get(path) !== undefined,
    ),
    files: new Map([...base.files].filter(([path]) => !texts.has(path))),
    skipped: base.skipped.filter(({ file }) => !texts.has(file)),
    read: async (path) => (texts.has(path) ? texts.get(path) : base.read(path)),
  };
  for (const [path, text] of texts) {
    if (text === undefined || !languageOf(path)) continue;
    if (text.length > MAX_MEGABYTES * 2 ** 20) inventory.skipped.push({ file: path, reason: overLimit(MAX_MEGABYTES) });
    else await addFile(inventory, cache, path, blobId(Buffer.from(text)), text);
  }
  return inventory;
}
