import { type Command, InvalidArgumentError, Option } from "commander";
import * as option from "./options.ts";

const JSON_FLAG = ["--json", "print one JSON document"] as const;

function natural(text: string): number {
  if (!/^\d{1,15}$/.test(text.trim())) throw new InvalidArgumentError("Expected a whole number, or 0.");
  return Number(text);
}

function scoped(command: Command): Command {
  return command
    .addOption(new Option("--project <folder>", "that project, and not this one").conflicts("all"))
    .option("--all", "every project");
}

export function declareHistory(program: Command): void {
  const asking = () => import("./history-questions.ts");
  const keeping = () => import("./history-upkeep.ts");

  scoped(program.command("search"))
    .description("find text in this project's sessions, newest first")
    .argument("<text...>", "every word must occur, as any part of a word or path; '\"double quotes\"' make a phrase")
    .option("--session <id>", "only this session; the start of its id is enough")
    .option("--role <role>", "user, assistant, toolResult, compaction and so on; or event, for the ledger's events")
    .option("--tool <name>", "only calls and results of this tool")
    .option("--since <time>", "a date, a time, or an age such as 12h or 7d")
    .option("--until <time>", "the same, for the other end")
    .addOption(
      new Option("--standing <standing>", "in the model's context, replaced by compaction, or only logged").choices([
        "current",
        "replaced",
        "logged",
      ]),
    )
    .option("-n, --limit <n>", "how many matches to show", option.count, 20)
    .option("--offset <n>", "how many to skip", natural, 0)
    .option("--rebuild", "make the index anew first")
    .option(...JSON_FLAG)
    .action(async (words, flags) => (await asking()).searchCommand(words, flags));

  program
    .command("trace")
    .description("show an entry's causes and effects, or a session's lineage")
    .argument("<cite>", "sessionId:seq:line, stream#seq, or a session's id")
    .option("--around <n>", "how many neighbours to show on each side", natural, 3)
    .option("--page <n>", "which page of a long answer", option.count, 1)
    .option(...JSON_FLAG)
    .action(async (cite, flags) => (await asking()).traceCommand(cite, flags));

  program
    .command("why")
    .description("find the call, prompt and approval behind a file or a line")
    .argument("<path[:line]>")
    .option("--at <branch>", "as this branch or commit has it, such as a worker's")
    .option("-n, --limit <n>", "how many of a file's newest changes to show", option.count, 5)
    .option(...JSON_FLAG)
    .action(async (target, flags) => (await asking()).whyCommand(target, flags));

  scoped(program.command("graph"))
    .description("print this project's graph of decisions and artefacts as JSON")
    .option("--session <id>", "only this session, and its attempt")
    .option("--full", "also every entry and event between them")
    .option("--json", "accepted, since the graph is always JSON")
    .action(async (flags) => (await asking()).graphCommand(flags));

  program
    .command("export")
    .description("write signed evidence for another host")
    .argument("[file]", "a new file; without one, standard output")
    .addOption(option.repeatable("--stream <prefix>", "only these streams; an attempt brings its workers' sessions"))
    .option(...JSON_FLAG)
    .action(async (file, flags) => (await keeping()).exportCommand(file, flags));

  program
    .command("import")
    .description("check and merge the evidence that another host exported")
    .argument("<file...>", "an export; - is standard input")
    .option("--host <name>", "refuse an export that this host did not sign")
    .option(...JSON_FLAG)
    .action(async (files, flags) => (await keeping()).importCommand(files, flags));

  program
    .command("gc")
    .description("compress what Belay stores, and purge what is old and no longer needed")
    .option("--older-than <age>", "purge what was last written before this, such as 30d or 12h", "90d")
    .option("--max-size <size>", "then purge the oldest until all fits in this, such as 500M or 2G")
    .option("--dry-run", "show what would happen, and change nothing")
    .option("--yes", "do not ask")
    .option(...JSON_FLAG)
    .action(async (flags) => (await keeping()).gcCommand(flags));
}
