import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { findProgram, pathFolders, stateFolder } from "../../../base/system/index.ts";
import type { Belay } from "../belay.ts";
import { type Host, tell } from "../host.ts";
import { isTrustDecided } from "../trust-decided.ts";

/** Tells the person, as Pi starts, what they would have no other reason to look for. */
export function joinWelcome({ pi, host, current, attempt }: Belay): void {
  pi.on("session_start", async ({ reason }, ctx) => {
    if (reason !== "startup" || !ctx.hasUI || !current()) return;
    await attempt(ctx, async (session) => {
      if (session.envelope || session.parent) return;
      const news = [await missingCommand(), session.uses("roles") && (await untrustedRoles(host, ctx))].filter(Boolean);
      // Pi shows only the last of several notices in a row.
      if (news.length > 0) tell(ctx, `Belay: ${news.join("\n")}`, "info");
    });
  });
}

/** Said once, since some people want only the guard. */
async function missingCommand(): Promise<string | undefined> {
  const marker = join(stateFolder(), "welcomed");
  if (process.env.BELAY_LAUNCHED || existsSync(marker) || findProgram("belay", pathFolders())) return undefined;
  writeFileSync(marker, "");
  const { linkCommand } = await import("../../../flows/launch/index.ts");
  return `type /belay to check your set-up. For the \`belay\` command, which runs tasks unattended:\n  ${linkCommand()}`;
}

/** Pi does not ask about a project that has only roles. */
async function untrustedRoles(host: Host, { cwd }: ExtensionContext): Promise<string | undefined> {
  const folder = join(cwd, ".pi/agents");
  if (!existsSync(folder) || isTrustDecided(host, cwd)) return undefined;
  if (new host.ProjectTrustStore(host.getAgentDir()).get(cwd) !== null) return undefined;
  const { describeUntrusted, isTrustedFolder } = await import("../../../features/roles/index.ts");
  return isTrustedFolder(cwd) ? undefined : describeUntrusted(folder);
}
