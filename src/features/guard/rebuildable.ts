import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { entriesIn } from "../../base/effects/index.ts";

/** Names that tools alone give, so they are caches whether or not git ignores them. */
const CACHE =
  /^(node_modules|__pycache__|htmlcov|CMakeFiles|\.(pytest_cache|mypy_cache|ruff_cache|hypothesis|tox|nox|eggs|turbo|parcel-cache|next|nuxt|svelte-kit|angular|vite|gradle|nyc_output|sass-cache|dart_tool|zig-cache|eslintcache|coverage|DS_Store)|.+\.(egg-info|py[co]|tsbuildinfo|o|class))$/;

/** Names that are usually build output, though a project may keep sources under them. */
const BUILD = /^(dist|_?build|out|target|coverage|\.cache|\.output)$/;

/** Names that count as output only where the project ignores them. */
const IGNORED_OUTPUT =
  /^(bin|obj|lib|vendor|deps|gen|generated|te?mp|cache|logs?|_site|Pods|DerivedData|\.terraform|\.?venv|test-results|playwright-report|storybook-static|(cmake-)?build[-_].+|dist-.+|coverage\..+|.+\.(log|tmp|map|so|a|dll|dylib|exe|whl|jar|min\.js|d\.ts))$/;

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
  return (
    CACHE.test(basename(path)) ||
    (isFolder && ["CACHEDIR.TAG", "pyvenv.cfg"].some((mark) => existsSync(`${path}/${mark}`)))
  );
}

export function isInCache(workspace: string, path: string): boolean {
  return lineage(workspace, path).some((part) => isCacheEntry(part, true));
}

export function isIgnoredOutput(workspace: string, path: string): boolean {
  return lineage(workspace, path).some(
    (part, index, { length }) =>
      BUILD.test(basename(part)) || (index === length - 1 && IGNORED_OUTPUT.test(basename(part))),
  );
}

/** The folder around a path that looks like a project's build output. It is that only if git tracks nothing in it. */
export function buildFolderOf(workspace: string, path: string): string | undefined {
  const isProject = (folder: string): boolean =>
    folder === workspace || entriesIn(folder).some(({ name }) => isManifest(name));
  return lineage(workspace, path).find(
    (part) => BUILD.test(basename(part)) && existsSync(`${part}/`) && isProject(dirname(part)),
  );
}
