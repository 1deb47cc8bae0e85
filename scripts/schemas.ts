// Writes the published JSON Schemas from the schemas that read the config.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { toJsonSchema } from "@valibot/to-json-schema";
import { projectSchema, userSchema } from "../src/base/config/index.ts";

const options = { typeMode: "input", errorMode: "ignore" };

export const SCHEMAS = {
  "schemas/config.schema.json": toJsonSchema(userSchema, options),
  "schemas/project.schema.json": toJsonSchema(projectSchema, options),
};

if (process.argv[1] === import.meta.filename) {
  for (const [file, schema] of Object.entries(SCHEMAS)) {
    writeFileSync(join(import.meta.dirname, "..", file), `${JSON.stringify(schema, null, 2)}\n`);
  }
}
