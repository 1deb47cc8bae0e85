import { statfsSync } from "node:fs";
import { journeyStream } from "../../base/envelope/index.ts";
import type { CastMember, Ledger, Policy } from "../../base/ledger/index.ts";
import { BelayError, findProgram, run } from "../../base/system/index.ts";
import { countOf, isSameName, oneLine } from "../../base/text/index.ts";
import { type BaseTrial, type Checkout, exited } from "../../features/verification/index.ts";
import { type BaseTrials, newId, obstacleIn, PLAIN_ROLE, type Watcher, Workbench } from "../attempt/index.ts";
import { Worker } from "../placements/index.ts";
import { rolesOf } from "./cast.ts";
import type { Draft } from "./draft.ts";
import type { Leg } from "./itinerary.ts";
import type { Dispatcher } from "./request.ts";
import { refusalOf } from "./schedule.ts";

/** Any further ones are tried by their own attempts, before a model is paid. */
const MAX_CHECKS = 20;
const MB = 1024 * 1024;
const SPARE_BYTES = 100 * MB;
/** A card has its worker's clone and one checkout under verification, each with a package cache. */
const CHECKOUTS_PER_CARD = 2;

export interface Cleared {
  /** With the model that Pi gave each role, so that a change of its default cannot change the cast. */
  cast: CastMember[];
  /** Why cards cannot be verified, by id. */
  held: Map<string, string>;
}

/** Finds what would waste the night. It throws if no card could get anywhere. */
export async function preflight(
  ledger: Ledger,
  draft: Draft,
  policy: Policy,
  bases: BaseTrials,
  watcher: Watcher,
): Promise<Cleared> {
  const { repository, hosts } = draft.itinerary;
  const cards = draft.open.filter((card) => !refusalOf(card, policy));
  const roots = cards.filter(({ after, buildsOn }) => after.length + buildsOn.length === 0);
  if (!cards[0]) return { cast: policy.cast, held: new Map() };
  const checks = [...new Set(roots.flatMap(({ plan }) => plan.checks))].slice(0, MAX_CHECKS);
  const ground = {
    repository,
    plan: { ...cards[0].plan, checks },
    hosts: [...hosts, ...policy.hosts],
    limits: policy.limits,
  };
  const [id, stream] = [newId(), journeyStream(draft.id)];
  await using bench = await Workbench.open({ ...ground, ...watcher, placement: policy.placement, ledger, id, stream });
  await bench.ready;
  // Each attempt then ends as blocked, with a receipt that says why.
  if (bench.obstacle) return { cast: policy.cast, held: new Map() };

  const copies = CHECKOUTS_PER_CARD * Math.min(policy.concurrency, cards.length);
  const trial = bases.of(bench, (checkout) => requireSpace(bench, checkout, copies));
  const cast = logIn(bench, policy.cast, cards);
  await Promise.allSettled([trial, cast].map((part) => part.catch((error) => bench.abort(error))));
  bench.watcher.signal.throwIfAborted();
  const held = judge(await trial, cards, roots, watcher);
  watcher.onProgress({
    kind: "note",
    where: "ready",
    message: "The login, the placement, set-up and disk space are in order.",
  });
  return { cast: await cast, held };
}

/** A coordinator has no login and none of the project's tools. Its workers try those. */
export async function preflightFleet(ledger: Ledger, draft: Draft, fleet: Dispatcher, watcher: Watcher): Promise<void> {
  const { commonFolder, head } = draft.itinerary.repository;
  requireRoom([commonFolder, ledger.folder].map((folder) => [folder, SPARE_BYTES]));
  warnOfUnchecked(draft.open, watcher);
  await fleet.preflight(draft.id, head, watcher);
}

async function logIn(bench: Workbench, cast: CastMember[], cards: Leg[]): Promise<CastMember[]> {
  const settled: CastMember[] = [];
  for (const member of cast) {
    if (!cards.some(({ role }) => isSameName(role, member.role))) {
      settled.push(member);
      continue;
    }
    const { placement, watcher, store } = bench;
    await using pi = new Worker({ ...watcher, ...member, role: undefined, placement, cwd: store.folder, env: {} });
    await pi.ready();
    const own = member.model ? undefined : await modelOfRole(store.source.root, member.role, pi);
    settled.push({ ...member, model: own ?? pi.model });
  }
  return settled;
}

/** The model that a role's file names, if it names one. */
async function modelOfRole(root: string, role: string, pi: Worker): Promise<string | undefined> {
  if (role === PLAIN_ROLE) return undefined;
  const { findModel, findRole, modelName } = await import("../../features/roles/index.ts");
  const { model } = findRole(await rolesOf(root), role);
  const current = pi.available.find((each) => modelName(each) === pi.model);
  const found = model && findModel(model, pi.available, { current, byDefault: pi.model });
  if (!model || found) return found ? modelName(found) : undefined;
  throw new BelayError(
    `The role ${oneLine(role)} needs the model ${oneLine(model)}, and Pi is not logged in to it.`,
    "Run `pi` and type /login, or name another with --cast ROLE=MODEL.",
  );
}

async function requireSpace(bench: Workbench, checkout: Checkout, copies: number): Promise<void> {
  const argv = [findProgram("du") ?? "/usr/bin/du", "-sk", checkout.folder, bench.placesAt("base").cache];
  const sizes = (await run({ argv, cwd: "/", env: {} })).stdout.toString().match(/^\d+/gm) ?? [];
  const bytes = sizes.reduce((sum, size) => sum + Number(size) * 1024, 0);
  requireRoom([
    [bench.folder, SPARE_BYTES + (copies - 1) * bytes],
    [bench.store.source.commonFolder, SPARE_BYTES],
    [bench.ledger.folder, SPARE_BYTES],
  ]);
}

function requireRoom(needs: [folder: string, bytes: number][]): void {
  for (const [folder, needed] of needs) {
    const { bavail, bsize } = statfsSync(folder);
    if (bavail * bsize >= needed) continue;
    const [free, wanted] = [bavail * bsize, needed].map((amount) => Math.round(amount / MB));
    throw new BelayError(
      `The disk of ${folder} has ${free} MB free, and the journey needs about ${wanted} MB.`,
      "Free some space, or lower --concurrency.",
    );
  }
}

function warnOfUnchecked(cards: Leg[], { onProgress }: Pick<Watcher, "onProgress">): void {
  const unchecked = cards.filter(({ plan }) => plan.checks.length === 0).length;
  const message = `${countOf(unchecked, "card")} cannot be verified, for want of a check.`;
  if (unchecked > 0) onProgress({ kind: "warning", message });
}

function judge(
  { failedSetup, checks }: BaseTrial,
  cards: Leg[],
  roots: Leg[],
  { onProgress }: Watcher,
): Cleared["held"] {
  if (failedSetup) {
    const tail = failedSetup.output
      .split("\n")
      .slice(-8)
      .map((line) => `  | ${line.slice(0, 300)}`);
    throw new BelayError(
      [`Set-up fails on the base, so nothing was started: ${exited(failedSetup)}.`, ...tail].join("\n"),
      "Mend it, name another with --setup, or allow a host that it needs with --allow-host.",
    );
  }
  const warn = (message: string): void => onProgress({ kind: "warning", message });
  for (const { command } of checks.filter(({ exitCode }) => exitCode !== 0)) {
    const sharing = roots.filter(({ plan }) => plan.checks.includes(command)).length;
    if (sharing > 1)
      warn(`\`${oneLine(command)}\` already fails, and each of ${sharing} cards is verified only if it mends that.`);
  }
  warnOfUnchecked(cards, { onProgress });
  return new Map(
    roots.flatMap(({ id, plan }) => {
      const reason = obstacleIn({ checks: checks.filter(({ command }) => plan.checks.includes(command)) })?.reasons[0];
      return reason ? [[id, reason]] : [];
    }),
  );
}
