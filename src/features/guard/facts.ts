import { relative, resolve } from "node:path";
import { type Discard, type Effect, entryAt, type PathEffect } from "../../base/effects/index.ts";
import { isEnvFile, zoneOf } from "../../base/places/index.ts";
import type { Facts } from "../../base/policy/index.ts";
import { isInside } from "../../base/system/index.ts";
import { discardedFiles, foreignFiles, lostFiles, type Workspace } from "./lost-files.ts";
import { lostBranches, lostCommits, lostStashes } from "./lost-history.ts";
import { type Move, originsOf, pendingMoves } from "./moves.ts";
import { isCompiled } from "./rebuildable.ts";

/** Past this many git commands in one call, the rest are taken to lose work without a look. */
const MAX_DISCARDS = 50;

const DISCARDS: Record<Discard["what"], (workspace: Workspace, effect: Discard) => Promise<string[]>> = {
  edits: discardedFiles,
  changes: discardedFiles,
  staged: discardedFiles,
  untracked: discardedFiles,
  ignored: discardedFiles,
  stash: lostStashes,
  branch: lostBranches,
  commits: lostCommits,
  history: async () => ["the reflog and unreachable commits"],
};

/** Looks at the real state for what the effects would lose or expose. Where git cannot say, the target is at risk. */
export async function gatherFacts(
  workspace: Workspace,
  effects: Effect[],
  disposable: boolean,
  supposed: readonly Move[],
): Promise<Facts> {
  const losses = new Map<Effect, string[]>();
  const secrets = new Set<string>();
  const fresh = new Set<string>();
  const destructive = new Map<Effect, string[]>();
  let discards = 0;
  for (const [index, effect] of effects.entries()) {
    if (effect.kind === "read" && effect.how !== "name" && !fresh.has(effect.path) && isEnvFile(effect.path)) {
      if (await isSecret(workspace, effect.path, disposable)) secrets.add(effect.path);
      else fresh.add(effect.path);
    }
    if (effect.kind === "write" && isEnvFile(effect.path) && !entryAt(effect.path)) fresh.add(effect.path);
    if (disposable) continue;
    if ("path" in effect && destroys(workspace, effect)) {
      const paths = originsOf(effect.path, supposed).filter(
        (path) => effect.kind === "delete" || isUnseenFile(workspace, path),
      );
      if (paths.length > 0) destructive.set(effect, paths);
    }
    if (effect.kind !== "discard") continue;
    const lost =
      ++discards > MAX_DISCARDS ? [effect.cwd] : await discarded(workspace, effect).catch(() => [effect.cwd]);
    if (lost.length > 0) losses.set(effect, lost);
    else destructive.set(effect, movedInto(effect, [...supposed, ...pendingMoves(effects.slice(0, index))]));
  }
  const paths = [...destructive.values()].flat();
  const byPath = paths.length > 0 ? await lostFiles(workspace, paths).catch(() => undefined) : undefined;
  for (const [effect, targets] of destructive) {
    const lost = byPath ? targets.flatMap((path) => byPath.get(path) ?? []) : targets;
    if (lost.length > 0) losses.set(effect, lost);
  }
  for (const [effect, lost] of losses) {
    const left: string[] = [];
    for (const path of lost) if (!(await wasMovedClean(workspace, path))) left.push(path);
    if (left.length > 0) losses.set(effect, left);
    else losses.delete(effect);
  }
  return { losses, secrets };
}

/** Whether a file holds only the agent's edits to what HEAD has under the name that the agent moved it from. */
async function wasMovedClean({ places, memory, repository }: Workspace, path: string): Promise<boolean> {
  const origin = memory.originOf(path);
  if (!origin) return false;
  return (await repository.ask("rev-parse", `HEAD:${relative(places.workspace, origin.path)}`)) === origin.blob;
}

/** What will have been moved into the way of `git clean`, or of a discard after `git add`, by its present paths. */
function movedInto({ what, cwd, targets, after = [] }: Discard, moves: Move[]): string[] {
  const isAdded = (what === "changes" || what === "staged") && after.some(({ did }) => did.startsWith("add"));
  if (what !== "untracked" && what !== "ignored" && !isAdded) return [];
  const isHit = (path: string): boolean =>
    targets.length === 0 || targets.some((target) => /^:|[*?[]/.test(target) || isInside(path, resolve(cwd, target)));
  return moves.flatMap(({ to }) => (isHit(to) ? originsOf(to, moves) : []));
}

function isUnseenFile({ memory }: Workspace, path: string): boolean {
  return entryAt(path)?.isFile() === true && !memory.hasSeen(path);
}

function destroys({ places }: Workspace, effect: PathEffect): boolean {
  const { path } = effect;
  if (effect.kind === "read" || (effect.kind === "write" && effect.how !== "replace")) return false;
  if (zoneOf(places, path) !== "workspace" || path === places.workspace) return false;
  // Building a program over an earlier build of it loses nothing.
  if (effect.kind === "write") return !(effect.isOutput && isCompiled(path));
  // The temporary folder is thrown away with the session, so a move there does not keep a file.
  return !effect.movedTo || zoneOf(places, effect.movedTo) === "temporary";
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
  { places, memory, repository, isKnownSecret }: Workspace,
  path: string,
  disposable: boolean,
): Promise<boolean> {
  const zone = zoneOf(places, path);
  if (zone === "temporary" || entryAt(path)?.isDirectory()) return false;
  if (zone !== "workspace") return true;
  if (disposable || memory.wrote(path)) return false;
  if (isKnownSecret?.(path)) return true;
  return places.gitFolders.length === 0 || !(await repository.ask("ls-tree", "HEAD", "--", `:(literal)${path}`));
}
