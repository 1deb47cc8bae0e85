import { createInterface } from "node:readline/promises";
import { styleText } from "node:util";
import type { Person } from "../../base/approval/index.ts";
import { BelayError } from "../../base/system/index.ts";
import { printable } from "../../base/text/index.ts";

/** Colours text, if the stream is a terminal that wants colour. */
export function paint(
  style: Parameters<typeof styleText>[0],
  text: string,
  stream: NodeJS.WriteStream = process.stdout,
): string {
  return styleText(style, text, { stream });
}

export function printJson(value: unknown, indent = 2): void {
  // JSON escapes only the C0 controls. What `printable` adds is valid JSON too, except above U+FFFF, which needs two.
  const json = JSON.stringify(value, null, indent).replace(/[\u{10000}-\u{10ffff}]/gu, (pair) =>
    printable(pair) === pair ? pair : pair.replace(/./g, (half) => `\\u${half.charCodeAt(0).toString(16)}`),
  );
  console.log(printable(json));
}

/** The person who typed this command. With `--yes` they have answered ahead, and the question is only shown. */
export function personAtTerminal(yes: boolean | undefined): Person {
  return {
    by: yes ? "flag" : "terminal",
    async ask({ title, details }) {
      console.error(details.map(printable).join("\n"));
      if (yes) return { yes: true };
      if (!process.stdin.isTTY) throw new BelayError("There is no terminal to ask on.", "Pass --yes to answer ahead.");
      const terminal = createInterface({ input: process.stdin, output: process.stderr });
      const answer = await terminal.question(`${printable(title)} [y/N] `).catch(() => "no");
      terminal.close();
      return { yes: /^y(es)?$/i.test(answer.trim()) };
    },
  };
}

/** Lets `work` clean up after Ctrl-C, a closed terminal or SIGTERM, and then dies of that same signal. */
export function interruptibly<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const stop = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(name, () => stop.abort(name));
  return work(stop.signal).finally(() => stop.signal.aborted && process.kill(process.pid, stop.signal.reason));
}
