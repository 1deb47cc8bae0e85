import { join } from "node:path";
import type { Tree } from "../../base/git/index.ts";
import { parseManifest } from "./manifests.ts";

const PLAIN_INSTALL = /^npm ci( --(no-audit|no-fund|offline|prefer-offline|ignore-scripts|silent))*$/;
const OWN_SCRIPT = /^((pre|post)?(install|prepare)|prepublish|dependencies)$/;
/** Installs git hooks, which no checkout runs. */
const ONLY_HOOKS = /^(is-ci \|\| )?husky( install)?( [\w./]+)?( \|\| true)?$/;

/** Packages whose install scripts only fetch or build their own binary. Others, such as Prisma's, read the project. */
const SELF_CONTAINED =
  /node_modules\/(esbuild|fsevents|core-js(-pure)?|protobufjs|sharp|unrs-resolver|better-sqlite3|bcrypt|@swc\/core|@parcel\/watcher|@tailwindcss\/oxide)$/;

interface Locked {
  hasInstallScript?: boolean;
  resolved?: string;
}

/** The folders that hold all that a command makes, if that follows from the lockfile alone. Otherwise none. */
export async function installedFolders(tree: Tree, command: string): Promise<string[]> {
  if (!PLAIN_INSTALL.test(command) || tree.paths.has("npm-shrinkwrap.json")) return [];
  const lock = parseManifest("package.json", (await tree.read(["package-lock.json"])).get("package-lock.json"));
  const packages = Object.entries((lock?.packages ?? {}) as Record<string, Locked>);
  const ignoresScripts = command.includes("--ignore-scripts");
  const readsProject = packages.some(
    ([path, { hasInstallScript, resolved }]) =>
      (hasInstallScript && !ignoresScripts && !SELF_CONTAINED.test(path)) || String(resolved).startsWith("file:"),
  );
  const own = packages.map(([path]) => path).filter((path) => !path.includes("node_modules"));
  const manifests = await tree.read(own.map((path) => join(path, "package.json")));
  // Some versions of npm run a workspace's `prepare` script even when told to ignore scripts.
  const runsOwnCode =
    own.some((path) => tree.paths.has(join(path, "binding.gyp"))) ||
    [...manifests].some(([path, text]) => !(ignoresScripts && path === "package.json") && hasOwnScript(text));
  const tracksModules = [...tree.paths].some((path) =>
    own.some((folder) => `${path}/`.startsWith(join(folder, "node_modules/"))),
  );
  if (readsProject || runsOwnCode || tracksModules || manifests.size < own.length) return [];
  return own.map((path) => join(path, "node_modules"));
}

function hasOwnScript(manifest: string): boolean {
  const scripts = Object.entries(parseManifest("package.json", manifest)?.scripts ?? {});
  return scripts.some(([name, script]) => OWN_SCRIPT.test(name) && !ONLY_HOOKS.test(script));
}
