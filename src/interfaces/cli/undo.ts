import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { count } from "./options.ts";
import { paint, personAtTerminal, printJson } from "./terminal.ts";

/** Where undos from the command line are recorded. */
const STREAM = "undo";

interface Options {
  list?: boolean;
  limit: number;
  diff?: boolean;
  only?: string[];
  overwrite?: boolean;
  yes?: boolean;
  json?: boolean;
}

export function declareUndo(program: Command): void {
  program
    .command("undo")
    .description("put back what the agent changed; by default, in the last prompt that changed something")
    .argument("[id]", "go back to before this checkpoint")
    .addOption(new Option("--list", "list the checkpoints, newest first").conflicts(["diff", "only", "overwrite"]))
    .option("--limit <count>", "how many to list", count, 20)
    .option("--diff", "show what would change, and change nothing")
    .option("--only <path...>", "only these files and folders")
    .option("--overwrite", "also put back what someone else has changed since")
    .option("--yes", "do not ask; what someone else has changed since is left alone")
    .option("--json", "print JSON")
    .action(run);
}

async function run(id: string | undefined, options: Options): Promise<void> {
  const feature = await import("../../features/undo/index.ts");
  const workspace = feature.workspaceWithCheckpoints(process.cwd());
  const { Ledger, seal } = await import("../../base/ledger/index.ts");
  using ledger = new Ledger(undefined, { readOnly: options.list });
  const own = (await import("../../flows/undo/index.ts")).ownWorkIn(ledger, workspace);
  const print = (value: unknown, text: string): void => (options.json ? printJson(value) : console.log(text));
  if (options.list) {
    const checkpoints = feature.listCheckpoints(workspace, own, options.limit);
    return print(
      { workspace, checkpoints },
      checkpoints.map(feature.formatListed).join("\n") || feature.NO_CHECKPOINTS,
    );
  }

  const request = { workspace, own, ledger, stream: STREAM, id, only: options.only?.map((path) => resolve(path)) };
  if (options.diff) {
    const preview = await feature.previewUndo(request);
    print(preview, colour(preview.diff) || "There is nothing to undo.");
    if (preview.changes.length === 0) process.exitCode = 1;
  } else {
    const result = await feature.undo({
      ...request,
      overwrite: options.overwrite,
      person: personAtTerminal(options.yes),
    });
    seal(ledger, STREAM);
    print(result, feature.formatResult(result, "belay undo"));
    if (result.outcome !== "undone") process.exitCode = 1;
  }
}

function colour(diff: string): string {
  return diff.replace(/^[+-].*/gm, (line) => paint(line.startsWith("+") ? "green" : "red", line));
}
