import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export interface MadeUpHome {
  /** The folder that holds all the rest. */
  root: string;
  home: string;
  /** Pi's agent folder. */
  agent: string;
  project: string;
  /** A whole environment, with nothing of the person's but their PATH. */
  env: NodeJS.ProcessEnv;
}

/** Writes text as it is, and anything else as JSON. */
export function writeFiles(folder: string, files: Record<string, unknown>): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), typeof content === "string" ? content : JSON.stringify(content, null, 2));
  }
}

/** A throwaway home folder with an empty project in it. */
export function makeHome(): MadeUpHome {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "belay-machine-")));
  const home = join(root, "home");
  const agent = join(home, ".pi/agent");
  const project = join(home, "project");
  mkdirSync(project, { recursive: true });
  writeFiles(home, { ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n" });
  const env = { PATH: process.env.PATH, HOME: home, PI_CODING_AGENT_DIR: agent, PI_OFFLINE: "1", LANG: "C.UTF-8" };
  return { root, home, agent, project, env };
}
