import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { attemptStream } from "../../base/envelope/index.ts";
import { openRepository } from "../../base/git/index.ts";
import { Ledger } from "../../base/ledger/index.ts";
import { BelayError, workspaceOf } from "../../base/system/index.ts";
import { countOf, formatCost, formatDuration, listOf, oneLine, printable, shellWord } from "../../base/text/index.ts";
import {
  type Attempt,
  describeFinding,
  describeGround,
  type Finding,
  surveyGround,
  verifyWorkspace,
} from "../../flows/attempt/index.ts";
import { refreshView } from "../../flows/board/index.ts";
import {
  type Desk,
  describeOutcome,
  headline,
  type JourneyRecord,
  type JourneyRequest,
  readTaskList,
  runDetached,
  startJourney,
  summarise,
} from "../../flows/journey/index.ts";
import { attendantAtTerminal } from "./attendant.ts";
import { serverOf } from "./fleet-options.ts";
import { wishesOf } from "./policy-options.ts";
import { recall } from "./recall.ts";
import type { RunFlags, VerifyFlags } from "./run.ts";
import { paint, personAtTerminal, printJson } from "./terminal.ts";
import { watchFromTerminal } from "./watcher.ts";

const COLOURS = { verified: "green", "needs-review": "yellow", failed: "red", blocked: "red" } as const;

export async function runCommand(cards: string[], flags: RunFlags): Promise<void> {
  if (flags.handed) return runHanded(flags.handed);
  const { task = [], tasks: file, check: checks, setup, scope, attended, autonomous, step, detach, onEnd } = flags;
  const tasks = [...task, ...(file === undefined ? [] : await readTasks(file))];
  const mode = attended ? "attended" : autonomous || detach ? "autonomous" : undefined;
  const pace = mode === "autonomous" ? false : step;
  await runFromTerminal(
    {
      cards,
      tasks,
      checks,
      setup,
      scope,
      policy: wishesOf(flags),
      fleet: await fleetOf(flags),
      mode,
      step: pace,
      detach,
      onEnd,
    },
    flags,
  );
}

async function fleetOf(flags: RunFlags): Promise<JourneyRequest["fleet"]> {
  const { temporal, remote = "origin", trust: workers = [] } = flags;
  if (!temporal && (flags.trust || flags.remote || flags.queue || flags.namespace))
    throw new BelayError("--trust, --remote, --queue and --namespace need --temporal.");
  if (!temporal) return undefined;
  const { remoteAddress } = await import("../../flows/fleet/index.ts");
  const { root } = await openRepository(process.cwd());
  return { server: serverOf(temporal, flags), remote, url: await remoteAddress(root, remote), workers };
}

export async function runFromTerminal(
  request: JourneyRequest,
  { yes, json }: Pick<RunFlags, "yes" | "json">,
): Promise<void> {
  using ledger = new Ledger();
  const departure = await startJourney(ledger, process.cwd(), request, deskAtTerminal(ledger, yes));
  if (departure.kind === "declined" || departure.kind === "empty") {
    const isEmpty = departure.kind === "empty";
    if (isEmpty) for (const note of departure.notes) console.error(oneLine(note, 300));
    process.exitCode = isEmpty ? 0 : 1;
    if (json) printJson({ attempts: [] });
    else console.log(isEmpty ? "No card is ready." : "Nothing was started.");
  } else if (departure.kind === "ended") printJourney(departure.journey, json);
  else if (json) printJson({ ...summarise(departure.journey), log: departure.log });
  else {
    console.log(`The journey ${departure.journey.id} is under way, and goes on after this terminal closes.`);
    console.log(printable(`Log       ${departure.log}\nNext      belay status, belay report or belay stop`));
  }
}

async function runHanded(journey: string): Promise<void> {
  await buffer(process.stdin);
  using ledger = new Ledger();
  printJourney(await runDetached(ledger, journey, deskAtTerminal(ledger, false)), false);
}

async function readTasks(file: string): Promise<string[]> {
  const stream = file === "-" ? process.stdin : createReadStream(file);
  return readTaskList(file === "-" ? "The input" : file, stream);
}

function deskAtTerminal(ledger: Ledger, yes: boolean | undefined): Desk {
  const watcher = watchFromTerminal();
  return {
    ...watcher,
    connect: async (root, fleet) =>
      (await import("../../flows/fleet/index.ts")).Coordinator.connect(ledger, root, fleet, watcher),
    recall: (root) => recall(ledger, root, (message) => watcher.onProgress({ kind: "note", where: "fleet", message })),
    person: personAtTerminal(yes),
    attendant: attendantAtTerminal(),
    isInPi: false,
    show: (lines) => console.error(lines.map(printable).join("\n")),
    showBoard: (board) => refreshView(ledger, workspaceOf(process.cwd()), board),
  };
}

function printJourney(journey: JourneyRecord, json: boolean | undefined): void {
  const summary = summarise(journey);
  const isVerified = journey.cards.every(({ state }) => state === "verified");
  const only = journey.cards.length === 1 && journey.cards[0]?.attempts.at(-1)?.result;
  process.exitCode = isVerified ? 0 : 1;
  if (json) printJson(summary);
  else if (only) printFinding(only, only.branch ?? "no branch", describeAttempt(only));
  else {
    const line = (each: (typeof summary.attempts)[number]): string =>
      `${paint(["bold", COLOURS[each.verdict]], each.verdict.padEnd(12))}  ${describeOutcome(each)}`;
    console.log(["", ...summary.attempts.map(line), "", headline(summary), "Next      belay report"].join("\n"));
  }
}

export async function verifyCommand({ check, setup, scope, maxTime, json }: VerifyFlags): Promise<void> {
  const ground = await surveyGround(process.cwd(), { checks: check, setup, scope, maxTimeMs: maxTime });
  console.error(describeGround(ground).map(printable).join("\n"));
  using ledger = new Ledger();
  const result = await verifyWorkspace(ledger, ground, watchFromTerminal());
  process.exitCode = result.verdict === "verified" ? 0 : 1;
  if (json) printJson(result);
  else printFinding(result, "uncommitted work", [`Receipt   ${result.receipt}`]);
}

function printFinding(finding: Finding, subject: string, more: string[]): void {
  const heading = `${paint(["bold", COLOURS[finding.verdict]], finding.verdict)}  ${printable(subject)}`;
  console.log(["", heading, ...[...describeFinding(finding), ...more].map(printable)].join("\n"));
}

function describeAttempt(attempt: Attempt): string[] {
  const { report, refusals, costUsd, turns, ms, receipt, kept } = attempt;
  return [
    ...(kept
      ? [`Kept      ${kept.folder}`, `          It holds work that is on no branch: ${listOf(kept.holds)}`]
      : []),
    ...(refusals.length > 0 ? [`Refused   ${countOf(refusals.length, "call")}`] : []),
    ...(report ? [`Report    "${oneLine(report, 300)}" (the worker's own words)`] : []),
    `Cost      ${formatCost(costUsd)}, ${countOf(turns, "turn")}, ${formatDuration(ms)}`,
    `Receipt   ${receipt}`,
    `Next      ${nextCommand(attempt)}`,
  ];
}

function nextCommand({ verdict, branch, base, attempt, card }: Attempt): string {
  if (!branch) return `belay log ${attemptStream(attempt)}`;
  return verdict === "verified"
    ? `belay accept ${shellWord(card)}`
    : `git diff ${base.slice(0, 10)} ${shellWord(branch)}`;
}
