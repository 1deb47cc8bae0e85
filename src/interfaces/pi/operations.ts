import { access, constants } from "node:fs/promises";
import type { BashOperations, ToolsOptions } from "@earendil-works/pi-coding-agent";
import { mkdirPinned, openPinned, readPinned, writePinned } from "../../features/sandbox/index.ts";
import type { Permit, Session } from "../../flows/call/index.ts";
import type { Host } from "./host.ts";

const MAX_TIMER_MS = 2 ** 31 - 1;

/** What Pi's tools use to touch the machine, when the sandbox is on. */
export function containedOperations(
  host: Host,
  session: Session,
  permit: Permit,
  shellPath: string | undefined,
): ToolsOptions {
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
  { approved }: Permit,
  shellPath: string | undefined,
): BashOperations["exec"] {
  return async (command, cwd, { onData, signal, timeout, env = process.env }) => {
    if (timeout !== undefined && !(timeout > 0))
      throw new Error("Invalid timeout: must be a positive number of seconds");
    const { shell, args } = host.getShellConfig(shellPath);
    const deadline =
      timeout === undefined ? undefined : AbortSignal.timeout(Math.min(Math.ceil(timeout * 1000), MAX_TIMER_MS));
    const stop = AbortSignal.any([signal, deadline].filter((each) => each !== undefined));
    const sandbox = await session.shell();
    const outcome = await sandbox
      .run({ argv: [shell, ...args, command], cwd, env, signal: stop, onOutput: (chunk) => onData(chunk) }, approved)
      .catch((error) => (stop.aborted ? undefined : Promise.reject(error)));
    // Pi knows these two errors by their text.
    if (!outcome || stop.aborted) throw new Error(signal?.aborted ? "aborted" : `timeout:${timeout}`);
    if (outcome.blocked) onData(Buffer.from(`\n${outcome.blocked}\n`));
    return outcome;
  };
}
