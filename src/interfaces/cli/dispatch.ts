import type { Command } from "commander";
import * as option from "./options.ts";
import { type PolicyFlags, withPolicyOptions } from "./policy-options.ts";

export interface StandingFlags extends PolicyFlags {
  expires?: number;
  json?: boolean;
  yes?: boolean;
}

/** Adds `policy` and `pulse` to `belay board`. */
export function declareDispatch(board: Command): void {
  const policy = board
    .command("policy")
    .description("show, set or revoke the standing policy, under which `belay run` starts ready cards unasked")
    .argument("[action]", "show, set or revoke (default: set if a setting is given, else show)");
  withPolicyOptions(policy)
    .option("--expires <duration>", "how long it stays in force, at most 168h (default: 24h)", option.duration)
    .option("-y, --yes", "set it without asking")
    .option("--json", "print one JSON document")
    .action(async (action: string | undefined, flags: StandingFlags) =>
      (await import("./dispatch-commands.ts")).policyCommand(action, flags),
    );

  board
    .command("pulse")
    .description("show ready cards, free capacity and each worker's liveness; it claims nothing")
    .option("--json", "print one JSON document")
    .action(async (flags: { json?: boolean }) => (await import("./dispatch-commands.ts")).pulseCommand(flags));
}
