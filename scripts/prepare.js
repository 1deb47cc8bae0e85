// npm runs this when it packs the package, or installs it from git.
import { execFileSync } from "node:child_process";
import { existsSync, globSync, realpathSync, renameSync, unlinkSync } from "node:fs";
import { join } from "node:path";

const { npm_config_global, npm_config_global_prefix = "", _PACOTE_NO_PREPARE_: fromGit } = process.env;

// To install a git URL, npm clones it and runs `npm install` in the clone. With --global, that inner run is global
// too: it installs no dependencies, and swaps the folder that the outer run is filling for a link to the clone.
const modules = join(npm_config_global_prefix, "lib/node_modules");
const installed = join(modules, "pi-belay");
if (fromGit && npm_config_global === "true" && existsSync(installed) && realpathSync(installed) === process.cwd()) {
  unlinkSync(installed);
  const [swapped] = globSync(join(modules, ".pi-belay-*"));
  if (swapped) renameSync(swapped, installed);
}

// Neither that run nor pnpm installs what src/package.json lists. The flags undo what an outer npm passes down.
if (!existsSync("node_modules/esbuild"))
  execFileSync("npm", ["ci", "--global=false", "--dry-run=false", "--include=prod", "--omit=dev", "--ignore-scripts"]);

await import("./build.js");
