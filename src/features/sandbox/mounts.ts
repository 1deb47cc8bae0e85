import { existsSync, mkdirSync, readdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Places, SHARED_TEMPORARY, type Zone, zoneOf } from "../../base/places/index.ts";
import { isInside, sha256, workFolder, writeDurably } from "../../base/system/index.ts";
import { publicNpmSettings } from "./registries.ts";

/** A `placeholder` is an empty folder that is there only so that it cannot be made. `content` covers a file. */
export type Access = "hidden" | "read" | "write" | "placeholder" | { content: string };

const ACCESS: Record<Zone, Access> = {
  workspace: "write",
  temporary: "write",
  outside: "read",
  private: "hidden",
  credential: "hidden",
  state: "hidden",
};

/** Where the host's services keep their sockets, which a read-only mount would leave open. */
const SOCKET_FOLDERS = ["/run", "/var/tmp", "/var/snap"];

/** bubblewrap's options for the file system, made from the policy's zones. `overrides` decide for their own paths. */
export function mountOptions(places: Places, overrides: ReadonlyMap<string, Access>, scratchHome: boolean): string[] {
  const plan = planAccess(places, overrides);
  const options = [
    "--ro-bind",
    "/",
    "/",
    "--dev",
    "/dev",
    "--proc",
    "/proc",
    "--bind",
    places.temporary,
    SHARED_TEMPORARY,
  ];
  const covers: string[] = [];
  const links: string[] = [];
  const mounted = new Map<string, Access>([
    ["/", "read"],
    [SHARED_TEMPORARY, "hidden"],
  ]);

  // Outer folders come first, so that the deepest rule for a path is the one on top.
  for (const [path, access] of [...plan].sort(([a], [b]) => a.length - b.length)) {
    let outer = path;
    while (!mounted.has(outer)) outer = dirname(outer);
    const inherited = mounted.get(outer);
    // A mount point cannot be renamed. That keeps a git folder from being swapped for one with other settings.
    const pinned = places.gitFolders.includes(path) || path === places.home;
    if ((access === inherited && !pinned) || !existsSync(path) || links.some((link) => isInside(path, link))) continue;

    const real = realpathSync.native(path);
    if (real !== path) {
      // What a link leads to has a rule of its own. The link only has to be there.
      if (inherited === "hidden" && outer !== SHARED_TEMPORARY) options.push("--symlink", real, path);
      links.push(path);
      continue;
    }
    mounted.set(path, access);
    if (typeof access === "object") options.push("--ro-bind", standIn(access.content), path);
    else if (access === "placeholder")
      // With this file in it, `git clean` and `git stash -u` leave the folder alone instead of failing on it.
      options.push("--tmpfs", path, "--ro-bind", standIn("*\n"), join(path, ".gitignore"), "--remount-ro", path);
    else if (access !== "hidden") options.push(access === "write" ? "--bind" : "--ro-bind", path, path);
    else if (!statSync(path).isDirectory()) options.push("--ro-bind", standIn(""), path);
    else {
      options.push("--tmpfs", path);
      covers.push(path);
    }
  }

  const npmSettings = publicNpmSettings();
  const npmrc = join(places.home, ".npmrc");
  if (npmSettings && covers.includes(places.home) && !mounted.has(npmrc))
    options.push("--ro-bind", standIn(npmSettings), npmrc);
  // A write to a cover would seem to work and then be lost.
  const sealed = covers.filter((folder) => !(scratchHome && folder === places.home));
  return [...options, ...sealed.flatMap((folder) => ["--remount-ro", folder])];
}

function planAccess(places: Places, overrides: ReadonlyMap<string, Access>): Map<string, Access> {
  const { home, areas } = places;
  const plan = new Map<string, Access>(SOCKET_FOLDERS.map((folder) => [folder, "hidden"]));
  // The home folder is covered and its entries are put back one by one, so a dot-entry made later stays out of sight.
  const entries = existsSync(home) && home !== "/" ? readdirSync(home).map((name) => join(home, name)) : [];
  for (const path of [...entries, ...areas.keys()]) plan.set(path, ACCESS[zoneOf(places, path)]);
  plan.set(home, "hidden");
  for (const [path, access] of overrides) plan.set(path, access);
  // The root stays read-only, and a second mount of it would cover /dev and /proc.
  plan.delete("/");
  return plan;
}

/** A file with this content, where no contained command can change it. */
function standIn(content: string): string {
  const file = join(workFolder(), "stand-ins", sha256(content));
  if (!existsSync(file)) {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeDurably(file, content);
  }
  return file;
}
