import { type Command, Option } from "commander";
import { type PolicyFlags, withPolicyOptions } from "./policy-options.ts";
import { type VerifyFlags, withVerifyOptions } from "./run.ts";

export interface MorningFlags extends PolicyFlags, VerifyFlags {
  yes?: boolean;
  markdown?: boolean;
  list?: boolean;
  watch?: boolean;
  reviewed?: boolean;
  push?: boolean;
  remote?: string;
  note?: string;
  grant?: boolean;
  detach?: boolean;
}

const load = () => import("./decisions.ts");

export function declareMorning(program: Command): void {
  const command = (usage: string, description: string): Command =>
    program.command(usage).description(description).option("--json", "print one JSON document");
  const reviewed = (): Option =>
    new Option("--reviewed", "also take work that needs review, or whose card has changed");

  command("status", "show the workers, the journey, the board and git")
    .option("-w, --watch", "keep it up to date until no journey runs")
    .action(async (flags) => (await import("./overview.ts")).statusCommand(flags));
  command("report [journey-or-card]", "show what a journey did (default: the newest), or all about one card")
    .addOption(new Option("--markdown", "print Markdown").conflicts(["json", "list"]))
    .addOption(
      new Option("--html", "print the viewer's morning page as one file to share").conflicts([
        "json",
        "list",
        "markdown",
      ]),
    )
    .option("--list", "list this checkout's journeys")
    .action(async (name, flags) =>
      flags.html
        ? (await import("../viewer/index.ts")).htmlCommand(name)
        : (await import("./overview.ts")).reportCommand(name, flags),
    );
  command("accept [cards...]", "merge verified work and complete its cards (default: the newest journey's)")
    .addOption(reviewed())
    .option("--push", "then ask to push what was merged")
    .option("-y, --yes", "answer yes ahead")
    .action(async (cards, flags) => (await load()).acceptCommand(cards, flags));
  command("push [cards...]", "push accepted cards' merges (default: the newest journey's), or a card's verified branch")
    .option("--remote <name>", "where to push (default: the branch's own remote, or origin)")
    .addOption(reviewed())
    .option("-y, --yes", "push without asking")
    .action(async (cards, flags) => (await load()).pushCommand(cards, flags));
  withPolicyOptions(
    withVerifyOptions(
      command("retry [cards...]", "run cards again (default: those that the newest journey did not verify)"),
    ),
  )
    .option("--note <text>", "tell the worker what to do differently")
    .option("--grant", "allow, for this journey, what the last attempt was refused")
    .option("--detach", "go on after the terminal closes")
    .option("-y, --yes", "start without asking")
    .action(async (cards, flags) => (await load()).retryCommand(cards, flags));
}
