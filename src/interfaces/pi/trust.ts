import { join } from "node:path";
import type { ProjectTrustContext, ProjectTrustEventResult } from "@earendil-works/pi-coding-agent";
import { packageRoot, readText, realPath } from "../../base/system/index.ts";
import { type Host, tell } from "./host.ts";

/**
 * A trusted project's settings can unload a package that the user installed, and Pi would say nothing. This runs before
 * they apply. It keeps such a project untrusted, unless the person chooses to go on without Belay.
 */
export async function checkProject(
  host: Host,
  cwd: string,
  ctx: ProjectTrustContext,
): Promise<ProjectTrustEventResult> {
  const file = join(cwd, host.CONFIG_DIR_NAME, "settings.json");
  // Pi only logs an error here and goes on to trust the project, so settings that cannot be checked count as unsafe.
  const unloads = await wouldUnloadBelay(host, cwd).catch(() => true);
  if (!unloads) return { trusted: "undecided" };

  const problem = `${file} would switch Belay off, or replace it.`;
  const [keep, drop] = ["Keep Belay, and ignore this project's Pi settings", "Go on without Belay"];
  if (ctx.mode === "tui" && (await ctx.ui.select(`Belay: ${problem}`, [keep, drop])) === drop)
    return { trusted: "undecided" };
  tell(
    ctx,
    `Belay: ${problem}\nThe project is not trusted for now. Remove that entry, or start with \`belay pi\`.`,
    "warning",
  );
  return { trusted: "no" };
}

async function wouldUnloadBelay(host: Host, cwd: string): Promise<boolean> {
  // `belay pi` names Belay on Pi's command line, which no setting overrides.
  if (process.env.BELAY_LAUNCHED === String(process.pid)) return false;
  const { packages, extensions } = readProjectSettings(host, cwd);
  if (!packages?.length && !extensions?.length) return false;

  const agentDir = host.getAgentDir();
  const entry = join(packageRoot(), "extension.ts");
  // Pi's own resolver decides. It gets only the two lists, because other settings name programs that it would run.
  const loadsBelay = async (project: object): Promise<boolean> => {
    const texts = { global: readText(join(agentDir, "settings.json")), project: JSON.stringify(project) };
    const settingsManager = host.SettingsManager.fromStorage(
      { withLock: (scope, read) => void read(texts[scope]) },
      { projectTrusted: true },
    );
    const resolved = await new host.DefaultPackageManager({ cwd, agentDir, settingsManager }).resolve(
      async () => "skip",
    );
    return resolved.extensions.some(({ path, enabled }) => enabled && realPath(path) === entry);
  };
  return (await loadsBelay({})) && !(await loadsBelay({ packages, extensions }));
}

function readProjectSettings(host: Host, cwd: string): { packages?: unknown[]; extensions?: unknown[] } {
  return host.SettingsManager.create(cwd, host.getAgentDir(), { projectTrusted: true }).getProjectSettings();
}
