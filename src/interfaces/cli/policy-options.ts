import { type Command, Option } from "commander";
import { BelayError } from "../../base/system/index.ts";
import type { PolicyWishes } from "../../flows/journey/index.ts";
import * as option from "./options.ts";

export interface PolicyFlags
  extends Pick<
    PolicyWishes,
    | "cast"
    | "model"
    | "thinking"
    | "concurrency"
    | "maxRisk"
    | "profile"
    | "maxTurns"
    | "repairs"
    | "replacements"
    | "maxSteps"
  > {
  in?: string;
  allowHost?: string[];
  maxCost?: number;
  maxTime?: number;
  cardCost?: number;
  cardTime?: number;
  maxSilence?: number;
}

const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];
const MAX_CONCURRENCY = { here: 32, inFleet: 1000 };

export function withPolicyOptions(command: Command): Command {
  return command
    .option("--concurrency <n>", "how many cards are worked on at once", option.count)
    .option("--max-cost <usd>", "stop the journey once this much is spent", option.dollars)
    .option("--max-time <duration>", "stop the journey after this long, such as 8h", option.duration)
    .option("--max-steps <n>", "attempt at most this many cards", option.count)
    .option("--card-cost <usd>", "stop a card once it has spent this much", option.dollars)
    .option("--card-time <duration>", "stop a card after this long", option.duration)
    .option("--max-turns <n>", "stop a card after this many model replies", option.count)
    .option("--max-silence <duration>", "replace a worker that shows no sign of life for this long", option.duration)
    .option("--repairs <n>", "how many times failing checks go back to the worker", option.repairs)
    .option("--replacements <n>", "how many times a card's stuck worker is replaced", option.repairs)
    .addOption(
      new Option("--max-risk <risk>", "the riskiest cards to run, by default medium").choices([
        "low",
        "medium",
        "high",
      ]),
    )
    .addOption(option.repeatable("--cast <role[=model]>", 'a role that may work; "default" is a card with none'))
    .option("--model <model>", "the workers' model, as Pi takes it (default: the role's, or Pi's own)")
    .addOption(new Option("--thinking <level>", "the workers' thinking level").choices(THINKING_LEVELS))
    .option("--in <placement>", "sandbox (default), tmux, herdr, microvm, microvm+loopback or host")
    .addOption(new Option("--profile <profile>", "the guard's profile").choices(["default", "strict"]))
    .addOption(option.repeatable("--allow-host <host>", "a host that commands may reach"));
}

export function wishesOf(flags: PolicyFlags & { temporal?: string }): PolicyWishes {
  const { here, inFleet } = MAX_CONCURRENCY;
  if ((flags.concurrency ?? 0) > (flags.temporal ? inFleet : here))
    throw new BelayError(`--concurrency takes at most ${here}, or ${inFleet} with --temporal.`);
  const { cast, model, thinking, concurrency, maxRisk, profile, maxTurns, repairs, replacements, maxSteps } = flags;
  return {
    ...{ cast, model, thinking, concurrency, maxRisk, profile, maxTurns, repairs, replacements, maxSteps },
    placement: flags.in,
    hosts: flags.allowHost,
    maxCostUsd: flags.maxCost,
    maxTimeMs: flags.maxTime,
    cardCostUsd: flags.cardCost,
    cardTimeMs: flags.cardTime,
    maxSilenceMs: flags.maxSilence,
  };
}
