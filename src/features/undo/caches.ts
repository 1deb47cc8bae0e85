import { readFileSync, statSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { parseIndex } from "./git-index.ts";
import { type RawPath, toRaw } from "./paths.ts";

/** Folders that only tools write. Names such as `build` and `dist` are not here, because people keep work in them. */
const CACHE_NAMES = new Set(
  `node_modules .pnpm-store .next .nuxt .svelte-kit .turbo .parcel-cache .angular __pycache__ .mypy_cache
   .pytest_cache .ruff_cache .tox .nox .gradle .dart_tool .zig-cache .stack-work .ccache`.split(/\s+/),
);

/** Files by which a cache (Cargo's `target`), a Python environment or a conda environment declares itself. */
const CACHE_MARKS = ["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"];

export function isInGit(path: RawPath): boolean {
  return /\/\.git(\/|$)/.test(path);
}

export function isCache(folder: RawPath, names: readonly RawPath[]): boolean {
  // A branch can have any name.
  if (isInGit(folder)) return false;
  return CACHE_NAMES.has(basename(folder)) || CACHE_MARKS.some((mark) => names.includes(mark));
}

/** Some projects commit their `node_modules`, or keep one as a test's fixture. The index is read once, if need be. */
export function trackedFolders(workspace: string, git: string | undefined): (folder: RawPath) => boolean {
  let names: string | undefined;
  return (folder) => {
    names ??= `\0${trackedNames(git).join("\0")}`;
    return names.includes(`\0${relative(toRaw(workspace), folder)}/`);
  };
}

function trackedNames(git: string | undefined): RawPath[] {
  const index = git && join(git, "index");
  if (!index || !statSync(index, { throwIfNoEntry: false })?.isFile()) return [];
  return [...(parseIndex(readFileSync(index))?.keys() ?? [])];
}
