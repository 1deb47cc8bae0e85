// Stored data holds absolute paths. So it is made, and opened, in a mount namespace where they are the same on any machine.
import { execFileSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import { findProgram } from "../../src/base/system/index.ts";
import { CHECKOUT } from "../support/machine.ts";

export const HOME = "/home/me";
export const PROJECT = `${HOME}/shop`;
export const PACKAGE = "/home/tools/belay";

/** Runs a program in the project, with `folder` as the home folder. Gives what it printed, and throws if it fails. */
export function runAtHome(folder, argv, env = {}) {
  const programs = [process.execPath, findProgram("bwrap"), findProgram("git")].map((path) => realpathSync(path));
  // Each comes with all of its installation, which may be in a home folder that is about to be hidden.
  const tools = programs
    .filter((path) => !path.startsWith("/usr/bin/"))
    .map((path, index) => [dirname(dirname(path)), `/home/tools/${index}`]);
  const options = [
    ["--dev-bind", "/", "/", "--tmpfs", "/home", "--bind", folder, HOME, "--ro-bind", CHECKOUT, PACKAGE],
    tools.map((paths) => ["--ro-bind", ...paths]),
    ["--unshare-user", "--uid", "1000", "--gid", "1000", "--unshare-uts", "--hostname", "laptop", "--chdir", PROJECT],
  ];
  const PATH = [...tools.map(([, path]) => `${path}/bin`), `${PACKAGE}/node_modules/.bin:/usr/bin:/bin`].join(":");
  return execFileSync(findProgram("bwrap"), [...options.flat(2), "--", ...argv], {
    env: { PATH, HOME, PI_OFFLINE: "1", LANG: "C.UTF-8", TZ: "UTC", ...env },
    encoding: "utf8",
    stdio: "pipe",
  });
}
