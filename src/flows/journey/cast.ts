import type { CastMember } from "../../base/ledger/index.ts";
import { BelayError } from "../../base/system/index.ts";
import { isSameName, oneLine } from "../../base/text/index.ts";
import type { Catalogue } from "../../features/roles/index.ts";
import { PLAIN_ROLE } from "../attempt/index.ts";
import type { PolicyWishes } from "./request.ts";

/**
 * The cast that the person names, else the one that was settled before, else the roles that the cards name and those
 * that these may delegate to. A role that has no file is in no cast.
 */
export async function chooseCast(
  root: string,
  { cast, model, thinking }: PolicyWishes,
  settled: CastMember[] | undefined,
  wanted: string[],
): Promise<CastMember[]> {
  const members =
    cast?.flatMap((list) => list.split(",")).map(parseMember) ?? settled ?? (await rolesFor(root, wanted));
  if (cast) await requireRoles(root, members);
  return members.map((member) => ({
    role: member.role,
    model: cast ? (member.model ?? model) : (model ?? member.model),
    thinking: thinking ?? member.thinking,
  }));
}

/** The roles that a worker for this repository can take. */
export async function rolesOf(root: string): Promise<Catalogue> {
  const { isTrustedFolder, loadRoles } = await import("../../features/roles/index.ts");
  return loadRoles({ folder: root, trusted: isTrustedFolder(root) });
}

function parseMember(text: string): CastMember {
  const [, role, model] = text.trim().match(/^([^=\s]+)(?:\s*=\s*(\S+))?$/) ?? [];
  if (role) return { role, model };
  throw new BelayError(`"${oneLine(text)}" is not a member of a cast.`, "Write ROLE or ROLE=MODEL.");
}

async function requireRoles(root: string, members: CastMember[]): Promise<void> {
  const { findRole } = await import("../../features/roles/index.ts");
  const catalogue = await rolesOf(root);
  for (const { role } of members) if (role !== PLAIN_ROLE) findRole(catalogue, role);
}

async function rolesFor(root: string, wanted: string[]): Promise<CastMember[]> {
  const names = new Set(wanted);
  if (wanted.some((role) => role !== PLAIN_ROLE)) {
    const { roles } = await rolesOf(root);
    for (const name of names)
      for (const other of roles.find((role) => isSameName(role.name, name))?.delegate ?? []) names.add(other);
    for (const name of names)
      if (name !== PLAIN_ROLE && !roles.some((role) => isSameName(role.name, name))) names.delete(name);
  }
  return [...names].map((role) => ({ role }));
}
