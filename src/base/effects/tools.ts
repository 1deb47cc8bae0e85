import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type Places, SHARED_TEMPORARY } from "../places/index.ts";
import { expandHome, isInside, realPath } from "../system/index.ts";
import type { Call, Effect, Step } from "./effect.ts";
import { isKnown, SHOWN, Unparsed } from "./text.ts";
import { entryAt, View } from "./view.ts";

const FILE_TOOLS = new Set(["read", "write", "edit", "grep", "find", "ls"]);

/** Each call that these make is judged by itself. */
const HARMLESS_TOOLS = new Set(["codemode", "tool_search"]);

/** For Pi's file tools, the same call with the real host path that is judged. Other calls come back unchanged. */
export function resolveCall(places: Places, call: Call): Call {
  const written = writtenPath(call);
  if (written === undefined) return call;
  const view = new View(places);
  const path = resolve(
    call.cwd,
    written.startsWith("file://") ? fileURLToPath(written) : expandHome(written, places.home),
  );
  const candidates = (call.tool === "write" ? [path] : spellings(path)).map((name) => view.locate("/", name));
  let found = candidates.find(entryAt);
  // Pi leaves pasted images and long output in the host's /tmp.
  if (!found && call.tool !== "write" && call.tool !== "edit" && isInside(path, SHARED_TEMPORARY)) {
    found = spellings(path)
      .filter(entryAt)
      .map((name) => realPath(name))[0];
  }
  // Pi tries the other spellings of what it is handed, which may differ from those of what was written.
  const target = found ?? (candidates[0] as string);
  if (found || call.tool === "write") return { ...call, input: { ...call.input, path: target } };
  const other = spellings(target).find(entryAt);
  return { ...call, input: { ...call.input, path: other ? realPath(other) : target } };
}

function writtenPath({ tool, input }: Call): string | undefined {
  if (!FILE_TOOLS.has(tool)) return undefined;
  const path = input.path || (["grep", "find", "ls"].includes(tool) ? "." : undefined);
  if (typeof path !== "string" || !isKnown(path) || path.length > 4096) return undefined;
  return path.startsWith("file://") && !/^file:\/\/(localhost)?\/(?!.*%(2f|00|(?![\da-f]{2})))/i.test(path)
    ? undefined
    : path;
}

/** The names that Pi tries in turn, for files that macOS names otherwise than a model types them. */
function spellings(path: string): string[] {
  const forms = [path, path.replace(/[\u00A0\u2000-\u200A\u202F\u205F\u3000]/g, " ")].flatMap((form) => [
    form,
    form.replace(/ (AM|PM)\./gi, "\u202F$1."),
    form.normalize("NFD"),
    form.replaceAll("'", "\u2019"),
    form.normalize("NFD").replaceAll("'", "\u2019"),
  ]);
  return [...new Set(forms)];
}

/** The step of any tool but bash. */
export function toolStep(places: Places, call: Call): Step {
  const step = (nature: Step["nature"], ...effects: Effect[]): Step => ({ argv: [], launchers: [], nature, effects });
  const { tool, annotations } = call;
  if (!FILE_TOOLS.has(tool)) {
    const risk = HARMLESS_TOOLS.has(tool) ? "none" : riskOf(tool, annotations);
    return step(risk === "none" ? "reads" : "unknown", { kind: "tool", name: tool, risk });
  }
  if (writtenPath(call) === undefined) throw new Unparsed("its path is missing or not valid");
  const { input } = resolveCall(places, call);
  const path = input.path as string;
  if (tool === "write") return step("changes", { kind: "write", path, how: "replace" });
  // An edit answers with the lines around it.
  if (tool === "edit")
    return step("changes", { kind: "write", path, how: "edit" }, { kind: "read", path, how: "part" });
  if (tool === "find" || tool === "ls") return step("reads", { kind: "read", path, how: "name" });
  const lines = tool === "read" && Number(input.offset ?? 1) <= 1 ? Number(input.limit ?? SHOWN.lines) : undefined;
  return step("reads", { kind: "read", path, how: "part", lines });
}

/** By MCP's rules, a server's tool that gives no hints may be destructive and may reach the world. */
function riskOf(tool: string, hints: Call["annotations"]): Extract<Effect, { kind: "tool" }>["risk"] {
  if (hints?.readOnlyHint) return "none";
  const isMcp = tool.startsWith("mcp__");
  if (hints?.destructiveHint ?? isMcp) return "destructive";
  return (hints?.openWorldHint ?? isMcp) ? "remote" : "unknown";
}
