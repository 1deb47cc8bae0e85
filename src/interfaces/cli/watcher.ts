import { createRedactor } from "../../base/secrets/index.ts";
import { BelayError, workFolder } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import { describeProgress, type Watcher } from "../../flows/attempt/index.ts";
import { Interruption } from "../../flows/journey/index.ts";
import { paint } from "./terminal.ts";

const REPEAT_MS = 2000;

/** Shows progress on stderr, and turns Ctrl-C, a closed terminal or SIGTERM into an orderly stop. */
export function watchFromTerminal(): Watcher {
  const stop = new AbortController();
  const redact = createRedactor();
  const started = performance.now();
  // On a terminal, a running command's line is replaced by its result.
  const erase = process.stderr.isTTY ? "\r\x1b[K" : "";
  let stoppedAt = Infinity;
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(name, () => {
      // npm and other launchers pass on the signal that they got too, which is no second Ctrl-C.
      if (name === "SIGINT" && performance.now() - stoppedAt > REPEAT_MS) {
        console.error(`${erase}Not waiting. Any clone is still in ${workFolder()}/attempts.`);
        process.exit(1);
      }
      if (stop.signal.aborted) return;
      stoppedAt = performance.now();
      console.error(`${erase}Stopping, and saving what there is …`);
      stop.abort(
        name === "SIGINT"
          ? new BelayError("It was stopped with Ctrl-C.")
          : new Interruption(`It was stopped by ${name}.`),
      );
    });
  }
  return {
    signal: stop.signal,
    onProgress(progress, card) {
      const [where, step] = describeProgress(progress, redact);
      const what = card ? `${oneLine(card, 24)}  ${step}` : step;
      const seconds = Math.floor((performance.now() - started) / 1000);
      const label = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`.padStart(6);
      const prefix = paint(
        where === "guard" || where === "warning" ? "yellow" : "dim",
        `${label}  ${where.padEnd(7)} `,
        process.stderr,
      );
      if (erase && progress.kind === "starting")
        process.stderr.write(`${erase}${prefix}${what.slice(0, Math.max(10, process.stderr.columns - 24))}`);
      else if (progress.kind !== "starting") process.stderr.write(`${erase}${prefix}${what}\n`);
    },
  };
}
