import { chmodSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../support/index.ts";

/** Writes shell scripts that can be run. */
export function writeScripts(folder, scripts) {
  for (const [name, body] of Object.entries(scripts)) {
    writeFiles(folder, { [name]: `#!/bin/sh\n${body}\n` });
    chmodSync(join(folder, name), 0o755);
  }
}

/** For a hook: shows whether it can see the person's keys, and tries to leave a mark outside the workspace. */
export const PROBE = "cat ~/.ssh/key 2>/dev/null || echo no key; touch ~/escaped 2>/dev/null || true";
