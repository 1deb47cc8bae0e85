import { PROJECT_CONFIG, parseProjectConfig } from "../../base/config/index.ts";
import type { Tree } from "../../base/git/index.ts";
import { parseManifest } from "./manifests.ts";
import { PYTHON_MANIFESTS, usesPytest } from "./python.ts";

/** How work is verified. It is fixed from the base before any work starts, so the work cannot change it. */
export interface Plan {
  setup: string[];
  checks: string[];
  /** Globs that every changed path must match. Empty means the whole repository. */
  scope: string[];
  /** Where the commands came from, for the person to see. */
  origins: { setup: string; checks: string };
}

export interface Wishes {
  setup?: string[];
  checks?: string[];
  scope?: string[];
}

interface Implied {
  file: string;
  setup?: string;
  check?: string;
}

/** The commands given, else those in the project's config, else those that its lockfiles and scripts imply. */
export async function planVerification(base: Tree, wishes: Wishes): Promise<Plan> {
  const texts = await base.read([PROJECT_CONFIG, "package.json", "uv.lock", ...PYTHON_MANIFESTS]);
  const config = parseProjectConfig(PROJECT_CONFIG, texts.get(PROJECT_CONFIG));
  const implied = [impliedByNode(base, texts.get("package.json")), ...impliedByOthers(base, texts)];
  const choose = (kind: "setup" | "check", given: string[] | undefined): [string[], string] => {
    if (given) return [given.filter((command) => command.trim()), `--${kind}`];
    if (config[kind]) return [config[kind], PROJECT_CONFIG];
    const sources = implied.filter((source) => source[kind]);
    return [sources.flatMap((source) => source[kind] ?? []), sources.map((source) => source.file).join(", ")];
  };
  const [setup, setupOrigin] = choose("setup", wishes.setup);
  const [checks, checksOrigin] = choose("check", wishes.checks);
  return { setup, checks, scope: wishes.scope ?? [], origins: { setup: setupOrigin, checks: checksOrigin } };
}

function impliedByNode({ paths }: Tree, text: string | undefined): Implied {
  const manifest = parseManifest("package.json", text) ?? {};
  const script = (manifest.scripts as Record<string, unknown> | undefined)?.test;
  // `npm init` writes a test script that only fails.
  const hasTests = typeof script === "string" && !script.includes("no test specified");
  const yarnFlag = paths.has(".yarnrc.yml") ? "--immutable" : "--frozen-lockfile";
  const managers = [
    { file: "pnpm-lock.yaml", name: "pnpm", setup: "pnpm install --frozen-lockfile" },
    { file: "yarn.lock", name: "yarn", setup: `yarn install ${yarnFlag}` },
    { file: "package-lock.json", name: "npm", setup: "npm ci" },
    { file: "npm-shrinkwrap.json", name: "npm", setup: "npm ci" },
  ].filter(({ file }) => text !== undefined && paths.has(file));
  const locked = managers.find(({ name }) => String(manifest.packageManager).startsWith(`${name}@`)) ?? managers[0];
  const needsInstall = ["dependencies", "devDependencies", "workspaces"].some(
    (key) => Object.keys(manifest[key] ?? {}).length > 0,
  );
  const { file, name, setup } = locked ?? {
    file: "package.json",
    name: "npm",
    setup: needsInstall ? "npm install --no-package-lock" : undefined,
  };
  return { file, setup, check: hasTests ? `${name} test` : undefined };
}

function impliedByOthers(tree: Tree, texts: Map<string, string>): Implied[] {
  const { paths } = tree;
  const manifests = paths.has("uv.lock") ? [] : PYTHON_MANIFESTS.filter((name) => paths.has(name));
  const hasPytest = usesPytest(
    tree,
    manifests.map((name) => texts.get(name) ?? ""),
  );
  const locked = paths.has("Cargo.lock") ? " --locked" : "";
  return [
    {
      file: "uv.lock",
      setup: "uv sync --frozen",
      check: /^name = "pytest"/m.test(texts.get("uv.lock") ?? "") ? "uv run --frozen pytest" : undefined,
    },
    { file: manifests[0] ?? "", check: hasPytest ? "pytest" : undefined },
    { file: "Cargo.toml", setup: `cargo fetch${locked}`, check: `cargo test${locked} --no-fail-fast` },
    { file: "go.mod", setup: "go mod download", check: "go test ./..." },
  ].filter(({ file }) => paths.has(file));
}
