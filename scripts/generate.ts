// Writes every generated file. A test fails when one is out of date.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { commandReference } from "./generated/commands.ts";
import { ruleReference } from "./generated/rules.ts";
import { SCHEMAS } from "./generated/schemas.ts";
import { settingReference } from "./generated/settings.ts";

export const PAGES = {
  "docs/commands.md": commandReference,
  "docs/rules.md": ruleReference,
  "docs/settings.md": settingReference,
};

if (process.argv[1] === import.meta.filename) {
  process.chdir(join(import.meta.dirname, ".."));
  for (const [file, write] of Object.entries(PAGES)) writeFileSync(file, await write());
  for (const [file, schema] of Object.entries(SCHEMAS)) writeFileSync(file, `${JSON.stringify(schema, null, 2)}\n`);
  execFileSync("node_modules/.bin/biome", ["format", "--write", "schemas"]);
}
