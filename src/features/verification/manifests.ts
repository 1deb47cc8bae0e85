import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as toml from "smol-toml";

type Table = Record<string, unknown>;

/** Manifests hold both what the code needs and how its tests are run. These are the keys of the second kind. */
const RUNNER_KEYS: Record<string, string> = {
  "package.json":
    "scripts config bin workspaces packageManager overrides resolutions pnpm jest mocha ava tap c8 nyc vitest babel xo standard eslintConfig eslintIgnore prettier tsd wireit",
  "pyproject.toml": "tool project.entry-points project.scripts build-system",
  "Cargo.toml":
    "test profile lints patch lib.test lib.doctest lib.harness package.autotests workspace.members workspace.default-members",
};

export function isManifest(path: string): boolean {
  return Object.hasOwn(RUNNER_KEYS, basename(path));
}

export function parseManifest(path: string, text: string | undefined): Table | undefined {
  try {
    return text === undefined ? undefined : Object(path.endsWith(".json") ? JSON.parse(text) : toml.parse(text));
  } catch {
    return undefined;
  }
}

/** The changed manifest with the base's runner settings, or undefined if it has not changed any. */
export function withBaseSettings(path: string, before: string, after: string): string | undefined {
  const [old, next] = [parseManifest(path, before), parseManifest(path, after)];
  if (!old || !next) return before;
  let differs = false;
  for (const key of RUNNER_KEYS[basename(path)]?.split(" ") ?? []) {
    const [outer = "", inner] = key.split(".");
    const name = inner ?? outer;
    const [from, to] = (inner ? [Object(old[outer]), Object(next[outer])] : [old, next]) as [Table, Table];
    if (isDeepStrictEqual(from[name], to[name])) continue;
    differs = true;
    if (from[name] === undefined) delete to[name];
    else to[name] = from[name];
    if (inner) next[outer] = to;
  }
  // A test can import a stub by the package's own name, or by one of its aliases. New aliases are ordinary work.
  const aliases = old.imports ? { ...Object(next.imports), ...old.imports } : next.imports;
  const names = { name: before === "{}" ? next.name : old.name, imports: aliases };
  if (path.endsWith(".json") && !isDeepStrictEqual(names, { name: next.name, imports: next.imports })) {
    differs = true;
    Object.assign(next, names);
  }
  if (!differs) return undefined;
  return path.endsWith(".json") ? JSON.stringify(next, null, 2) : toml.stringify(next);
}
