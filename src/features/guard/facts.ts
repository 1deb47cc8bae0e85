import { type Discard, type Effect, entryAt, type PathEffect } from "../../base/effects/index.ts";
import { isEnvFile, zoneOf } from "../../base/places/index.ts";
import type { Facts } from "../../base/policy/index.ts";
import { discardedFiles, foreignFiles, lostFiles, type Workspace } from "./lost-files.ts";
import { lostBranches, lostCommits, lostStashes } from "./lost-history.ts";

/** Past this many git commands in one call, the rest are taken to lose work without a look. */
const MAX_DISCARDS = 50;

const DISCARDS: Record<Discard["what"], (workspace: Workspace, effect: Discard) => Promise<string[]>> = {
  edits: discardedFiles,
  changes: discardedFiles,
  untracked: discardedFiles,
  ignored: discardedFiles,
  stash: lostStashes,
  branch: lostBranches,
  commits: lostCommits,
  history: async () => ["the reflog and unreachable commits"],
};

/** Looks at the real state for what the effects would lose or expose. Where git cannot say, the target is at risk. */
export async function gatherFacts(workspace: Workspace, effects: Effect[], disposable: boolean): Promise<Facts> {
  const losses = new Map<Effect, string[]>();
  const secrets = new Set<string>();
  const fresh = new Set<string>();
  const destructive: PathEffect[] = [];
  let discards = 0;
  for (const effect of effects) {
    if (effect.kind === "read" && effect.how !== "name" && !fresh.has(effect.path) && isEnvFile(effect.path)) {
      if (await isSecret(workspace, effect.path, disposable)) secrets.add(effect.path);
      else fresh.add(effect.path);
    }
    if (effect.kind === "write" && isEnvFile(effect.path) && !entryAt(effect.path)) fresh.add(effect.path);
    if (disposable) continue;
    if ("path" in effect && destroys(workspace, effect)) destructive.push(effect);
    if (effect.kind !== "discard") continue;
    const lost =
      ++discards > MAX_DISCARDS ? [effect.cwd] : await discarded(workspace, effect).catch(() => [effect.cwd]);
    if (lost.length > 0) losses.set(effect, lost);
  }
  if (destructive.length === 0) return { losses, secrets };

  const byPath = await lostFiles(
    workspace,
    destructive.map(({ path }) => path),
  ).catch(() => undefined);
  for (const effect of destructive) {
    const lost = byPath ? (byPath.get(effect.path) ?? []) : [effect.path];
    if (lost.length > 0) losses.set(effect, lost);
  }
  return { losses, secrets };
}

function destroys({ places, memory }: Workspace, effect: PathEffect): boolean {
  const { path } = effect;
  if (effect.kind === "read" || (effect.kind === "write" && effect.how !== "replace")) return false;
  if (zoneOf(places, path) !== "workspace" || path === places.workspace) return false;
  const stats = entryAt(path);
  if (effect.kind === "write") return stats?.isFile() === true && !memory.hasSeen(path);
  // The temporary folder is thrown away with the session, so a move there does not keep a file.
  return stats !== undefined && (!effect.movedTo || zoneOf(places, effect.movedTo) === "temporary");
}

async function discarded(workspace: Workspace, effect: Discard): Promise<string[]> {
  const { places, repository } = workspace;
  if (zoneOf(places, effect.cwd) !== "workspace") return [];
  const nested = repository.nestedRoot(effect.cwd);
  if (nested) return foreignFiles(workspace, nested, 0);
  if (places.gitFolders.length === 0)
    return entryAt(`${places.workspace}/.git`) ? foreignFiles(workspace, places.workspace, 0) : [];
  const cwd = entryAt(effect.cwd) ? effect.cwd : places.workspace;
  return DISCARDS[effect.what](workspace, { ...effect, cwd });
}

/** Whether a dotenv file may hold the person's secrets. One that is committed, or that this session made, does not. */
async function isSecret(
  { places, memory, repository }: Workspace,
  path: string,
  disposable: boolean,
): Promise<boolean> {
  const zone = zoneOf(places, path);
  if (zone === "temporary" || entryAt(path)?.isDirectory()) return false;
  if (zone !== "workspace") return true;
  if (disposable || memory.made(path)) return false;
  return places.gitFolders.length === 0 || !(await repository.ask("ls-tree", "HEAD", "--", `:(literal)${path}`));
}
