import type { Command } from "commander";
import * as option from "./options.ts";

export interface LogFlags {
  type?: string;
  limit: number;
  json?: boolean;
}

export function declareEvidence(program: Command): void {
  program
    .command("log")
    .description("show the ledger's events, oldest first")
    .argument(
      "[stream]",
      "only streams that start with this, such as attempt: or session:019a; an attempt includes its worker",
    )
    .option("--type <prefix>", "only events of this type, such as call or approval")
    .option("-n, --limit <n>", "how many of the newest events to show", option.count, 200)
    .option("--json", "print one JSON document")
    .action(async (stream: string | undefined, flags: LogFlags) =>
      (await import("./log.ts")).logCommand(stream, flags),
    );

  program
    .command("audit")
    .description("check that no event, receipt or cited session entry was changed or lost")
    .option("--json", "print one JSON document")
    .action(async (flags: { json?: boolean }) => (await import("./audit.ts")).auditCommand(flags));
}
