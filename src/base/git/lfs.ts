import { createHash } from "node:crypto";
import { createReadStream, existsSync, globSync, lstatSync } from "node:fs";
import { copyFile, mkdir, rename, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";

/**
 * Copies Git LFS content from one `lfs` folder to another, leaving out what the `known` ones have. The source may be
 * the agent's to write, so a file counts only if its digest is its name.
 */
export async function copyLfsObjects(from: string, to: string, known: string[] = []): Promise<void> {
  for (const path of globSync("objects/??/??/*", { cwd: from })) {
    if ([to, ...known].some((folder) => existsSync(join(folder, path))) || !lstatSync(join(from, path)).isFile())
      continue;
    const target = join(to, path);
    const draft = `${target}.${process.pid}`;
    await mkdir(dirname(target), { recursive: true });
    await copyFile(join(from, path), draft);
    const hash = createHash("sha256");
    await pipeline(createReadStream(draft), hash);
    await (hash.digest("hex") === basename(path) ? rename(draft, target) : rm(draft));
  }
}
