import { explain } from "../../base/system/index.ts";
import { printable } from "../../base/text/index.ts";

export async function main(args: string[]): Promise<void> {
  try {
    // Starting Pi is the common case, and must not wait for the command-line library to load.
    const [first = "pi", ...rest] = args;
    const isForPi = first.startsWith("-") && !["-h", "--help", "-V", "--version"].includes(first);
    if (first === "pi" || isForPi) await (await import("./pi.ts")).startPi(isForPi ? args : rest);
    else await (await import("./program.ts")).runProgram(args);
  } catch (error) {
    console.error(`belay: ${printable(explain(error))}`);
    process.exitCode = 2;
  }
}
