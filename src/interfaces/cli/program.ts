import { Command, CommanderError } from "commander";
import { belayVersion } from "../../base/system/index.ts";
import { declareBoard } from "./board.ts";
import { declareCheck } from "./check.ts";
import { declareDemo } from "./demo.ts";
import { declareDoctor } from "./doctor.ts";
import { declareEvidence } from "./evidence.ts";
import { declareFleet } from "./fleet.ts";
import { declareGrants } from "./grants.ts";
import { declareHistory } from "./history.ts";
import { declareMorning } from "./morning.ts";
import { declarePanes } from "./panes.ts";
import { declareReview } from "./review.ts";
import { declareRun } from "./run.ts";
import { declareUndo } from "./undo.ts";
import { declareView } from "./view.ts";
import { declareVm } from "./vm.ts";

const FAMILIES = [
  declareRun,
  declareMorning,
  declareView,
  declareBoard,
  declareCheck,
  declareGrants,
  declareUndo,
  declareHistory,
  declareEvidence,
  declareReview,
  declareVm,
  declarePanes,
  declareFleet,
  declareDoctor,
  declareDemo,
];

/** How `belay --help` lists the commands. */
const JOBS: Record<string, string[]> = {
  "Start:": ["pi", "demo", "doctor", "init"],
  "Leave it working:": ["board", "run", "status", "stop"],
  "Decide on the results:": ["report", "accept", "retry", "push", "view", "verify"],
  "Guard and undo:": ["check", "grants", "undo", "constraint"],
  "Look back:": ["search", "why", "trace", "request", "handover", "graph"],
  "Keep the evidence:": ["log", "audit", "export", "import", "gc", "key"],
  "Get advice:": ["review", "scan"],
  "Work elsewhere:": ["vm", "panes", "worker", "gddp"],
};

/** Each command's file only declares it. Its action imports the feature, so no command pays for another's code. */
export function createProgram(): Command {
  const program = new Command("belay")
    .description("Leave Pi working, and trust what you find. With no command, starts Pi under guard.")
    .version(belayVersion())
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .showHelpAfterError("Add --help for usage.")
    .exitOverride();
  program
    .command("pi [args...]")
    .description("start Pi with Belay certain to be loaded, in a clean environment; arguments pass through")
    .option("--no-sandbox", "run bash on the host for this one attended session; the guard stays on");
  for (const declare of FAMILIES) declare(program);
  program.commandsGroup("Help:").helpCommand(true);
  const order = Object.values(JOBS).flat();
  for (const command of program.commands)
    command.helpGroup(Object.keys(JOBS).find((job) => JOBS[job]?.includes(command.name())) ?? "Other:");
  (program.commands as Command[]).sort((a, b) => order.indexOf(a.name()) - order.indexOf(b.name()));
  return program;
}

export async function runProgram(args: string[]): Promise<void> {
  // A reader that has seen enough, such as `head`, is no reason to stop work or to print a stack.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  try {
    await createProgram().parseAsync(args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  }
}
