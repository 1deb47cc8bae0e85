import { Ledger } from "../../base/ledger/index.ts";
import { explain, workspaceOf } from "../../base/system/index.ts";
import { printable } from "../../base/text/index.ts";
import { describeFinding } from "../../flows/attempt/index.ts";
import {
  type Accepted,
  acceptCards,
  cardsToRetry,
  type Decider,
  type Pushed,
  pushCards,
} from "../../flows/morning/index.ts";
import { attendantAtTerminal } from "./attendant.ts";
import type { MorningFlags } from "./morning.ts";
import { wishesOf } from "./policy-options.ts";
import { runFromTerminal } from "./run-commands.ts";
import { paint, personAtTerminal, printJson } from "./terminal.ts";
import { watchFromTerminal } from "./watcher.ts";

export async function acceptCommand(cards: string[], flags: MorningFlags): Promise<void> {
  const { reviewed, yes, json } = flags;
  using ledger = new Ledger();
  const decider = deciderAtTerminal(yes);
  const results = await acceptCards(ledger, process.cwd(), { cards, reviewed }, decider);
  const merged = results.filter(({ outcome }) => outcome === "accepted").map(({ card }) => card);
  const before = results.find((result) => result.before)?.before;
  const lines = [
    ...results.flatMap(describeResult),
    ...(before ? [`To take that back: git reset --keep ${before.slice(0, 10)}`] : []),
  ];
  if (!json) console.log(lines.join("\n") || "No verified card of the last journey is waiting.");
  // The merges stand, and must be reported, whatever becomes of the push.
  const failed = (error: unknown) => {
    console.error(`belay: ${printable(explain(error))}`);
    return { outcome: "failed", reason: explain(error) };
  };
  const pushed = flags.push && merged.length > 0 ? await push(ledger, merged, flags, decider).catch(failed) : undefined;
  if (json) printJson({ cards: results, push: pushed });
  const isPushMissing = pushed?.outcome === "failed" || pushed?.outcome === "declined";
  process.exitCode = merged.length > 0 && merged.length === results.length && !isPushMissing ? 0 : 1;
}

function deciderAtTerminal(yes: boolean | undefined): Decider {
  return { ...watchFromTerminal(), person: personAtTerminal(yes), attendant: attendantAtTerminal() };
}

function describeResult({ card, outcome, reason, target, merged, recheck }: Accepted): string[] {
  const again = recheck ? ", and verified again there" : "";
  const result = merged ? `is in ${target} at ${merged.slice(0, 10)}${again}` : "was not merged; nothing changed";
  const details = [
    ...(reason ? reason.split("\n") : []),
    ...(recheck && recheck.verdict !== "verified" && !merged ? describeFinding(recheck) : []),
  ];
  return [
    `${paint(merged ? "green" : "red", outcome)}  ${printable(`${card} ${result}`)}`,
    ...details.map((line) => `  ${printable(line)}`),
  ];
}

async function push(
  ledger: Ledger,
  cards: string[],
  { remote, reviewed, json }: MorningFlags,
  decider: Decider,
): Promise<Pushed> {
  const print = (text: string): void => void process.stderr.write(printable(text));
  const pushed = await pushCards(ledger, process.cwd(), { cards, remote, reviewed }, decider, print);
  const refs = Object.keys(pushed.refs).join(", ");
  if (!json) console.log(printable(`${pushed.outcome}  ${refs} on ${pushed.remote}`));
  return pushed;
}

export async function pushCommand(cards: string[], flags: MorningFlags): Promise<void> {
  using ledger = new Ledger();
  const pushed = await push(ledger, cards, flags, deciderAtTerminal(flags.yes));
  if (flags.json) printJson(pushed);
  process.exitCode = pushed.outcome === "declined" ? 1 : 0;
}

export async function retryCommand(names: string[], flags: MorningFlags): Promise<void> {
  const { note, grant, detach, check: checks, setup, scope } = flags;
  using ledger = new Ledger();
  const cards = await cardsToRetry(ledger, workspaceOf(process.cwd()), names);
  await runFromTerminal(
    { cards, retry: { note, grant }, checks, setup, scope, policy: wishesOf(flags), detach },
    flags,
  );
}
