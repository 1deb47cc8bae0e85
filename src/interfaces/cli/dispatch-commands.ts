import { openRepository } from "../../base/git/index.ts";
import { Ledger, type Policy } from "../../base/ledger/index.ts";
import { BelayError, workspaceOf } from "../../base/system/index.ts";
import { countOf, firstOf, formatCost, formatDuration, oneLine, printable } from "../../base/text/index.ts";
import {
  describeTerms,
  headline,
  revokePolicy,
  type Stopped,
  setStandingPolicy,
  standingPolicy,
  stopJourneys,
  summarise,
  takePulse,
} from "../../flows/journey/index.ts";
import type { StandingFlags } from "./dispatch.ts";
import { wishesOf } from "./policy-options.ts";
import { recall } from "./recall.ts";
import { personAtTerminal, printJson } from "./terminal.ts";

const DEFAULT_EXPIRY_MS = 24 * 3_600_000;
const MAX_CARDS_SHOWN = 20;
const NO_POLICY = "No standing policy is in force, so `belay run` asks. Make one with `belay board policy set`.";

export async function policyCommand(action: string | undefined, { json, yes, ...flags }: StandingFlags): Promise<void> {
  const hasSettings = Object.keys(flags).length > 0;
  const verb = action ?? (hasSettings ? "set" : "show");
  if (!["show", "set", "revoke"].includes(verb) || (hasSettings && verb !== "set"))
    throw new BelayError("Usage: belay board policy [show | set [SETTINGS] | revoke]");
  const { root } = await openRepository(process.cwd());
  using ledger = new Ledger();
  if (verb === "revoke") for (const line of describeStopped(await revokePolicy(ledger, root))) console.error(line);
  if (verb === "set") {
    const made = await setStandingPolicy(
      ledger,
      root,
      wishesOf(flags),
      flags.expires ?? DEFAULT_EXPIRY_MS,
      personAtTerminal(yes),
    );
    if (!made) process.exitCode = 1;
  }
  const policy = standingPolicy(ledger, root);
  if (json) printJson({ policy: policy ?? null });
  else console.log(policy ? [...(verb === "set" ? [] : describeTerms(policy)), inForce(policy)].join("\n") : NO_POLICY);
}

export function pulseCommand({ json }: { json?: boolean }): void {
  using ledger = new Ledger();
  const pulse = takePulse(ledger, workspaceOf(process.cwd()));
  if (json) {
    printJson(pulse);
    return;
  }
  const { policy, cards, capacity, workers } = pulse;
  const describeReady = ({ id, priority, title, refused }: (typeof cards)[number]): string =>
    `${id}  ${priority}  ${oneLine(title, 70)}${refused ? `  (${oneLine(refused)})` : ""}`;
  const lines = [
    policy ? inForce(policy) : NO_POLICY,
    ...(policy ? [`Free    ${capacity.free} of ${capacity.total}`] : []),
    ...workers.map(
      ({ card, liveness, lastSeen, costUsd, doing }) =>
        `Worker  ${card}  ${liveness}, seen ${formatDuration(Date.now() - lastSeen)} ago, ${formatCost(costUsd)}  ${oneLine(doing, 60)}`,
    ),
    `Ready   ${countOf(cards.length, "card")}`,
    ...firstOf(cards, MAX_CARDS_SHOWN, describeReady, "  "),
  ];
  console.log(lines.map((line) => printable(line.trimEnd())).join("\n"));
}

export async function stopCommand(card: string | undefined, { json }: { json?: boolean }): Promise<void> {
  using ledger = new Ledger();
  const root = workspaceOf(process.cwd());
  const stopped = await stopJourneys(ledger, root, card);
  await recall(ledger, root, (message) => console.error(printable(message)));
  const isDone = card !== undefined || stopped.journeys.every(({ state }) => state !== "running");
  if (!isDone) process.exitCode = 1;
  if (json) printJson({ journeys: stopped.journeys.map(summarise), kept: stopped.kept });
  else if (card !== undefined) console.log(`${oneLine(card)} is stopped. The other cards go on.`);
  else console.log(describeStopped(stopped).join("\n") || "No journey is running here.");
}

function describeStopped({ journeys, kept }: Stopped): string[] {
  return [
    ...journeys.map((journey) =>
      journey.state === "running"
        ? `${journey.id} is still saving its work.`
        : `${journey.id}  ${headline(summarise(journey))}`,
    ),
    ...kept.map((folder) => printable(`Work that was cut off is kept in ${folder}`)),
  ];
}

function inForce({ expires }: Policy): string {
  return `Policy  in force until ${new Date(expires).toLocaleString("sv")}`;
}
