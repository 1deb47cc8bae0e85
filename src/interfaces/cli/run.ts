import { type Command, Option } from "commander";
import * as option from "./options.ts";

export interface VerifyFlags {
  check?: string[];
  setup?: string[];
  scope?: string[];
  maxTime?: number;
  json?: boolean;
}

export interface RunFlags extends VerifyFlags {
  task: string;
  model?: string;
  thinking?: string;
  maxTurns?: number;
  maxSilence?: number;
  maxCost?: number;
  repairs?: number;
  yes?: boolean;
}

const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];

export function declareRun(program: Command): void {
  const run = program
    .command("run")
    .description("give one task to a worker in a private clone, and get back a checked branch")
    .requiredOption("--task <text>", "what to do");
  withVerifyOptions(run)
    .option("--model <model>", "the worker's model, as Pi takes it (default: Pi's own)")
    .addOption(new Option("--thinking <level>", "the worker's thinking level").choices(THINKING_LEVELS))
    .option("--max-turns <n>", "stop after this many model replies", option.count)
    .option("--max-cost <usd>", "stop once this much is spent", option.dollars)
    .option("--max-silence <duration>", "stop a worker that shows no sign of life for this long", option.duration)
    .option("--repairs <n>", "how many times failing checks go back to the worker", option.repairs)
    .option("-y, --yes", "start without asking")
    .action(async (flags: RunFlags) => (await import("./attempt.ts")).runCommand(flags));

  withVerifyOptions(
    program.command("verify").description("verify the uncommitted work here, as for a worker's"),
  ).action(async (flags: VerifyFlags) => (await import("./attempt.ts")).verifyCommand(flags));
}

function withVerifyOptions(command: Command): Command {
  return command
    .addOption(
      option.repeatable("--check <command>", "must pass for the work to be verified (default: from the project)"),
    )
    .addOption(
      option.repeatable("--setup <command>", 'prepares a fresh checkout; "" for none (default: from the project)'),
    )
    .addOption(option.repeatable("--scope <glob>", "the files that the work may change (default: all)"))
    .option("--max-time <duration>", "stop after this long in all, such as 20m", option.duration)
    .option("--json", "print one JSON document");
}
