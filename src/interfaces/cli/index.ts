import { explain } from "../../base/system/index.ts";
import { printable } from "../../base/text/index.ts";

export async function main(args: string[]): Promise<void> {
  try {
    // Starting Pi is the common case, and must not wait for the command-line library to load.
    if (args.length === 0 || args[0] === "pi") await (await import("./pi.ts")).startPi(args.slice(1));
    else await (await import("./program.ts")).runProgram(args);
  } catch (error) {
    console.error(`belay: ${printable(explain(error))}`);
    process.exitCode = 2;
  }
}
