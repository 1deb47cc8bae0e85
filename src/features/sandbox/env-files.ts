import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gitList, inWorkspace, tryGit } from "../../base/git/index.ts";
import { isEnvFile, type Places } from "../../base/places/index.ts";
import { readText, realPath } from "../../base/system/index.ts";
import type { Access } from "./mounts.ts";

/** Returns a function that gives the mounts which cover the person's untracked `.env` files, apart from `open` ones. */
export function coverEnvFiles(places: Places): (isOpen: (path: string) => boolean) => Promise<[string, Access][]> {
  const { workspace, gitFolders } = places;
  const ignored = new Map<string, boolean>();
  let found: ReturnType<typeof findEnvFiles> | undefined;

  return async (isOpen) => {
    found ??= findEnvFiles(places);
    const { tracked, untracked } = await found;
    const atTop = readdirSync(workspace).map((name) => join(workspace, name));
    const secrets = [...new Set([...untracked, ...atTop])]
      // A Python environment may be called .env too.
      .filter((path) => isEnvFile(path) && !tracked.includes(path) && existsSync(path) && !existsSync(`${path}/`))
      .filter((path) => !isOpen(path));
    for (const path of gitFolders.length > 0 ? secrets.filter((each) => !ignored.has(each)) : []) {
      const { exitCode } = await tryGit(workspace, ["check-ignore", "--quiet", "--", path], {
        env: inWorkspace(places),
      });
      ignored.set(path, exitCode === 0);
    }
    const inSight = secrets.filter((path) => ignored.get(path) === false);
    return [...secrets.map((path): [string, Access] => [path, "hidden"]), ...hideFromGit(places, inSight)];
  };
}

/** Otherwise `git add -A` would commit the empty cover, and `git stash -u` would fail halfway on it. */
function hideFromGit({ workspace, gitFolders }: Places, paths: string[]): [string, Access][] {
  const file = join(gitFolders.at(-1) ?? "", "info/exclude");
  if (paths.length === 0 || realPath(file) !== file) return [];
  if (!existsSync(file)) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, "", { flag: "wx" });
  }
  const patterns = paths.map((path) => path.slice(workspace.length).replace(/[*?[\\ ]/g, "\\$&"));
  return statSync(file).isFile() ? [[file, { content: [readText(file), ...patterns, ""].join("\n") }]] : [];
}

async function findEnvFiles({ workspace, gitFolders }: Places): Promise<{ tracked: string[]; untracked: string[] }> {
  if (gitFolders.length === 0) return { tracked: [], untracked: [] };
  const skipped = ["node_modules", ".venv", "target"].map((folder) => `--exclude=${folder}/`);
  const lines = await gitList(workspace, ["ls-files", "-zt", "--cached", "--others", ...skipped, ":(glob)**/.env*"]);
  const paths = (untracked: boolean): string[] =>
    lines.filter((line) => line.startsWith("?") === untracked).map((line) => join(workspace, line.slice(2)));
  return { tracked: paths(false), untracked: paths(true) };
}
