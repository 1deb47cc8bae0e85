import { join, relative } from "node:path";
import { listFiles, type Reach } from "../files.ts";
import type { Skipped } from "../finding.ts";
import { FactsCache } from "./cache.ts";
import { type Declared, describeDependency } from "./dependencies.ts";
import { digestsOf } from "./digests.ts";
import { readInventory } from "./inventory.ts";
import { compiledAmong, isTest, languageOf } from "./languages.ts";
import type { Shelf } from "./prior-art.ts";

const MAX_FILES_EACH = 40;
const TIME_MS = 10_000;

/**
 * The source of the installed direct dependencies. Of each, the files that are named like one of `names` are read
 * first, and then those nearest its top.
 */
export async function dependencyShelves(
  reach: Reach,
  declared: Declared[],
  names: string[],
  skipped: Skipped[],
): Promise<Shelf[]> {
  const cache = new FactsCache(`${reach.cwd}\0dependencies`);
  const deadline = Date.now() + TIME_MS;
  const bare = (name: string): string => name.replace(/^.*\/|\..*$|[-_]/g, "").toLowerCase();
  const wanted = new Set(names.map(bare));
  const rank = (path: string): number =>
    wanted.has(bare(path)) ? 0 : path.split("/").length * 2 - Number(/^(?:index|init|lib|main)$/.test(bare(path)));
  const shelves = new Map<string, Shelf>();
  for (const each of declared.filter(({ isDev }) => !isDev)) {
    const dependency = await describeDependency(reach, each);
    const { folder } = dependency;
    if (!folder || shelves.has(folder)) continue;
    if (Date.now() > deadline) {
      skipped.push({ file: each.name, reason: "time ran out; the next review goes on from here" });
      continue;
    }
    const listed = await listFiles(reach, [folder], [], (name) => languageOf(name) !== undefined).catch(() => []);
    const paths = listed
      .map((path) => relative(folder, path))
      .filter((path) => !isTest(path) && !/(?:^|\/)internal\//.test(path))
      .sort((a, b) => rank(a) - rank(b))
      .slice(0, MAX_FILES_EACH)
      .map((path) => relative(reach.cwd, join(folder, path)));
    const compiled = compiledAmong(paths);
    const sources = await digestsOf(
      reach,
      folder,
      paths.filter((path) => !compiled.has(path)),
    );
    const { files } = await readInventory(reach, cache, { paths, sources });
    shelves.set(folder, { dependency, files: [...files.values()] });
  }
  cache.save();
  return [...shelves.values()];
}
