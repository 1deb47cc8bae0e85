import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { setImmediate as pause } from "node:timers/promises";
import { gitList, readBlobs, tryGit } from "../../../base/git/index.ts";
import { listFiles, MISSING, type Reach, readBytes, textOf, withLineFeeds } from "../files.ts";
import type { Skipped } from "../finding.ts";
import type { FactsCache } from "./cache.ts";
import { blobId, digestsOf, type Listed, MAX_MEGABYTES } from "./digests.ts";
import type { Facts } from "./facts.ts";
import { compiledAmong, type Language, languageOf, OTHER_CODE } from "./languages.ts";

const BLOBS_AT_ONCE = 200;

export interface SourceFile extends Facts {
  path: string;
  digest: string;
  family: Language["family"];
}

/** The source files of a work tree or of a commit. Paths are relative to its root. */
export interface Inventory {
  /** Every path, whether it is source or not. */
  paths: string[];
  files: Map<string, SourceFile>;
  skipped: Skipped[];
  /** The text of any of its files, such as a manifest. */
  read(path: string): Promise<string | undefined>;
}

export async function addFile(
  inventory: Inventory,
  cache: FactsCache,
  path: string,
  digest: string,
  text: string,
): Promise<void> {
  const language = languageOf(path) as Language;
  // Parsing a large repository must not stall the rest of the process.
  if (!cache.has(language, digest)) await pause();
  const facts = await cache.get(language, digest, text);
  if (typeof facts === "string") return void inventory.skipped.push({ file: path, reason: facts });
  inventory.files.set(path, { ...facts, path, digest, family: language.family });
  if (facts.isPartial) inventory.skipped.push({ file: path, reason: "it was only partly parsed" });
}

/** What is in a work tree, before any of it is parsed. */
export interface Listing {
  paths: string[];
  sources: (Listed | Skipped)[];
}

/** What git tracks or would add, as it is on disk now. Outside a repository, all files. `reach.cwd` is the root. */
export async function listTree(reach: Reach): Promise<Listing> {
  const root = reach.cwd;
  const skipped: Skipped[] = [];
  const listed = existsSync(join(root, ".git"))
    ? await gitList(root, [
        `--work-tree=${root}`,
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
        "--exclude=node_modules/",
        "--exclude=.venv/",
      ])
    : (await listFiles(reach, ["."], skipped)).map((path) => relative(root, path));
  const all = [...new Set(listed)].sort();
  const compiled = compiledAmong(all);
  const isSource = (path: string): boolean => languageOf(path) !== undefined && !compiled.has(path);
  const sources = await digestsOf(reach, root, all.filter(isSource));
  // Git also lists what has been deleted.
  const found = new Set(sources.flatMap((source) => ("path" in source ? source.path : [])));
  const paths = all.filter((path) => found.has(path) || existsSync(`${root}/${path}`));
  for (const file of paths) {
    if (compiled.has(file)) skipped.push({ file, reason: "it is generated" });
    if (OTHER_CODE.test(file)) skipped.push({ file, reason: "its language is not supported" });
  }
  return { paths, sources: [...skipped, ...sources.filter((source) => "path" in source || source.reason !== MISSING)] };
}

/** A file that has changed since it was listed is taken as it is now, and the listing is corrected. */
export async function readInventory(reach: Reach, cache: FactsCache, { paths, sources }: Listing): Promise<Inventory> {
  const bytesAt = (path: string): Promise<Buffer | Skipped> => readBytes(reach, join(reach.cwd, path), MAX_MEGABYTES);
  const read = (path: string): Promise<string | undefined> =>
    bytesAt(path).then((bytes) => ("reason" in bytes ? undefined : textOf(bytes)));
  const inventory: Inventory = { paths, files: new Map(), skipped: [], read };
  for (let [index, source] of sources.entries()) {
    let text = "";
    if ("path" in source && !cache.has(languageOf(source.path) as Language, source.digest)) {
      const bytes = await bytesAt(source.path);
      source = "reason" in bytes ? bytes : { path: source.path, digest: blobId(bytes) };
      sources[index] = source;
      if (!("reason" in bytes)) text = textOf(bytes);
    }
    if ("reason" in source) inventory.skipped.push(source);
    else await addFile(inventory, cache, source.path, source.digest, text);
  }
  inventory.skipped.sort((a, b) => (a.file < b.file ? -1 : 1));
  return inventory;
}

export async function commitOf(root: string, name: string): Promise<string | undefined> {
  if (!existsSync(join(root, ".git"))) return undefined;
  const { exitCode, stdout } = await tryGit(root, [
    "rev-parse",
    "--verify",
    "--quiet",
    "--end-of-options",
    `${name}^{commit}`,
  ]);
  return exitCode === 0 ? stdout.toString().trim() : undefined;
}

/** The blob of each regular file in a commit, by path. */
export async function blobsOf(root: string, commit: string): Promise<Map<string, string>> {
  const entries = await gitList(root, ["ls-tree", "-r", "-z", "--full-tree", commit]);
  return new Map(
    entries
      .filter((entry) => entry.startsWith("100"))
      .map((entry) => [entry.slice(entry.indexOf("\t") + 1), entry.split(/\s/)[2] as string]),
  );
}

/** Reads `wanted` paths from git, in their order, until `deadline`. Those that are left then are named. */
export async function commitInventory(
  root: string,
  cache: FactsCache,
  blobs: Map<string, string>,
  wanted: string[],
  deadline = Infinity,
): Promise<Inventory> {
  const read = async (path: string): Promise<string | undefined> => {
    const id = blobs.get(path);
    return id && (await readBlobs(root, [id])).get(id);
  };
  const inventory: Inventory = { paths: [...blobs.keys()], files: new Map(), skipped: [], read };
  const compiled = compiledAmong(inventory.paths);
  const sources = wanted.filter((path) => blobs.has(path) && languageOf(path) && !compiled.has(path));
  for (let from = 0; from < sources.length; from += BLOBS_AT_ONCE) {
    const batch = sources.slice(from, from + BLOBS_AT_ONCE).map((path) => ({ path, id: blobs.get(path) as string }));
    const unknown = new Set(batch.filter(({ path, id }) => !cache.has(languageOf(path) as Language, id)));
    const texts = await readBlobs(root, Date.now() > deadline ? [] : [...unknown].map(({ id }) => id));
    for (const entry of batch) {
      const text = texts.get(entry.id);
      const isLate = Date.now() > deadline;
      if (unknown.has(entry) && (isLate || text === undefined || text.length > MAX_MEGABYTES * 2 ** 20)) {
        inventory.skipped.push({
          file: entry.path,
          reason: isLate ? "time ran out" : `it is missing, or over ${MAX_MEGABYTES} MB`,
        });
      } else await addFile(inventory, cache, entry.path, entry.id, withLineFeeds(text ?? ""));
    }
  }
  return inventory;
}
