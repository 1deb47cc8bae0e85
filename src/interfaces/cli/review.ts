import { type Command, Option } from "commander";
import type { Mode } from "../../features/review/index.ts";
import { repeatable } from "./options.ts";

/** Spelt out, so that other commands need not load the reviews. The type keeps it complete. */
const MODES: Record<Mode, true> = { default: true, simple: true, ste: true, plain: true, analogy: true };

const actions = () => import("./review-actions.ts");

function reporting(command: Command): Command {
  return command
    .addOption(new Option("--json", "print JSON").conflicts("sarif"))
    .option("--sarif", "print SARIF 2.1.0")
    .addOption(
      new Option("--fail-on <level>", "exit 1 if a finding is at least this grave").choices([
        "note",
        "warning",
        "error",
      ]),
    );
}

function withDiff(command: Command): Command {
  return reporting(command)
    .addOption(
      new Option("--diff [commit]", "review what has changed since this commit").preset("HEAD").conflicts("patch"),
    )
    .option("--patch <file>", "review a unified diff; - reads it from standard input");
}

export function declareReview(program: Command): void {
  const review = program.command("review").description("advice on a plan, on code or on prose");
  withDiff(review.command("plan"))
    .description("whether it exists already, whether the plan adds up, and what it will cost to keep")
    .argument("[file]", "the plan, as JSON, YAML or Markdown; - reads standard input")
    .option("--card <id>", "review a card of the board")
    .option("--goal <text>", "what the work is for")
    .addOption(repeatable("--requirement <text>", "what must be true afterwards"))
    .addOption(repeatable("--file <path>", 'a file to write, as in "src/cart.ts: totals (R1)"'))
    .addOption(repeatable("--symbol <signature>", "a function or type to write"))
    .addOption(repeatable("--test <path>", "a test to write"))
    .addOption(repeatable("--dependency <name>", "a package to add"))
    .action(async (file, options) => (await actions()).plan(file, options));
  withDiff(review.command("code"))
    .description("complexity, size, clones and mutable globals, in TypeScript, JavaScript, Python, Go and Rust")
    .argument("[path]", "a file or a folder; by default, the whole repository")
    .action(async (path, options) => (await actions()).code(path, options));
  reporting(review.command("prose"))
    .description("clarity, simplicity, brevity and a human voice")
    .argument("[path...]", "Markdown files, or folders of them; - reads standard input")
    .option("--text <text>", "review this text")
    .addOption(new Option("--mode <mode>", "a stricter profile, or guidance for a rewrite").choices(Object.keys(MODES)))
    .addOption(
      new Option("--apply", "show the replacements that need no rewrite, ask, and make them").conflicts([
        "text",
        "sarif",
      ]),
    )
    .addOption(new Option("--rewrite <file>", "apply this file's text instead").implies({ apply: true }))
    .option("--yes", "apply without asking")
    .action(async (paths, options) => (await actions()).prose(paths, options));
  reporting(program.command("scan"))
    .description("look for secrets, injected instructions and other faults in what you install; runs none of it")
    .argument("[path...]", "skills, agent files, MCP configs or packages")
    .addOption(new Option("--installed", "scan all that Pi would load here, and say what changed since the last time"))
    .action(async (paths, options) => (await actions()).scan(paths, options));
}
