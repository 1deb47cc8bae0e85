import { existsSync, globSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as v from "valibot";
import { type Config, loadConfig, PROJECT_CONFIG, userConfigFile, userSchema } from "../../base/config/index.ts";
import { describePlaces } from "../../base/places/index.ts";
import { personsEnvironment } from "../../base/system/index.ts";
import { countOf, formatDuration, listOf } from "../../base/text/index.ts";
import { createGuard } from "../../features/guard/index.ts";
import { attendedFolders } from "../call/index.ts";
import { describeRule } from "../grants/index.ts";
import { unneededSecrets } from "../launch/index.ts";
import { attempt, type Finding, type Live } from "./check.ts";

const PROTECTIONS = {
  guard: "The guard is switched off: no call in your sessions is judged.",
  sandbox: "The sandbox is switched off: bash in your sessions has all your rights.",
  undo: "Undo is switched off: no checkpoint is taken.",
};

/** Package managers that the sandbox cannot ask where they download from, and the files that show their use. */
const UNASKED = {
  Cargo: "Cargo.toml",
  Bundler: "Gemfile",
  Maven: "pom.xml",
  Gradle: "build.gradle*",
  Composer: "composer.json",
  NuGet: "*.{sln,csproj}",
  Deno: "deno.json*",
};

export async function checkConfig(workspace: string, cwd: string, live: Live | undefined): Promise<Finding[]> {
  const settings = await attempt("config", "Mend the file, then try again.", () => {
    const projects = [...new Set([workspace, cwd])];
    const config = loadConfig(...projects);
    // Only a guard tries the rules on their examples.
    createGuard({ places: describePlaces(attendedFolders(workspace)), config });
    const files = [userConfigFile(), ...projects.map((folder) => join(folder, PROJECT_CONFIG))].filter(existsSync);
    const message =
      files.length > 0 ? `Valid: ${[...new Set(files)].join(", ")}` : "No config file: the defaults apply.";
    const isStale = live?.config && !isDeepStrictEqual(live.config, config);
    return [{ name: "config", status: "ok", message }, ...driftOf(config), ...(isStale ? [STALE] : [])];
  });
  const variables = await attempt("variables", "Make that file readable.", () => withheld(cwd, live));
  return [...settings, ...(live?.uncontained ? [UNCONTAINED] : []), ...variables, ...downloads(workspace)];
}

const STALE: Finding = {
  name: "session-config",
  status: "warn",
  message: "The config has changed since this session read it.",
  fix: "Type /reload.",
};

const UNCONTAINED: Finding = {
  name: "session-sandbox",
  status: "warn",
  message: "This session runs without the sandbox: bash has all your rights.",
  fix: "Start Pi again without --no-sandbox.",
};

/** Every setting that differs from its default. Only what takes a protection away is a warning. */
export function driftOf({ rules, $schema: _schema, ...settings }: Config): Finding[] {
  const off = (Object.keys(PROTECTIONS) as (keyof typeof PROTECTIONS)[]).filter((name) => !settings.features[name]);
  const findings = off.map((feature): Finding => {
    const name = `features.${feature}`;
    return { name, status: "warn", message: PROTECTIONS[feature], fix: `Remove "${name}" from ${userConfigFile()}.` };
  });
  const defaults = new Map(leavesOf(v.parse(userSchema, {})));
  const changed = leavesOf(settings)
    .filter(
      ([key, value]) => !isDeepStrictEqual(value, defaults.get(key)) && !findings.some(({ name }) => name === key),
    )
    .map(
      ([key, value]) =>
        `${key}: ${/(Time|Silence|After)$/.test(key) ? formatDuration(Number(value)) : JSON.stringify(value)}`,
    );
  if (changed.length > 0)
    findings.push({ name: "drift", status: "note", message: "Changed from the defaults:", details: changed });
  if (rules.length > 0) {
    const loose = rules.filter(({ verdict }) => verdict === "allow");
    const message = `${countOf(rules.length, "rule")} of your own, ${loose.length} of them loosening the policy${loose.length > 0 ? ":" : "."}`;
    findings.push({ name: "rules", status: "note", message, details: loose.map(describeRule) });
  }
  return findings;
}

function leavesOf(section: object, prefix = ""): [key: string, value: unknown][] {
  return Object.entries(section).flatMap(([key, value]): [string, unknown][] =>
    value?.constructor === Object ? leavesOf(value, `${prefix}${key}.`) : [[prefix + key, value]],
  );
}

async function withheld(cwd: string, live: Live | undefined): Promise<Finding[]> {
  const isLaunched = process.env.BELAY_LAUNCHED === String(process.pid);
  const names = isLaunched
    ? Object.keys(personsEnvironment()).filter((name) => !(name in process.env))
    : await unneededSecrets([], cwd);
  if (names.length === 0) return [];
  const [name, details, count] = ["variables", names.toSorted(), countOf(names.length, "secret variable")];
  if (live && !isLaunched) {
    const message = `This Pi and its extensions have ${count} that Pi does not need:`;
    return [{ name, status: "note", message, details, fix: "Start Pi with `belay`, which withholds them." }];
  }
  const fix = 'If an extension needs one, name it under "environment.keep" in your config.';
  return [{ name, status: "note", message: `\`belay pi\` withholds ${count} from Pi:`, details, fix }];
}

function downloads(cwd: string): Finding[] {
  const tools = Object.entries(UNASKED).flatMap(([tool, files]) => (globSync(files, { cwd }).length > 0 ? tool : []));
  if (tools.length === 0) return [];
  const message = `Belay does not know the default download hosts of ${listOf(tools)}.`;
  const fix = 'A session asks once for each. For workers, add them to "network.allow".';
  return [{ name: "downloads", status: "note", message, fix }];
}
