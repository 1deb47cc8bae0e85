import * as v from "valibot";
import { type Approval, listGrants, type Person, requestApproval, revokeGrant } from "../../base/approval/index.ts";
import { parseSettings, type Rule, userConfigFile, userSchema } from "../../base/config/index.ts";
import { type Ledger, seal } from "../../base/ledger/index.ts";
import { describePlaces } from "../../base/places/index.ts";
import { type Conversion, compileRules, convertClaudePermissions } from "../../base/policy/index.ts";
import { BelayError, readText, workspaceOf } from "../../base/system/index.ts";
import { countOf, oneLine } from "../../base/text/index.ts";
import { attendedFolders } from "../call/index.ts";
import { describeRule, idOf, readConfig, rulesIn, withoutRules, withRules, writeConfig } from "./rules-file.ts";

/** Where changes to the user's rules are recorded. */
const STREAM = "rules";

interface Permissions {
  grants: { id: string; project: string; rule: string; description: string; time: number }[];
  rules: (Rule & { id: string })[];
}

export interface Change extends Partial<Permissions> {
  outcome: Approval["outcome"] | "unchanged" | "unknown";
  /** Ids that name nothing, or entries of an import that Belay has no rule for. */
  skipped?: Conversion["skipped"];
}

export function listPermissions(ledger: Ledger): Permissions {
  return {
    grants: listGrants(ledger).map(({ key: _key, ...grant }) => grant),
    rules: rulesIn(readConfig()).map(withId),
  };
}

function withId(rule: Rule): Permissions["rules"][number] {
  return { id: idOf(rule), ...rule };
}

/** Adds those of the rules that the user's config lacks. A rule that is invalid or fails its examples throws. */
export async function addRules(ledger: Ledger, person: Person, drafts: readonly unknown[]): Promise<Change> {
  const parsed = v.safeParse(userSchema, { rules: drafts });
  if (!parsed.success) throw new BelayError(`Expected ${parsed.issues[0].message}.`, "See `belay grants add --help`.");
  compileRules(describePlaces(attendedFolders(workspaceOf(process.cwd()))), parsed.output.rules);
  const before = readConfig();
  const known = new Set(rulesIn(before).map(idOf));
  const rules = parsed.output.rules.filter((rule) => !known.has(idOf(rule)) && known.add(idOf(rule)));
  if (rules.length === 0) return { outcome: "unchanged", rules: [] };
  const outcome = await rewrite(ledger, person, "Add", rules, before, withRules(before, rules));
  return { outcome, rules: outcome === "approved" ? rules.map(withId) : [] };
}

/** Adds the `permissions` of a Claude Code settings file. */
export async function importRules(ledger: Ledger, person: Person, file: string): Promise<Change> {
  const text = readText(file);
  if (text === undefined) throw new BelayError(`${file} does not exist.`, "Name a file such as .claude/settings.json.");
  const { rules, skipped } = convertClaudePermissions(parseSettings(file, text, v.unknown()));
  return { ...(await addRules(ledger, person, rules)), skipped };
}

/** Revokes grants and removes rules, all or none. Only a rule needs a yes: without it, more may be allowed. */
export async function revoke(ledger: Ledger, person: Person, ids: readonly string[]): Promise<Change> {
  const before = readConfig();
  const all = listPermissions(ledger);
  const grants = all.grants.filter(({ id }) => ids.includes(id));
  const rules = all.rules.filter(({ id }) => ids.includes(id));
  const unknown = ids.filter((id) => ![...grants, ...rules].some((each) => each.id === id));
  if (unknown.length > 0)
    return { outcome: "unknown", skipped: unknown.map((entry) => ({ entry, why: "No grant or rule has this id." })) };
  if (rules.length > 0) {
    const outcome = await rewrite(ledger, person, "Remove", rules, before, withoutRules(before, ids));
    if (outcome !== "approved") return { outcome };
  }
  for (const { id } of grants) revokeGrant(ledger, id);
  return { outcome: "approved", grants, rules };
}

async function rewrite(
  ledger: Ledger,
  person: Person,
  verb: string,
  rules: readonly Rule[],
  before: string,
  after: string,
): Promise<Approval["outcome"]> {
  // A config that cannot be read stops every session.
  rulesIn(after);
  const { outcome } = await requestApproval(ledger, STREAM, person, {
    question: {
      title: `${verb} ${countOf(rules.length, "rule")}?`,
      details: [
        `In ${oneLine(userConfigFile(), 4096)}, for all projects:`,
        ...rules.map((rule) => `  ${describeRule(rule)}`),
      ],
    },
    subject: { before, after },
    current: () => ({ before: readConfig(), after }),
  });
  if (outcome === "approved") writeConfig(after);
  seal(ledger, STREAM);
  return outcome;
}
