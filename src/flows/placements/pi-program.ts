import { join } from "node:path";
import { BelayError, findProgram, packageRoot, pathFolders } from "../../base/system/index.ts";

/** The `pi` that the person would get by typing it. */
export function findPi(): string {
  const program = findProgram("pi", pathFolders());
  if (program) return program;
  throw new BelayError("Pi was not found on PATH.", "Install it: npm install -g @earendil-works/pi-coding-agent");
}

/** With these arguments Pi either loads Belay or exits. No setting of the user or of a project overrides them. */
export function belayArguments(): string[] {
  return ["--extension", join(packageRoot(), "extension.ts")];
}
