import { access, constants } from "node:fs/promises";
import { delimiter } from "node:path";
import type { BashOperations, ToolsOptions } from "@earendil-works/pi-coding-agent";
import { explain, trustedFolders } from "../../base/system/index.ts";
import { mkdirPinned, openPinned, readPinned, writePinned } from "../../features/sandbox/index.ts";
import type { Permit, Session } from "../../flows/call/index.ts";
import type { Host } from "./host.ts";

const MAX_TIMER_MS = 2 ** 31 - 1;

/** What Pi's tools use to touch the machine under a permit. What is left out is Pi's own. */
export function operationsFor(
  host: Host,
  session: Session,
  permit: Permit,
  shellPath: string | undefined,
): ToolsOptions {
  // The person approved a program by its name, which must not lead to one that the agent planted.
  if (permit.outside) {
    const PATH = trustedFolders(session.workspace).join(delimiter);
    // Nor does the shell prefix leave the sandbox: it may load a file from the workspace.
    return { bash: { commandPrefix: undefined, spawnHook: (spawn) => ({ ...spawn, env: { ...spawn.env, PATH } }) } };
  }
  if (!permit.errand && !session.uses("sandbox")) return {};
  const files = { readFile: readPinned, writeFile: writePinned, mkdir: mkdirPinned };
  return {
    bash: { operations: { exec: containedExec(host, session, permit, shellPath) } },
    write: { operations: files },
    edit: { operations: { ...files, access: (path) => access(path, constants.R_OK | constants.W_OK) } },
    read: {
      operations: {
        ...files,
        access: (path) => access(path, constants.R_OK),
        detectImageMimeType: host.detectSupportedImageMimeTypeFromFile,
        async *createReadStream(path, options) {
          yield* (await openPinned(path)).createReadStream(options);
        },
      },
    },
  };
}

function containedExec(
  host: Host,
  session: Session,
  { approved, errand }: Permit,
  shellPath: string | undefined,
): BashOperations["exec"] {
  return async (command, cwd, { onData, signal, timeout, env = process.env }) => {
    if (timeout !== undefined && !(timeout > 0))
      throw new Error("Invalid timeout: must be a positive number of seconds");
    const { shell, args } = host.getShellConfig(shellPath);
    const deadline =
      timeout === undefined ? undefined : AbortSignal.timeout(Math.min(Math.ceil(timeout * 1000), MAX_TIMER_MS));
    const stop = AbortSignal.any([signal, deadline].filter((each) => each !== undefined));
    const contained = {
      argv: [shell, ...args, command],
      cwd,
      env,
      signal: stop,
      onOutput: (chunk: Buffer) => onData(chunk),
    };
    const running = errand ? runErrand(errand, onData, stop) : (await session.shell()).run(contained, approved);
    const outcome = await running.catch((error) => (stop.aborted ? undefined : Promise.reject(error)));
    // Pi knows these two errors by their text.
    if (!outcome || stop.aborted) throw new Error(signal?.aborted ? "aborted" : `timeout:${timeout}`);
    if (outcome.blocked) onData(Buffer.from(`\n${outcome.blocked}\n`));
    return outcome;
  };
}

/** To the model, an errand ends as its command would have: with its output and an exit code. */
async function runErrand(
  errand: NonNullable<Permit["errand"]>,
  onData: (data: Buffer) => void,
  signal: AbortSignal,
): Promise<{ exitCode: number; blocked?: string }> {
  try {
    await errand.run((text) => onData(Buffer.from(text)), signal);
    return { exitCode: 0 };
  } catch (error) {
    return { exitCode: 1, blocked: explain(error) };
  }
}
