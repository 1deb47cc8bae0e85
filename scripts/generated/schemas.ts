// The published JSON Schemas, from the schemas that read the config.
import { toJsonSchema } from "@valibot/to-json-schema";
import { projectSchema, userSchema } from "../../src/base/config/index.ts";

const options = { typeMode: "input", errorMode: "ignore" };

export const SCHEMAS = {
  "schemas/config.schema.json": toJsonSchema(userSchema, options),
  "schemas/project.schema.json": toJsonSchema(projectSchema, options),
};
