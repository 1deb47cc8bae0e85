import { appendFileSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readText, realPath } from "../system/index.ts";
import { git } from "./git.ts";
import type { Repository, Traits } from "./repository.ts";

/**
 * Makes an empty repository at `folder` that can read the source's objects. It has no remote,
 * and no file in common with it: `git clone` would make hard links, through which a script could empty the original.
 */
export async function createPrivateCopy(folder: string, source: Repository, traits: Traits): Promise<void> {
  const gitFolder = join(folder, ".git");
  mkdirSync(folder, { recursive: true });
  const init = ["init", "--quiet", "--template=", "--initial-branch=work", `--object-format=${traits.objectFormat}`];
  await git(folder, init, { env: { GIT_DEFAULT_REF_FORMAT: "files" } });
  mkdirSync(join(gitFolder, "info"));
  const files = {
    "objects/info/alternates": join(source.commonFolder, "objects"),
    "packed-refs": traits.tags,
    shallow: readUnlinked(join(source.commonFolder, "shallow"))?.trim(),
    "info/exclude": readUnlinked(join(source.commonFolder, "info/exclude")),
  };
  for (const [name, text] of Object.entries(files)) {
    if (text) writeFileSync(join(gitFolder, name), `${text}\n`);
  }
  appendFileSync(join(gitFolder, "config"), traits.settings.map(configEntry).join(""));
}

/** An agent can turn a file of the git folder into a link to a secret, which the copy would carry into a sandbox. */
function readUnlinked(path: string): string | undefined {
  return realPath(path) === path && statSync(path, { throwIfNoEntry: false })?.isFile() ? readText(path) : undefined;
}

function configEntry([key, value]: [string, string]): string {
  const quote = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const [section, ...rest] = key.split(".");
  const name = rest.pop();
  return `[${section}${rest.length > 0 ? ` ${quote(rest.join("."))}` : ""}]\n\t${name} = ${quote(value)}\n`;
}
