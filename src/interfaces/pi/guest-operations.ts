import { tmpdir } from "node:os";
import { basename, dirname } from "node:path";
import type { Skill, ToolsOptions } from "@earendil-works/pi-coding-agent";
import { SHARED_TEMPORARY } from "../../base/places/index.ts";
import { BelayError, type Command, isInside, realPath } from "../../base/system/index.ts";
import type { Permit, runBash, Session } from "../../flows/call/index.ts";
import type { GuestCheckout } from "../../flows/microvm/index.ts";
import type { Host } from "./host.ts";

/** Pi keeps the whole of a long output in such a file. */
const LONG_OUTPUT = /^pi-[a-z]+-[\da-f]{16}\.\w+$/;

const skillFolders = new WeakMap<Session, string[]>();

export function shareSkills(session: Session, skills: Skill[]): void {
  skillFolders.set(
    session,
    skills.map(({ baseDir }) => realPath(baseDir)),
  );
}

/** What Pi sends the model to read is only on the host: its docs, the skills, and long output. */
function isPis(host: Host, session: Session, path: string): boolean {
  if (dirname(path) === realPath(tmpdir()) && LONG_OUTPUT.test(basename(path))) return true;
  return [realPath(host.getPackageDir()), ...(skillFolders.get(session) ?? [])].some((folder) =>
    isInside(path, folder),
  );
}

async function guestOf({ root: { ledger, envelope } }: Session): Promise<GuestCheckout> {
  return (await import("../../flows/microvm/index.ts")).workersGuest(ledger, envelope as NonNullable<typeof envelope>);
}

/** A worker's bash call, in its guest, whatever else its permit allows. The guest has no other shell. */
export async function runInGuest(session: Session, command: Command): ReturnType<typeof runBash> {
  const argv = ["bash", "-c", command.argv.at(-1) ?? ""];
  const env = { ...command.env, ...session.envelope?.variables };
  const { exitCode, blocked } = await (await guestOf(session)).run({ ...command, argv, env });
  return { exitCode, note: async () => blocked };
}

/** A worker's file tools, in its guest. Searches and images use the host's copy of the checkout, and nothing else there. */
export function fileToolsInGuest(host: Host, session: Session, { tool, input }: Permit["call"]): ToolsOptions {
  const { workspace, temporary } = session.places;
  const path = String(input.path);
  const isSearch = ["grep", "find", "ls"].includes(tool);
  const needsHost = isSearch || /\.(png|jpe?g|gif|webp)$/i.test(path);
  const isOnHost = isInside(path, workspace) ? needsHost : isPis(host, session, path);
  if (isSearch && !isOnHost)
    throw new BelayError(`Belay refused this call: in a VM, ${tool} sees only the checkout.`, "Use bash for the rest.");
  const inGuest = (each: string): string =>
    isInside(each, temporary) ? SHARED_TEMPORARY + each.slice(temporary.length) : each;
  const onFile = async (line: string, each: string, input?: string): Promise<Buffer> =>
    (await guestOf(session)).onFile(line, inGuest(each), input);
  // Reading and writing say what is wrong themselves, and each trip to the guest takes time.
  const nothing = async (): Promise<void> => {};
  const operations = {
    readFile: (each: string) => onFile('exec cat "$1"', each),
    writeFile: async (each: string, content: string) =>
      void (await onFile('mkdir -p "$(dirname "$1")" && exec cat >"$1"', each, content)),
    mkdir: nothing,
    access: nothing,
  };
  return { write: { operations }, edit: { operations }, ...(isOnHost ? {} : { read: { operations } }) };
}
