import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { git, type Outside } from "../../base/git/index.ts";
import type { Checkout } from "./checkout.ts";
import type { Update } from "./refspecs.ts";

/** The local ref that follows a ref of the remote, if one does. */
export function trackingRefOf(checkout: Checkout, remote: string, ref: string): string | undefined {
  for (const refspec of checkout.values(`remote.${remote}.fetch`)) {
    const [from = "", to] = refspec.replace(/^\+/, "").split(":");
    const [start = "", end] = from.split("*");
    if (end === undefined ? ref === start : ref.startsWith(start) && ref.endsWith(end))
      return to?.replace("*", () => ref.slice(start.length, ref.length - (end?.length ?? 0)));
  }
  return undefined;
}

export async function updateTrackingRefs(checkout: Checkout, remote: string, updates: Update[]): Promise<void> {
  const lines = updates.flatMap(({ target, id }) => {
    const ref = trackingRefOf(checkout, remote, target);
    return ref ? [id ? `update ${ref} ${id}\n` : `delete ${ref}\n`] : [];
  });
  if (lines.length > 0)
    await checkout.git(["update-ref", "-m", "update by push", "--stdin"], { input: lines.join("") });
}

/** Does what `git push -u` does. */
export async function setUpstreams(
  checkout: Checkout,
  { folder, options }: Outside,
  remote: string,
  updates: Update[],
): Promise<void> {
  const config = join(checkout.ground.places.gitFolders.at(-1) ?? "", "config");
  const draft = join(folder, "config");
  writeFileSync(`${config}.lock`, "", { flag: "wx" });
  try {
    copyFileSync(config, draft);
    for (const { source, target } of updates) {
      const section = `branch.${source.slice("refs/heads/".length)}`;
      await git(folder, ["config", "--file", draft, "--replace-all", `${section}.remote`, remote], options);
      await git(folder, ["config", "--file", draft, "--replace-all", `${section}.merge`, target], options);
    }
    // Git would rename a new file over it, which lifts the read-only mount for any contained command that is running.
    writeFileSync(config, readFileSync(draft), { flush: true });
  } finally {
    rmSync(`${config}.lock`, { force: true });
  }
}
