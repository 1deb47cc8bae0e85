import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { type Person, quoted, requestApproval } from "../../base/approval/index.ts";
import { PROJECT_CONFIG } from "../../base/config/index.ts";
import type { Tree } from "../../base/git/index.ts";
import { Ledger } from "../../base/ledger/index.ts";
import {
  BelayError,
  errorCode,
  isInside,
  packageRoot,
  readText,
  realPath,
  workspaceOf,
} from "../../base/system/index.ts";
import { type Plan, planVerification } from "../../features/verification/index.ts";

const STREAM = "init";
/** Pi reads only the first of its instruction files in a folder, so a new AGENTS.md would hide these or be hidden. */
const INSTRUCTIONS = ["AGENTS.override.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD"];

interface Offer {
  path: string;
  outcome: "created" | "kept" | "declined";
  /** Why nothing was offered. */
  reason?: string;
}

/** Offers the project's config and a starter AGENTS.md, one by one. It never changes a file that exists. */
export async function initProject(
  cwd: string,
  person: Person,
): Promise<{ workspace: string; checks: string[]; files: Offer[] }> {
  const workspace = workspaceOf(cwd);
  // Pi reads the AGENTS.md of every folder above the one it works in.
  if (isInside(realPath(homedir()), workspace))
    throw new BelayError(`${workspace} is not a project.`, "Run `belay init` in a project's own folder.");
  const plan = await planVerification(folderAsTree(workspace), {});
  using ledger = new Ledger();

  async function offer(path: string, text: string, rivals: string[] = []): Promise<Offer> {
    const file = join(workspace, path);
    const reason = obstacle(workspace, path, rivals);
    if (reason) return { path, outcome: "kept", reason };
    const question = { title: `Create ${path}?`, details: [`${file}:`, ...quoted(text.trimEnd())] };
    const { outcome } = await requestApproval(ledger, STREAM, person, { question, subject: { file, text } });
    if (outcome !== "approved") return { path, outcome: "declined" };
    mkdirSync(dirname(file), { recursive: true });
    try {
      writeFileSync(file, text, { flag: "wx" });
      return { path, outcome: "created" };
    } catch (error) {
      if (errorCode(error) === "EEXIST") return { path, outcome: "kept", reason: "it exists" };
      throw error;
    }
  }

  const files = [await offer(PROJECT_CONFIG, configFor(plan)), await offer("AGENTS.md", agentsFor(plan), INSTRUCTIONS)];
  return { workspace, checks: plan.checks, files };
}

function obstacle(workspace: string, path: string, rivals: string[]): string | undefined {
  const exists = (name: string): boolean => lstatSync(join(workspace, name), { throwIfNoEntry: false }) !== undefined;
  const folder = join(workspace, dirname(path));
  if (!isInside(realPath(folder), workspace)) return `${dirname(path)} leads out of the project`;
  if (exists(dirname(path)) && !statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    return `${dirname(path)} is not a folder`;
  if (exists(path)) return "it exists";
  const rival = rivals.find(exists);
  return rival && `you have ${rival}, and Pi reads only one of the two`;
}

/** A project that is being set up may have no commit yet. */
function folderAsTree(folder: string): Tree {
  const textOf = (path: string): [string, string][] => {
    const file = join(folder, path);
    return existsSync(file) && statSync(file).isFile() ? [[path, readText(file) ?? ""]] : [];
  };
  return { paths: new Set(readdirSync(folder)), read: async (paths) => new Map(paths.flatMap(textOf)) };
}

function template(name: string): string {
  return readFileSync(join(packageRoot(), "templates", name), "utf8");
}

/** An empty list would say that the project has no checks, also once it has some. */
function configFor({ setup, checks }: Plan): string {
  const commands = { ...(setup.length > 0 && { setup }), ...(checks.length > 0 && { check: checks }) };
  return `${JSON.stringify({ ...commands, ...JSON.parse(template("belay.json")) }, null, 2)}\n`;
}

function agentsFor({ checks }: Plan): string {
  const commands = checks.join("\n").replace(/^/gm, "    ");
  const section = checks.length > 0 ? `\n## Checks\n\nThese must pass before work is done:\n\n${commands}\n` : "";
  return template("starter-agents.md") + section;
}
