import { readText } from "../../base/system/index.ts";

/** Some tool's settings. A file that cannot be read is for that tool to report, and no reason to refuse other commands. */
export function readSettings(file: string): string {
  try {
    return readText(file) ?? "";
  } catch {
    return "";
  }
}
