import type { Command } from "commander";
import { interruptibly, paint } from "./terminal.ts";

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
  const show = (title: string, command: string): void =>
    console.log(`\n${paint("bold", title)}\n${paint("cyan", `$ ${command}`)}`);
  await interruptibly((signal) => playDemo(show, signal));
}
