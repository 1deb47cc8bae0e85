import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "jsonc-parser";
import type { Found } from "./findings.ts";
import type { Read } from "./samples.ts";
import type { ShellReader } from "./shell.ts";
import { argumentsOf, parseScript, type Syntax, type Tree } from "./tree.ts";

const HARMLESS_MODULE = /^["'](?:node:)?(?:fs|os|path|url|process|chalk|picocolors|kleur|[./]+package\.json)["'];?$/;
const HARMLESS_CALL =
  /^(?:console|chalk|pc|kleur|path|os|JSON|Math)\.[\w.]+$|(?:^|\.)(?:exit|std(?:out|err)\.write|cwd|existsSync|readFileSync|join|dirname|resolve|homedir|fileURLToPath|repeat|pad(?:End|Start)|includes|startsWith|split|slice|trim|map|filter|forEach|replace|toString|toFixed|setTimeout|Promise|parseInt|Number|String)$/;
/** A function that acts can be handed to a harmless call, or be given a harmless name. */
const ACTING = new Set([...Object.keys(fs), "kill"]);
const RUNS_CODE = /^(?:eval|Function|require)$/;
/** These change nothing outside an installed package. */
const FOR_DEVELOPERS =
  /^npx (?:-y )?only-allow \w+$|^(?:\[ -d \.git \] && )?husky(?: install)?(?: \|\| echo [^;&|$`<>]*)?$|^chmod \+x(?: (?:\.\/)?\w[\w/*-]*(?:\.\w+)?)+$/;

/** Leaves out the notes on a manifest's install scripts that are seen to do nothing but print. */
export async function withoutIdleScripts(
  findings: Found[],
  manifest: string,
  read: Read,
  shell: ShellReader,
): Promise<Found[]> {
  async function isIdle(script: string): Promise<boolean> {
    const command = script.replace(/(?: 2>\/dev\/null)?(?: \|\| (?:true|exit 0))?$/, "");
    const inline = /^node -e (?:'([^']*)'|"((?:[^"$`\\]|\\.)*)")$/s.exec(command);
    if (inline) return onlyPrints(inline[1] ?? (inline[2] as string).replace(/\\(["`$\\])/g, "$1"));
    const [, file] = /^(?:node |(?:ba)?sh |(?=\.\/))([\w./-]+)$/.exec(command) ?? [];
    if (!file) return FOR_DEVELOPERS.test(command) || shell.onlyPrints(command);
    const text = await read(join(dirname(manifest), file));
    return text !== undefined && (command.startsWith("node ") ? onlyPrints(text) : shell.onlyPrints(text));
  }
  const kept: Found[] = [];
  for (const finding of findings) {
    const name = finding.rule === "install-script" && /"(\w+)"/.exec(finding.message)?.[1];
    const script = name && parse((await read(manifest)) ?? "")?.scripts?.[name];
    if (typeof script !== "string" || !(await isIdle(script))) kept.push(finding);
  }
  return kept;
}

/** Every import and call must be known to be harmless, or be to a function of the script's own. */
async function onlyPrints(script: string): Promise<boolean> {
  const tree = await parseScript("script.js", script);
  if (!tree) return false;
  const own = new Set(script.match(/(?<=\bfunction )\w+|(?<=\bconst )\w+(?= = (?:async )?\([^()]*\) =>)/g));
  return tree.nodes.every((node) => {
    if (node.role === "import" || node.role === "export")
      return HARMLESS_MODULE.test(tree.textOf(node).split(" ").at(-1) ?? "");
    if (node.role !== "call") return node.type !== "ERROR" && !isActing(tree, node);
    const callee = tree.calleeOf(node);
    return callee === "require"
      ? HARMLESS_MODULE.test(tree.textOf(argumentsOf(node)[0]))
      : own.has(callee) || HARMLESS_CALL.test(callee);
  });
}

/** Whether a name takes hold of a function that acts. One that is called on the spot is judged as a call. */
function isActing(tree: Tree, node: Syntax): boolean {
  if (!node.type.includes("identifier")) return false;
  const [name, [holder]] = [tree.textOf(node), tree.holdersOf(node)];
  if (node.type === "identifier" && holder?.type !== "import_specifier")
    return RUNS_CODE.test(name) && node.field !== "function" && tree.textOf(holder) !== "require.main";
  return ACTING.has(name) && !HARMLESS_CALL.test(name) && holder?.field !== "function";
}
