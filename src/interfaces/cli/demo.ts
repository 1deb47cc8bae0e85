import type { Command } from "commander";
import { paint } from "./terminal.ts";

export function declareDemo(program: Command): void {
  program
    .command("demo")
    .description("watch a small night and its morning, with a scripted model; no key is needed")
    .action(demo);
}

async function demo(): Promise<void> {
  const { playDemo } = await import("../../flows/demo/index.ts");
  console.log("The model in this demo is SCRIPTED: its replies are fixed, so no key is needed and nothing is spent.");
  console.log("Pi, git, the sandbox, the tests and Belay are all real. They work in a throwaway home folder.");
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => stop.abort(signal));
  const show = (title: string, command: string): void =>
    console.log(`\n${paint("bold", title)}\n${paint("cyan", `$ ${command}`)}`);
  await playDemo(show, stop.signal).finally(() => stop.signal.aborted && process.kill(process.pid, stop.signal.reason));
}
