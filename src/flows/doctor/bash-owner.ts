import { globSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { readText } from "../../base/system/index.ts";
import type { Finding, Live } from "./check.ts";
import type { Installed } from "./packages.ts";

const MAX_BYTES = 4 * 2 ** 20;
const FIX = "Remove that extension, or switch it off with `pi config`.";

/** A session knows who has bash. The command line runs no extension, so there their source is searched for signs. */
export function checkBash(live: Live | undefined, packages: Installed["packages"]): Finding[] {
  const name = "bash";
  if (live?.bashOwner)
    return [
      { name, status: "fail", message: `${live.bashOwner} has taken over bash, so Belay cannot contain it.`, fix: FIX },
    ];
  if (live) return [{ name, status: "ok", message: "No other extension has taken over bash." }];
  // pi-subagents has such code, for those of its children that ask for it.
  return packages
    .filter(({ path }) => basename(path) !== "pi-subagents")
    .flatMap(({ path }) => sourcesIn(path).find(registersBash) ?? [])
    .map((file) => ({
      name,
      status: "warn",
      message: `${file} seems to take over bash, which Belay would then refuse. /belay in Pi can tell for certain.`,
      fix: FIX,
    }));
}

function sourcesIn(path: string): string[] {
  if (!statSync(path).isDirectory()) return /\.[cm]?[jt]s$/.test(path) ? [path] : [];
  const exclude = ["**/{node_modules,examples,test,tests}"];
  return globSync("**/*.{ts,js,mjs,cjs}", { cwd: path, exclude }).map((file) => join(path, file));
}

function registersBash(file: string): boolean {
  const stats = statSync(file, { throwIfNoEntry: false });
  const text = stats?.isFile() && stats.size < MAX_BYTES ? (readText(file) ?? "") : "";
  return text.includes("registerTool") && /\bname:\s*["']bash["']|createBashTool/.test(text);
}
