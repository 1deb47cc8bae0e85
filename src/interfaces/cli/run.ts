import { type Command, Option } from "commander";
import { type FleetFlags, withFleetOptions } from "./fleet-options.ts";
import * as option from "./options.ts";
import { type PolicyFlags, withPolicyOptions } from "./policy-options.ts";

export interface VerifyFlags {
  check?: string[];
  setup?: string[];
  scope?: string[];
  maxTime?: number;
  json?: boolean;
}

export interface RunFlags extends VerifyFlags, PolicyFlags, FleetFlags {
  task?: string[];
  tasks?: string;
  attended?: boolean;
  autonomous?: boolean;
  step?: boolean;
  detach?: boolean;
  onEnd?: string;
  yes?: boolean;
  /** The journey that `--detach` hands to this process. */
  handed?: string;
}

export function declareRun(program: Command): void {
  const run = program
    .command("run")
    .description("give the board's ready cards, or plain tasks, to workers, and get back checked branches")
    .argument("[card...]", "only these cards (default: all that are ready, or the journey that was interrupted)")
    .addOption(option.repeatable("--task <text>", "a task that is on no board"))
    .option("--tasks <file>", "a file of tasks, one on each line; - for standard input");
  withPolicyOptions(withVerifyOptions(run))
    .option("--attended", "pass workers' questions to you, and replace no worker unasked")
    .option("--step", "attended, and wait for you after each card")
    .addOption(new Option("--autonomous", "never wait for you (default)").conflicts(["attended", "step"]))
    .addOption(new Option("--detach", "go on after the terminal closes").conflicts(["attended", "step"]))
    .option("--on-end <command>", "your command for when the journey ends; it runs outside the sandbox")
    .option("-y, --yes", "start without asking")
    .option("--json", "print one JSON document")
    .addOption(new Option("--handed <journey>").hideHelp())
    .action(async (cards: string[], flags: RunFlags) => (await import("./run-commands.ts")).runCommand(cards, flags));
  const temporal = new Option("--temporal <address>", "send the attempts to `belay worker` processes on other hosts");
  withFleetOptions(run, temporal.conflicts(["attended", "step"]), "a worker's").option(
    "--remote <name>",
    "the git remote that code travels through (default: origin)",
  );

  program
    .command("stop")
    .description("stop this checkout's journeys, and keep the work so far")
    .argument("[card]", "only this card; the others go on")
    .option("--json", "print one JSON document")
    .action(async (card: string | undefined, flags: { json?: boolean }) =>
      (await import("./dispatch-commands.ts")).stopCommand(card, flags),
    );

  withVerifyOptions(program.command("verify").description("verify the uncommitted work here, in a fresh checkout"))
    .option("--max-time <duration>", "stop after this long in all, such as 20m", option.duration)
    .option("--json", "print one JSON document")
    .action(async (flags: VerifyFlags) => (await import("./run-commands.ts")).verifyCommand(flags));
}

export function withVerifyOptions(command: Command): Command {
  return command
    .addOption(
      option.repeatable("--check <command>", "must pass for the work to be verified (default: from the project)"),
    )
    .addOption(
      option.repeatable("--setup <command>", 'prepares a fresh checkout; "" for none (default: from the project)'),
    )
    .addOption(option.repeatable("--scope <glob>", "the files that the work may change (default: all)"));
}
