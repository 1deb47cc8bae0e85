import { type Command, InvalidArgumentError } from "commander";

function port(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Expected a port up to 65535.");
  return Number(text);
}

export function declareView(program: Command): void {
  program
    .command("view")
    .description("serve the viewer on this machine, and print its URL; it only reads")
    .option("--port <number>", "the port on 127.0.0.1 (default: a free one)", port)
    .action(async (flags) => (await import("../viewer/index.ts")).viewCommand(flags.port ?? 0));
}
