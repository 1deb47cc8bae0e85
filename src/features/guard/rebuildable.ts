import { closeSync, existsSync, openSync, readSync } from "node:fs";
import { basename, dirname } from "node:path";
import { entriesIn, entryAt } from "../../base/effects/index.ts";
import { isCacheFolder } from "../../base/places/index.ts";

/** Names that tools alone give to files, so they are caches whether or not git ignores or tracks them. */
const CACHE_FILE = /^(\.(eslintcache|coverage|DS_Store)|.+\.(py[co]|tsbuildinfo|o|class|gcda|gcno))$/;

/** How compiled programs begin: ELF, Mach-O and WebAssembly. */
const COMPILED = ["7f454c46", "cffaedfe", "cafebabe", "0061736d"];

/** Names that are usually build output, though a project may keep sources under them. */
const BUILD = /^(dist|_?build|out|target|coverage|\.cache|\.output)$/;

/** Names that count as output only where the project ignores them. */
const IGNORED_OUTPUT =
  /^(bin|obj|lib|vendor|deps|gen|generated|te?mp|cache|logs?|_site|Pods|DerivedData|\.terraform|\.?venv|test-results|playwright-report|storybook-static|.+[-.]lock(\.json|\.yaml|b)?|(cmake-)?build[-_].+|dist-.+|coverage\..+|[^.]+\.test|.+\.(log|tmp|map|so(\.\d+)*|a|lo|la|gch|pch|gcov|profraw|profdata|coverprofile|dSYM|pdb|rlib|dll|dylib|exe|whl|jar|min\.js|d\.ts))$/;

const MANIFEST =
  /^(package\.json|pyproject\.toml|setup\.(py|cfg)|tox\.ini|requirements.*\.txt|Cargo\.toml|go\.(mod|sum)|pom\.xml|build\.gradle.*|Gemfile|composer\.json|Makefile|CMakeLists\.txt|conf\.py|mix\.exs|.+[-.]lock(\.\w+)?)$/;

/** Whether a file's name is one that describes a project, or pins its dependencies. */
export function isManifest(name: string): boolean {
  return MANIFEST.test(name);
}

/** A path and its folders inside the workspace, outermost first. */
function lineage(workspace: string, path: string): string[] {
  return path.length > workspace.length ? [...lineage(workspace, dirname(path)), path] : [];
}

export function isCacheEntry(path: string, isFolder: boolean): boolean {
  const name = basename(path);
  return CACHE_FILE.test(name) || isCacheFolder(name, (mark) => isFolder && existsSync(`${path}/${mark}`));
}

/** The outermost cache that a path is, or lies in. */
export function cacheOf(workspace: string, path: string): string | undefined {
  return lineage(workspace, path).find((part) => isCacheEntry(part, part !== path || !entryAt(path)?.isFile()));
}

export function isIgnoredOutput(workspace: string, path: string): boolean {
  const isBuilt = lineage(workspace, path).some((part) => BUILD.test(basename(part)));
  return isBuilt || IGNORED_OUTPUT.test(basename(path)) || isCompiled(path);
}

export function isCompiled(path: string): boolean {
  if (!entryAt(path)?.isFile()) return false;
  const start = Buffer.alloc(4);
  try {
    const file = openSync(path, "r");
    readSync(file, start);
    closeSync(file);
  } catch {
    return false;
  }
  return COMPILED.includes(start.toString("hex"));
}

/** The folder around a path that looks like a project's build output. It is that only if git tracks nothing in it. */
export function buildFolderOf(workspace: string, path: string): string | undefined {
  const isProject = (folder: string): boolean =>
    folder === workspace || entriesIn(folder).some(({ name }) => isManifest(name));
  return lineage(workspace, path).find(
    (part) => BUILD.test(basename(part)) && existsSync(`${part}/`) && isProject(dirname(part)),
  );
}
