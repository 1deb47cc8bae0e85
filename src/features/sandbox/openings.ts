import { existsSync, readdirSync, readlinkSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Effect, entryAt } from "../../base/effects/index.ts";
import { isEnvFile, type Places, zoneOf } from "../../base/places/index.ts";
import { isInside } from "../../base/system/index.ts";
import type { Access, Overrides } from "./access.ts";
import { setAside } from "./set-aside.ts";

/** Each needs a mount, and bubblewrap slows down with the square of their number. */
const MAX_NEIGHBOURS = 500;

/** How the sandbox widens for one command. */
export interface Openings {
  overrides: Overrides;
  /** Whether a folder had to be opened for the sake of an entry in it. Nothing may outlive such a command. */
  opensFolder: boolean;
  /** Afterwards: moves what else was made in those folders into `folder`, and gives the paths that it had. */
  sweep(folder: string): string[];
}

export function openingsFor(places: Places, approved: readonly Effect[]): Openings {
  const overrides: [string, Access][] = [];
  const [changed, removed] = [new Set<string>(), new Set<string>()];
  for (const effect of approved) {
    if (effect.kind !== "read" && effect.kind !== "write" && effect.kind !== "delete") continue;
    const zone = zoneOf(places, effect.path);
    // Leave to read an .env file is not leave to change it.
    if (zone === "workspace" && isEnvFile(effect.path))
      overrides.push([effect.path, effect.kind === "read" ? "read" : "write"]);
    if (zone === "workspace" || zone === "temporary") continue;
    if (effect.kind === "read") overrides.unshift([effect.path, "read"]);
    else (effect.kind === "delete" || !existsSync(effect.path) ? removed : changed).add(effect.path);
  }

  // Making or removing an entry changes the folder that holds it. All else in that folder stays as it was.
  const targets = [...changed, ...removed];
  const isTarget = (path: string): boolean =>
    targets.some((target) => isInside(target, path) || isInside(path, target));
  const folders = new Map([...removed].map(existingParent).map((folder) => [folder, entriesIn(folder)]));
  const neighbours = [...folders.values()]
    .flatMap((entries) =>
      entries.filter((path) => entries.length <= MAX_NEIGHBOURS || zoneOf(places, path) !== "outside"),
    )
    .filter((path) => !targets.some((target) => isInside(path, target)) && !folders.has(path));
  // No mount holds a link in its place, so one that was replaced is put back.
  const links = neighbours.flatMap((path) =>
    entryAt(path)?.isSymbolicLink() ? [[path, readlinkSync(path)] as const] : [],
  );
  return {
    overrides: [
      ...neighbours.map((path) => [path, "unchanged"] as const),
      ...overrides,
      // An entry with a mount of its own could not be removed, and one with its folder's access gets none.
      ...[...folders.keys(), ...targets].map((path) => [path, "write"] as const),
    ],
    opensFolder: folders.size > 0,
    sweep(aside) {
      const strays = [...folders].flatMap(([folder, before]) => {
        const known = new Set(before);
        return entriesIn(folder).filter((path) => !known.has(path) && !isTarget(path));
      });
      const changed = links.filter(
        ([path, target]) => !entryAt(path)?.isSymbolicLink() || readlinkSync(path) !== target,
      );
      strays.push(...changed.flatMap(([path]) => (entryAt(path) ? [path] : [])));
      for (const path of strays) setAside(path, join(aside, path));
      for (const [path, target] of changed) symlinkSync(target, path);
      return strays;
    },
  };
}

function existingParent(path: string): string {
  return existsSync(dirname(path)) ? dirname(path) : existingParent(dirname(path));
}

function entriesIn(folder: string): string[] {
  return existsSync(`${folder}/`) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}
