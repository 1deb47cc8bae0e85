import { Argument, type Command, Option } from "commander";
import type { Person } from "../../base/approval/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { countOf, oneLine } from "../../base/text/index.ts";
import type { Change } from "../../flows/grants/index.ts";
import { repeatable } from "./options.ts";
import { paint, personAtTerminal, printJson } from "./terminal.ts";

interface Flags {
  json?: boolean;
  yes?: boolean;
}

interface RuleFlags extends Flags {
  reason?: string;
  example?: string[];
  counterexample?: string[];
}

const load = () => import("../../flows/grants/index.ts");

const NOT_DONE = {
  unchanged: "There is no new rule to add.",
  declined: "Nothing was changed.",
  unanswered: "Nothing was changed.",
  drifted: "Nothing was changed: the config was edited in the meantime. Try again.",
  unknown: "Nothing was changed. `belay grants` lists the ids.",
};

export function declareGrants(program: Command): void {
  const grants = program.command("grants").description("list, add, revoke and import permissions");
  const changing = (name: string, description: string): Command =>
    grants.command(name).description(description).option("--yes", "do not ask").option("--json", "print JSON");

  grants
    .command("list", { isDefault: true })
    .description('list your rules, and the grants that "always" in a dialog has made')
    .option("--json", "print JSON")
    .action(list);
  changing("add", "add a rule to your config")
    .addArgument(new Argument("[verdict]").choices(["allow", "ask", "deny"]).default("allow"))
    .addOption(repeatable("--command <words>", "the words that a shell command starts with"))
    .option("--matches <regex>", "a regular expression that a shell command must hold")
    .addOption(repeatable("--path <path>", "a file, folder or glob: absolute, from ~, or from the workspace"))
    .addOption(
      new Option("--access <kind>", "with --path; an allow rule covers only reading by default").choices([
        "read",
        "write",
      ]),
    )
    .addOption(repeatable("--host <host>", "a host, such as example.com or *.example.com"))
    .addOption(repeatable("--tool <name>", "the name of a tool"))
    .option("--reason <text>", "why; shown to you and to the model")
    .addOption(repeatable("--example <text>", "something that the rule must match"))
    .addOption(repeatable("--counterexample <text>", "something that it must not match"))
    .addHelpText("after", "\nExample: belay grants add deny --command 'npm publish' --reason 'CI publishes'")
    .action((verdict: string, { yes, json, reason, example, counterexample, ...target }: RuleFlags) => {
      const examples = example || counterexample ? { match: example, noMatch: counterexample } : undefined;
      const rule = { verdict, ...target, reason: reason ?? "The person's own rule", examples };
      return change({ yes, json }, "Added", async (...who) => (await load()).addRules(...who, [rule]));
    });
  changing("revoke <id...>", "revoke grants, or remove rules").action((ids: string[], flags: Flags) =>
    change(flags, "Revoked", async (...who) => (await load()).revoke(...who, ids)),
  );
  changing("import <file>", "add the permissions of a Claude Code settings file as rules").action(
    (file: string, flags: Flags) => change(flags, "Added", async (...who) => (await load()).importRules(...who, file)),
  );
}

async function openLedger(): Promise<Ledger> {
  return new (await import("../../base/ledger/index.ts")).Ledger();
}

async function list({ json }: Flags): Promise<void> {
  const { describeRule, listPermissions } = await load();
  using ledger = await openLedger();
  const { grants, rules } = listPermissions(ledger);
  if (json) return printJson({ grants, rules });
  if (grants.length + rules.length === 0) console.log("No grants and no rules.");
  for (const [project, own] of Map.groupBy(grants, (grant) => grant.project)) {
    console.log(paint("bold", `Always allowed in ${oneLine(project, 4096)}`));
    for (const { id, description } of own)
      console.log(`  ${id}  ${oneLine(description.replace(/^This would /, ""), 400)}`);
  }
  if (rules.length > 0) console.log(paint("bold", "Your rules"));
  for (const rule of rules) console.log(`  ${rule.id}  ${describeRule(rule)}`);
}

async function change(
  { yes, json }: Flags,
  done: string,
  make: (ledger: Ledger, person: Person) => Promise<Change>,
): Promise<void> {
  using ledger = await openLedger();
  const result = await make(ledger, personAtTerminal(yes));
  const { outcome, grants = [], rules = [], skipped = [] } = result;
  process.exitCode = outcome === "approved" || outcome === "unchanged" ? 0 : 1;
  if (json) return printJson({ outcome, grants, rules, skipped });
  for (const { entry, why } of skipped) console.log(`Skipped ${oneLine(entry)}: ${why}`);
  if (outcome !== "approved") return console.log(NOT_DONE[outcome]);
  if (grants.length > 0) console.log(`${done} ${countOf(grants.length, "grant")}.`);
  if (rules.length > 0) console.log(`${done} ${countOf(rules.length, "rule")}. In a running Pi, /reload takes it up.`);
}
