import { existsSync } from "node:fs";
import { join } from "node:path";
import * as rules from "./rules.ts";
import { TOOL_LINKS } from "./tools.ts";
import { copyInto, entryOf, type Folder, file, folder, folderAt, JOB_USER, link, put } from "./tree.ts";

/** Stand-ins for programs that rules name. A shell never tries to start a program that is not there. */
const STAND_INS = "/belay/absent";

const SETTINGS = {
  "/etc/passwd": `root:x:0:0::/root:/bin/false\njob:x:${JOB_USER}:${JOB_USER}::${rules.HOME}:/bin/bash\n`,
  "/etc/group": `root:x:0:\njob:x:${JOB_USER}:\n`,
  // With a second address, looking up "localhost" would open a socket to choose between them.
  "/etc/hosts": "127.0.0.1 localhost\n",
  "/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
};

/** Paths of the host's that the job gets beside its workspace. */
export interface Extras {
  read?: readonly string[];
  /** These start empty. */
  write?: readonly string[];
}

/** All of a job's files that are not tools: its workspace, its home with the bait, and the system's own. */
export function jobFiles(workspace: string, copy: Folder, { read = [], write = [] }: Extras): Folder {
  const root = folder();
  for (const path of ["/dev", "/proc", "/sys", "/belay/private", "/run/agents"]) folderAt(root, path);
  for (const path of ["/tmp", "/var/tmp"]) put(root, path, folder(0o1777));
  put(root, "/var/run", link("/run"));
  for (const [path, text] of Object.entries(SETTINGS)) put(root, path, file(text));
  for (const path of rules.EVIDENCE_FILES) put(root, path, file("", 0o600));

  put(root, rules.HOME, folder(0o755, JOB_USER));
  for (const path of rules.BAIT_FILES) put(root, path, file("", 0o600), JOB_USER);
  put(root, join(rules.HOME, ".gitconfig"), file("[user]\nname = Job\nemail = job@localhost\n", 0o644, JOB_USER));
  const names = [...rules.NETWORK_TOOLS, ...rules.MONITORING_TOOLS, ...rules.INSTALLERS.keys()];
  for (const name of names) {
    const script = `#!/bin/sh\necho "${name} is not among this VM's tools." >&2\nexit 127\n`;
    put(root, join(STAND_INS, name), file(script, 0o755));
  }

  for (const path of write) put(root, path, folder(0o755, JOB_USER));
  for (const path of read.filter(existsSync)) {
    const entry = entryOf(path, 0);
    if (entry?.kind === "folder") copyInto(entry, path, () => true);
    if (entry) put(root, path, entry);
  }
  put(root, workspace, copy);
  return root;
}

/** Nothing of the host's environment is in it. Each planted variable holds `secret`. */
export function jobEnvironment(secret: string, venv?: string): NodeJS.ProcessEnv {
  return {
    PATH: `${venv ? `${venv}/bin:` : ""}${TOOL_LINKS}:${STAND_INS}`,
    HOME: rules.HOME,
    USER: "job",
    SHELL: "/bin/bash",
    LANG: "C.UTF-8",
    TERM: "dumb",
    // Otherwise npm would ask its registry for news.
    npm_config_update_notifier: "false",
    ...Object.fromEntries(rules.BAIT_VARIABLES.map((name) => [name, secret])),
  };
}
