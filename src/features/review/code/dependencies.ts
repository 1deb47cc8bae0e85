import { globSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { parse as parseToml } from "smol-toml";
import { type Reach, readSource } from "../files.ts";
import type { Inventory } from "./inventory.ts";
import type { Language } from "./languages.ts";

export interface Declared {
  name: string;
  /** As the manifest gives it. */
  range: string;
  manifest: string;
  line: number;
  /** It is for building and testing, so the product cannot use it. */
  isDev?: boolean;
  family: Language["family"];
}

export interface Dependency {
  name: string;
  /** The installed version, or else the declared range. */
  version: string;
  licence: string;
  /** Where its source is, if it is installed. */
  folder?: string;
}

type Pairs = [name: string, range: string, isDev?: boolean][];
type Read = (path: string) => Promise<string>;

const at = (value: unknown, ...keys: string[]): unknown => keys.reduce((part, key) => Object(part)[key], value);
const pairs = (manifest: unknown, ...keys: string[]): Pairs =>
  Object.entries(Object(at(manifest, ...keys))).map(([name, range]) => [
    name,
    String(typeof range === "string" ? range : (at(range, "version") ?? "")),
    keys[0]?.startsWith("dev"),
  ]);
const requirements = (lines: unknown): Pairs =>
  [lines].flat().flatMap((line): Pairs => {
    const [, name, range = ""] =
      /^\s*([A-Za-z][\w.-]*)(?:\[.*\])?\s*([<>=~!][^;#]*)?(?:$|[;#@])/.exec(typeof line === "string" ? line : "") ?? [];
    return name ? [[name, range.replace(/^==/, "").trim()]] : [];
  });

const MANIFESTS: [name: RegExp, family: Language["family"], list: (text: string) => Pairs][] = [
  [
    /^package\.json$/,
    "js",
    (text) =>
      ["dependencies", "devDependencies", "optionalDependencies"].flatMap((key) => pairs(JSON.parse(text), key)),
  ],
  [
    /^requirements.*(?:dev|test|doc|lint).*\.txt$/,
    "python",
    (text) => requirements(text.split("\n")).map(([name, range]) => [name, range, true]),
  ],
  [/^requirements.*\.txt$/, "python", (text) => requirements(text.split("\n"))],
  [
    /^pyproject\.toml$/,
    "python",
    (text) =>
      [
        ...requirements(at(parseToml(text), "project", "dependencies")),
        ...pairs(parseToml(text), "tool", "poetry", "dependencies"),
      ].filter(([name]) => name !== "python"),
  ],
  [
    /^go\.mod$/,
    "go",
    (text) =>
      [...text.matchAll(/^(?:require )?[ \t]*(\S+\.\S+) (v\S+)[ \t]*$/gm)].map(([, name = "", range = ""]) => [
        name,
        range,
      ]),
  ],
  [
    /^Cargo\.toml$/,
    "rust",
    (text) =>
      [["dependencies"], ["dev-dependencies"], ["workspace", "dependencies"]].flatMap((keys) =>
        pairs(parseToml(text), ...keys),
      ),
  ],
];

const manifestFor = (path: string): (typeof MANIFESTS)[number] | undefined =>
  MANIFESTS.find(([name]) => name.test(basename(path)));

export const isManifest = (path: string): boolean => manifestFor(path) !== undefined;

/** The direct dependencies in these manifests. One that cannot be parsed is named among the skipped files. */
export async function declaredIn(inventory: Inventory, manifests: string[]): Promise<Declared[]> {
  const declared: Declared[] = [];
  for (const manifest of manifests) {
    const [, family, list] = manifestFor(manifest) ?? [];
    const text = await inventory.read(manifest);
    if (!family || !list || text === undefined) continue;
    try {
      for (const [name, range, isDev] of list(text)) {
        const offset =
          [`"${name}":`, `\n${name}`, name].map((form) => text.indexOf(form)).find((index) => index >= 0) ?? 0;
        declared.push({ name, range, isDev, manifest, family, line: text.slice(0, offset + 1).split("\n").length });
      }
    } catch {
      inventory.skipped.push({ file: manifest, reason: "it could not be parsed" });
    }
  }
  return declared;
}

/** A module's name as Python and Rust spell it. */
const importName = (name: string): string => name.toLowerCase().replace(/[-.]/g, "_");

const LICENCES: [string, RegExp][] = [
  ["Apache-2.0", /Apache License\s+Version 2/],
  ["MIT", /Permission is hereby granted, free of charge/],
  ["BSD-3-Clause", /Redistribution and use in source[\s\S]+Neither the name/],
  ["BSD-2-Clause", /Redistribution and use in source/],
  ["MPL-2.0", /Mozilla Public License,? [Vv]ersion 2/],
  ["a GNU licence", /GNU (?:\w+ )?GENERAL PUBLIC LICENSE/],
];

const find = (cwd: string, pattern: string): string[] =>
  globSync(pattern, { cwd })
    .sort()
    .map((path) => join(cwd, path));

/** Where each ecosystem installs a package, and says its version and licence. `home` is the manifest's folder. */
const INSTALLED: Record<
  Language["family"],
  (declared: Declared, home: string, read: Read) => Promise<Partial<Dependency>>
> = {
  async js({ name }, home, read) {
    const folder = join(home, "node_modules", name);
    const text = await read(join(folder, "package.json"));
    const manifest = text && JSON.parse(text);
    return text ? { folder, version: manifest.version, licence: manifest.license?.type ?? manifest.license } : {};
  },
  async python({ name }, home, read) {
    const info = find(home, "{.venv,venv}/lib/python*/site-packages/*.dist-info").find(
      (path) => importName(basename(path).split("-")[0] ?? "") === importName(name),
    );
    if (!info) return {};
    const text = await read(join(info, "METADATA"));
    const licence =
      /^License-Expression: (.+)/m.exec(text) ??
      /^Classifier: License :: .*:: (.+)/m.exec(text) ??
      /^License: (.+)/m.exec(text);
    const record = await read(join(info, "RECORD"));
    // A small package is one file.
    const module = (/^(\w+)\/__init__\.py,/m.exec(record) ?? /^(\w+\.py),/m.exec(record))?.[1] ?? importName(name);
    return { folder: join(dirname(info), module), version: /^Version: (.+)/m.exec(text)?.[1], licence: licence?.[1] };
  },
  async go({ name, range }, home, read) {
    const modules = process.env.GOMODCACHE ?? join(process.env.GOPATH ?? join(homedir(), "go"), "pkg/mod");
    const cached = join(modules, `${name.replace(/[A-Z]/g, (letter) => `!${letter.toLowerCase()}`)}@${range}`);
    const [file] = [join(home, "vendor", name), cached].flatMap((folder) => find(folder, "{LICEN[CS]E,COPYING}*"));
    const text = file ? await read(file) : "";
    return file ? { folder: dirname(file), licence: LICENCES.find(([, words]) => words.test(text))?.[0] } : {};
  },
  async rust({ name }, home, read) {
    const locked = (await read(join(home, "Cargo.lock"))).split(`name = "${name}"\n`)[1];
    const version = locked?.match(/^version = "([\w.+-]+)"/)?.[1];
    const [folder] = find(process.env.CARGO_HOME ?? join(homedir(), ".cargo"), `registry/src/*/${name}-${version}`);
    return {
      folder,
      version,
      licence: folder && /^license = "(.+)"/m.exec(await read(join(folder, "Cargo.toml")))?.[1],
    };
  },
};

/** Looks only at what is installed here: beside the manifest, or else at the root. It asks no registry. */
export async function describeDependency(reach: Reach, declared: Declared): Promise<Dependency> {
  const read: Read = (path) => readSource(reach, path, 16).then((text) => (typeof text === "string" ? text : ""));
  let found: Partial<Dependency> = {};
  const isPlain = /^@?\w[\w./-]*$/.test(declared.name) && !declared.name.includes("..");
  for (const home of new Set(isPlain ? [join(reach.cwd, dirname(declared.manifest)), reach.cwd] : [])) {
    if (!found.folder) found = await INSTALLED[declared.family](declared, home, read).catch(() => ({}));
  }
  const text = (value: unknown, otherwise: string): string =>
    typeof value === "string" && value ? value.slice(0, 80) : otherwise;
  return {
    name: declared.name,
    version: text(found.version, declared.range || "unknown"),
    licence: text(found.licence, "unknown"),
    folder: found.folder,
  };
}
