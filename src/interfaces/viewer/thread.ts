import { parentPort, Worker, workerData } from "node:worker_threads";
import { explain } from "../../base/system/index.ts";
import { type Answerer, createAnswerer, type Reply } from "./questions.ts";

/** An answerer in a thread of its own, which starts when it is first asked, and again after it has died. */
export function inThread(root: string): Answerer {
  const waiting = new Map<number, (reply: Reply) => void>();
  let thread: Worker | undefined;
  let asked = 0;
  const start = (): Worker =>
    new Worker(import.meta.filename, { workerData: { viewerRoot: root } })
      .on("message", ({ number, reply }) => {
        waiting.get(number)?.(reply);
        waiting.delete(number);
      })
      .on("error", (error) => {
        for (const resolve of waiting.values())
          resolve({ status: 500, body: JSON.stringify({ error: explain(error) }) });
        waiting.clear();
        thread = undefined;
      });
  return (name, query) =>
    new Promise((resolve) => {
      waiting.set(++asked, resolve);
      thread ??= start();
      thread.postMessage({ number: asked, name, query });
    });
}

// The thread runs this same module, so the build needs no second copy of the code behind the answers.
if (workerData?.viewerRoot) {
  const answer = createAnswerer(workerData.viewerRoot);
  parentPort?.on("message", async ({ number, name, query }) => {
    parentPort?.postMessage({ number, reply: await answer(name, query) });
  });
}
