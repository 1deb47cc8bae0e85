import { basename, dirname, join, relative } from "node:path";
import { parse } from "jsonc-parser";
import { isTest } from "../code/index.ts";
import { FOR_AGENTS, kindOf } from "./kinds.ts";

/** A file's text, if it can be read. */
export type Read = (path: string) => Promise<string | undefined>;

const SAMPLE =
  /(?:^|\/)(?:_*fixtures_*|bench(?:marks?)?|corpus|evals?|examples?|demos?|samples?|e2e)\/|(?:^|\/)test-[^/]*\.(?:sh|[cm]?[jt]s|py)$/;
/** An agent loads these without being pointed to them, unless their folder is itself in a sample. */
const LOADED = /(?:^|\/)(?:(?:skills?|agents|commands|prompts|rules)\/.*\.mdc?|extensions\/[^/]+(?:\/index\.[jt]s)?)$/;
const MANIFESTS = ["package.json", "pyproject.toml", "setup.py", "go.mod", "Cargo.toml"];
/** The parts of a manifest that say what is run or loaded. */
const ENTRIES = ["main", "module", "bin", "exports", "imports", "pi", "workspaces"];

function foldersOf(path: string): string[] {
  const folder = dirname(path);
  return folder === path ? [] : [folder, ...foldersOf(folder)];
}

/** The files that a package or a skill keeps as tests and samples. What the user named is none. */
export function samplesAmong(all: ReadonlySet<string>, roots: readonly string[]): Set<string> {
  const named = new Set(roots);
  function isSample(path: string): boolean {
    if (named.has(path)) return false;
    for (const folder of foldersOf(path)) {
      const name = relative(folder, path);
      if (all.has(join(folder, "SKILL.md")) && isTest(name) && !/\.md$/i.test(name)) return true;
      const lead = `/${basename(folder)}/${name}`.replace(LOADED, "/").slice(basename(folder).length + 2);
      if (MANIFESTS.some((each) => all.has(join(folder, each))) && (isTest(lead) || SAMPLE.test(lead))) return true;
      if (named.has(folder)) break;
    }
    return false;
  }
  return new Set([...all].filter(isSample));
}

/** A file's path as the scan reads it. */
type RoleOf = (path: string) => Promise<string>;

/** What a skill names is part of the skill, whatever its name or folder. Files come in order, so only the last skill is kept. */
export function rolesAmong(files: ReadonlySet<string>, read: Read, nameOf = (path: string): string => path): RoleOf {
  let last: { skill: string; text: string | undefined } | undefined;
  return async (path) => {
    const skill = foldersOf(path)
      .map((folder) => join(folder, "SKILL.md"))
      .find((each) => files.has(each));
    if (!skill) return nameOf(path);
    if (last?.skill !== skill) last = { skill, text: await read(skill) };
    return last.text?.includes(basename(path)) ? join("skills", nameOf(path)) : nameOf(path);
  };
}

/** The samples that no skill, manifest or code points to, whether directly or through other samples. */
export async function unusedAmong(
  samples: ReadonlySet<string>,
  files: ReadonlySet<string>,
  roleOf: RoleOf,
  read: Read,
): Promise<Set<string>> {
  const unused = new Set(samples);
  const byName = Map.groupBy(samples, (path) => basename(path));
  const byModule = Map.groupBy(samples, (path) => path.replace(/(?:\/index|\/__init__)?\.\w+$/, ""));
  const pointers = [...files].filter((path) => !samples.has(path));
  for (const pointer of pointers) {
    const role = await roleOf(pointer);
    const text = pointingPart(role, (await read(pointer)) ?? "");
    const here = dirname(pointer);
    const loadsFolders = pointer.endsWith(".json") || (FOR_AGENTS.test(role) && /(?<!AGENTS|CLAUDE)\.md$/.test(role));
    for (const word of new Set(text.match(/[\p{L}\d_@./-]+/gu))) {
      const name = word.replace(/(?<=\w)\.$/, "");
      const target = join(here, name).replace(/\/$/, "");
      const isPath = name.includes("/") || (name === "." && pointer.endsWith(".json"));
      const found = [
        // A path may be put together from its parts, or start at a variable.
        ...(byName.get(basename(name)) ?? []).filter(
          (path) => dirname(path) === here || text.includes(basename(dirname(path))),
        ),
        ...((isPath && byModule.get(target.replace(/\.[cm]?js$/, ""))) || []),
        ...((pointer.endsWith(".py") && byModule.get(join(here, name.replaceAll(".", "/")))) || []),
        ...(loadsFolders && isPath && /\w|^\.\/?$/.test(name)
          ? [...unused].filter((path) => path.startsWith(`${target}/`))
          : []),
      ];
      pointers.push(...found.filter((path) => unused.delete(path)));
    }
  }
  return unused;
}

/** What in a file can make something read or run another. */
function pointingPart(path: string, text: string): string {
  const kind = kindOf(path, text);
  if (basename(path) === "package.json") {
    const manifest = parse(text) ?? {};
    const scripts = Object.entries(manifest.scripts ?? {}).filter(([name]) => /install$|^prepare$|^start$/.test(name));
    const values = (value: unknown): unknown[] =>
      typeof value === "object" && value ? Object.values(value).flatMap(values) : [value];
    const entries = values(ENTRIES.map((key) => manifest[key])).filter(Boolean);
    return [...entries.map((entry) => join(String(entry)).replace(/^/, "./")), ...scripts.flat()].join("\n");
  }
  if (kind === "page" || kind === "data") return "";
  return kind === "code" || kind === "shell" ? text.replace(/^[ \t]*(?:\/\/|\* |# ).*/gm, "") : text;
}
