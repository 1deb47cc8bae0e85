import { existsSync, globSync, lstatSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Tree } from "../../base/git/index.ts";
import { realPath } from "../../base/system/index.ts";
import { copyTree } from "./setup-cache.ts";

export const PYTHON_MANIFESTS = [
  "pyproject.toml",
  "setup.py",
  "setup.cfg",
  "tox.ini",
  "pytest.ini",
  "requirements.txt",
];
const VENV_NAMES = [".venv", "venv", "env"];
const MAKES_VENV = /(-m ?venv|\bvirtualenv|\buv (sync|venv)|\b(poetry|pdm|pipenv) (install|sync))\b/;
const INSTALLS = /\b(pip[\d.]* install|setup\.py|maturin)\b/;

/** The files of a virtual environment that name its own folder, or that of an editable install. */
const PATH_HOLDERS = ["bin/*", "lib/*/site-packages/{*.pth,*.egg-link,*editable*.py,*.dist-info/direct_url.json}"];
const MAX_SCRIPT_BYTES = 1024 * 1024;

/** How a Python project's checkouts get its dependencies, and their own code ahead of any installed copy. */
export interface Python {
  /** The person's virtual environment, at the top of their checkout. Each checkout gets a copy. */
  venv: string | undefined;
  /** The folder that Python imports the project from. Absent where the set-up installs it. */
  sources: string | undefined;
}

export function pythonOf(root: string, { paths }: Tree, setup: string[]): Python {
  const commands = setup.join("\n");
  if (!PYTHON_MANIFESTS.some((name) => paths.has(name)) || MAKES_VENV.test(commands))
    return { venv: undefined, sources: undefined };
  const venv = VENV_NAMES.find((name) => {
    const marker = join(root, name, "pyvenv.cfg");
    return !paths.has(`${name}/pyvenv.cfg`) && isPlainFile(marker);
  });
  const isSrcLayout = !paths.has("src/__init__.py") && [...paths].some((path) => /^src\/.*\.py$/.test(path));
  return { venv, sources: INSTALLS.test(commands) ? undefined : isSrcLayout ? "src" : "." };
}

export function usesPytest({ paths }: Tree, manifests: Iterable<string>): boolean {
  const hasTests = [...paths].some((path) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(path));
  const isNamed = paths.has("pytest.ini") || [...paths].some((path) => /^(tests?\/)?conftest\.py$/.test(path));
  return hasTests && (isNamed || [...manifests].some((text) => /\bpytest\b/.test(text)));
}

/** What commands in the checkout at `folder` need in their environment. */
export function pythonVariables({ venv, sources }: Python, root: string, folder: string): Record<string, string> {
  const { PATH = "", PYTHONPATH = "" } = process.env;
  const list = (...entries: string[]): string => entries.filter(Boolean).join(delimiter);
  const inherited = PYTHONPATH.split(delimiter).map((entry) => moved(entry, root, folder));
  return {
    ...(venv && { VIRTUAL_ENV: join(folder, venv), PATH: list(join(folder, venv, "bin"), PATH) }),
    ...(sources && { PYTHONPATH: list(join(folder, sources), ...inherited) }),
  };
}

/** Copies the person's virtual environment into a checkout, where its scripts and editable installs lead to that checkout. */
export async function copyVenv({ venv }: Python, root: string, folder: string): Promise<void> {
  // What a commit has in that place stays, and may be a link to anywhere.
  if (!venv || lstatSync(join(folder, venv), { throwIfNoEntry: false })) return;
  const copy = join(folder, venv);
  await copyTree(join(root, venv), copy);
  const [from, to] = [root, folder].map((path) => Buffer.from(path).toString("latin1")) as [string, string];
  for (const file of globSync(PATH_HOLDERS, { cwd: copy }).map((name) => join(copy, name))) {
    if (!isPlainFile(file) || lstatSync(file).size > MAX_SCRIPT_BYTES) continue;
    const text = readFileSync(file, "latin1");
    if (text.includes(from) && !text.includes("\0")) writeFileSync(file, moved(text, from, to), "latin1");
  }
  rmSync(join(copy, ".gitignore"), { force: true });
  writeFileSync(join(copy, ".gitignore"), "*\n");
}

/** The text with each path in `from` moved to `to`. */
function moved(text: string, from: string, to: string): string {
  return text.split(from).reduce((before, rest) => before + (/^(\/|$|["'\r\n])/.test(rest) ? to : from) + rest);
}

/** A link on the way could be an agent's, and lead to something private. */
function isPlainFile(path: string): boolean {
  return existsSync(path) && realPath(path) === path && lstatSync(path).isFile();
}
