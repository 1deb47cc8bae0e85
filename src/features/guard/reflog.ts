import { contentOf, entryAt } from "../../base/effects/index.ts";

const MAX_LOG_BYTES = 20_000_000;

/** Gives a function that lists the entries that one of git's reflogs has gained since now. */
export function followReflog(path: string): () => { id: string; message: string }[] {
  const size = entryAt(path)?.size ?? 0;
  return () => {
    const added = contentOf(path, MAX_LOG_BYTES)?.subarray(size).toString() ?? "";
    return [...added.matchAll(/^\w{40,} (\w+) .*?\t(.*)/gm)].map(([, id = "", message = ""]) => ({ id, message }));
  };
}
