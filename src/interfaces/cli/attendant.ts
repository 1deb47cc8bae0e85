import { createInterface } from "node:readline/promises";
import { oneAtATime } from "../../base/system/index.ts";
import { printable } from "../../base/text/index.ts";
import type { Attendant } from "../../flows/attempt/index.ts";

/** The person at this terminal, if there is one. They get one question at a time. */
export function attendantAtTerminal(): Attendant | undefined {
  if (!process.stdin.isTTY) return undefined;
  const inTurn = oneAtATime();
  return { by: "terminal", relay: (dialog, signal) => inTurn(() => ask(dialog, signal)) };
}

const ask: Attendant["relay"] = async ({ method, title, message, options }, signal) => {
  if (signal.aborted) return undefined;
  const lines = [title, message, ...options.map((option, index) => `  ${index + 1}. ${option}`)];
  console.error(`\n${printable(lines.filter(Boolean).join("\n"))}`);
  const prompt = { confirm: "[y/N] ", select: "Number: " }[method] ?? "Answer: ";
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // While a line is being read, Ctrl-C is a key and no signal.
  terminal.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
  const answer = (await terminal.question(prompt, { signal }).catch(() => "")).trim();
  terminal.close();
  if (method === "confirm") return /^y(es)?$/i.test(answer);
  return method === "select" ? options[Number(answer) - 1] : answer || undefined;
};
