import { basename, dirname, join } from "node:path";
import { forEachChild, parse, type SyntaxNode } from "unbash";
import type { Tree } from "../../base/git/index.ts";
import { parseManifest } from "./manifests.ts";

const INTERPRETER = /^(node|tsx|ts-node|bun|deno|(ba|z|da)?sh|source|\.|python[\d.]*|ruby|perl|php|bats)$/;
const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun|run-[sp]|npm-run-all)$/;
/** Options whose value is a file that the runner loads. */
const LOADING_OPTION = /^(-[rcfp]|--(require|import|loader|config|file|project|setup.*|.*reporter|env-file))$/;
/** Programs that only start the one named after them, and the words that they take first. */
const WRAPPER =
  /^(timeout|env|cross-env|nice|time|exec|command|nohup|xvfb-run|npx|nyc|c8|uv|poetry|run|-.*|\d+\w?|\w+=.*)$/;
const RUNNER_CONFIG = /(^|\/)(\.mocharc\.\w+|(jest|vitest|vite|ava|playwright)\.config\.\w+|package\.json)$/;
/** In a runner's settings, a key that names files to load, with its value: a text or a list. */
const LOADING_KEY =
  /\b(?:require|file|setupFiles\w*|global(?:Setup|Teardown)|reporters?|testEnvironment|runner)["']?\s*:\s*(\[[^\]]{0,2000}\]|(?:\s*- .*)+|.*)/g;
/** What a name can stand for. */
const ENDINGS = ["", ".js", ".cjs", ".mjs", ".ts", "/index.js", ".py", "/__main__.py"];
const MAX_DEPTH = 8;

/** The files that these commands execute or load by name, also through package scripts, shell scripts and makefiles. */
export async function findLaunchers(tree: Tree, commands: readonly string[]): Promise<Set<string>> {
  const configs = [...(await tree.read([...tree.paths].filter((path) => RUNNER_CONFIG.test(path))))];
  const scripts = configs
    .filter(([path]) => basename(path) === "package.json")
    .flatMap(([path, text]) =>
      Object.entries(parseManifest(path, text)?.scripts ?? {}).map(([name, script]) => ({
        name,
        script: String(script),
        folder: dirname(path),
      })),
    );
  const launchers = new Set(configs.flatMap(([path, text]) => filesLoadedBy(path, text)));
  const visited = new Set<string>();

  async function visit(script: string, start: string, depth: number): Promise<void> {
    if (depth > MAX_DEPTH || visited.has(`${start}\0${script}`)) return;
    visited.add(`${start}\0${script}`);
    let folder = start;
    for (const words of commandsIn(script)) {
      if (words[0] === "cd" && words[1]) folder = join(folder, words[1]);
      if (words.some((word) => PACKAGE_MANAGER.test(word))) {
        const named = scripts.filter(({ name }) =>
          words.some((word) => [word, `pre${word}`, `post${word}`].includes(name)),
        );
        for (const each of named) await visit(each.script, each.folder, depth + 1);
      }
      const paths = [...executedWords(words), ...(words.includes("make") ? ["Makefile"] : [])].flatMap((word) =>
        spellings(folder, word),
      );
      for (const path of paths) launchers.add(path);
      for (const [path, text] of await tree.read(paths)) {
        if (basename(path) === "Makefile")
          await visit((text.match(/(?<=^\t[@-]?)[^@-].*/gm) ?? []).join("\n"), folder, depth + 1);
        else if (/\.(ba)?sh$/.test(path) || /^#!.*\b(ba)?sh\b/.test(text)) await visit(text, folder, depth + 1);
      }
    }
  }

  for (const command of commands) await visit(command, ".", 0);
  return launchers;
}

/** The words of a command that name code to run. Those that name what is examined, as in `eslint src/a.js`, do not. */
function executedWords(words: string[]): string[] {
  const parts = words.flatMap((word) => word.match(/^(--[\w-]+)=(.*)$/)?.slice(1) ?? word);
  const interpreter = parts.findIndex((word) => INTERPRETER.test(basename(word)));
  const isLoaded = (index: number): boolean =>
    LOADING_OPTION.test(parts[index - 1] ?? "") && !/^(test|\[|grep)$/.test(parts[0] ?? "");
  const operands = parts.filter(
    (word, index) => interpreter !== -1 && index > interpreter && !word.startsWith("-") && !isLoaded(index),
  );
  const programs = parts.includes("--check") ? [] : parts.includes("--test") ? operands : operands.slice(0, 1);
  const first = parts.findIndex((word) => !WRAPPER.test(word));
  const modules = parts[interpreter + 1] === "-m" ? programs.map((name) => name.replaceAll(".", "/")) : programs;
  return [...parts.filter((word, index) => (index === first && word.includes("/")) || isLoaded(index)), ...modules];
}

function filesLoadedBy(path: string, text: string): string[] {
  // In package.json, `require` is also how a package exports its own source.
  const { mocha, jest, ava } = parseManifest(path, text) ?? {};
  const settings = basename(path) === "package.json" ? JSON.stringify([mocha, jest, ava], null, 1) : text;
  const names = [...settings.matchAll(LOADING_KEY)].flatMap(
    ([, value = ""]) => value.replaceAll("<rootDir>", ".").match(/[\w@./-]+/g) ?? [],
  );
  return names.flatMap((name) => spellings(dirname(path), name));
}

function spellings(folder: string, name: string): string[] {
  return ENDINGS.map((ending) => join(folder, name + ending));
}

function commandsIn(script: string): string[][] {
  const commands: string[][] = [];
  const visit = (node: SyntaxNode): void => {
    if (node.type === "Command" && node.name) {
      commands.push([node.name, ...node.args].map((word) => (word.type === "Word" ? word.value : word.text)));
    }
    forEachChild(node, visit);
  };
  visit(parse(script));
  return commands;
}
