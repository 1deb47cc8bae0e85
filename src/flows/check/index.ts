import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import * as v from "valibot";
import { isGranted } from "../../base/approval/index.ts";
import { type Config, loadConfig } from "../../base/config/index.ts";
import type { Call } from "../../base/effects/index.ts";
import { Ledger, ledgerFile } from "../../base/ledger/index.ts";
import { describePlaces, SHARED_TEMPORARY } from "../../base/places/index.ts";
import type { Judgement } from "../../base/policy/index.ts";
import {
  BelayError,
  findProgram,
  findUp,
  pathFolders,
  realPath,
  stateFolder,
  workspaceOf,
} from "../../base/system/index.ts";
import { boardInUse } from "../../features/board/use/index.ts";
import { createGuard, type Guard, type GuardOptions } from "../../features/guard/index.ts";
import { attendedFolders, usualHosts } from "../call/index.ts";

const hint = v.optional(v.boolean());
const querySchema = v.object({
  command: v.optional(v.string()),
  tool: v.optional(v.string(), "bash"),
  input: v.optional(v.record(v.string(), v.unknown())),
  annotations: v.optional(v.object({ readOnlyHint: hint, destructiveHint: hint, openWorldHint: hint })),
  cwd: v.optional(v.string(), "."),
  session: v.nullish(v.union([v.string(), v.number()])),
  /** What the person said before this call. */
  message: v.optional(v.string()),
});

export interface Checker extends Disposable {
  /** Judges a call as a session here would. Throws if the query or the config is not valid. */
  check(query: unknown): Promise<Judgement>;
}

/** Runs and records nothing. Within a session, each allowed call is taken to have run by the time the next is asked. */
export function createChecker(defaults: { profile?: Config["profile"]; message?: string }): Checker {
  const ledger = existsSync(ledgerFile(stateFolder())) ? new Ledger(stateFolder(), { readOnly: true }) : undefined;
  const optionsByFolder = new Map<string, GuardOptions>();
  const sessions = new Map<string, { guard: Guard; finish?: () => void }>();

  async function optionsFor(workspace: string, cwd: string): Promise<GuardOptions> {
    const config = loadConfig(...new Set([workspace, cwd]));
    const folders = attendedFolders(workspace);
    const temporary = config.features.sandbox ? folders.temporary : SHARED_TEMPORARY;
    const places = describePlaces({ ...folders, temporary, readable: piPackage() });
    return {
      places,
      config: { ...config, profile: defaults.profile ?? config.profile },
      granted: (key) => ledger !== undefined && isGranted(ledger, workspace, key),
      hosts: await usualHosts(places, ledger),
      board: () => ledger && boardInUse(ledger, workspace),
    };
  }

  async function guardFor(workspace: string, cwd: string): Promise<Guard> {
    // Reading the config and finding the places take far longer than a verdict.
    const key = JSON.stringify([cwd, workspace, existsSync(`${workspace}/.git`)]);
    const options = optionsByFolder.get(key) ?? (await optionsFor(workspace, cwd));
    optionsByFolder.set(key, options);
    const guard = createGuard(options);
    if (defaults.message !== undefined) guard.heard(defaults.message);
    return guard;
  }

  return {
    async check(query) {
      const parsed = v.safeParse(querySchema, query);
      if (!parsed.success || (parsed.output.command ?? parsed.output.input) === undefined) {
        throw new BelayError(
          'Expected {"command": …} or {"tool": …, "input": {…}}, with an optional "cwd" and "session".',
        );
      }
      const { command, tool, input = { command }, annotations, message, session: name } = parsed.output;
      const call: Call = { tool, input, annotations, cwd: realPath(resolve(parsed.output.cwd)) };
      const workspace = workspaceOf(call.cwd);
      const id = name === undefined || name === null ? undefined : JSON.stringify([name, workspace]);
      const session = sessions.get(id ?? "") ?? { guard: await guardFor(workspace, call.cwd) };
      const { guard } = session;
      session.finish?.();
      if (message !== undefined) guard.heard(message);
      const judgement = await guard.judge(call);
      if (id === undefined) return judgement;
      sessions.set(id, { guard, finish: judgement.verdict === "allow" ? guard.rehearse(call, judgement) : undefined });
      return judgement;
    },
    [Symbol.dispose]: () => ledger?.close(),
  };
}

/** The folder with Pi's docs, which a session may read wherever it is. */
function piPackage(): string[] {
  const program = findProgram("pi", pathFolders());
  const folder = program && findUp(dirname(realPath(program)), "docs/extensions.md");
  return folder ? [folder] : [];
}
