import { resolve } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { stripVTControlCharacters } from "node:util";
import { Ledger } from "../../base/ledger/index.ts";
import { BelayError, expandHome } from "../../base/system/index.ts";
import { countOf, oneLine, printable } from "../../base/text/index.ts";
import * as microvm from "../../flows/microvm/index.ts";
import { paint, personAtTerminal, printJson } from "./terminal.ts";
import type { VmFlags } from "./vm.ts";

const onProgress = (step: string): void => console.error(`vm: ${printable(step)}`);
const show = (lines: string[]): string => lines.map(printable).join("\n");
const targetFor = ({ here }: VmFlags) => microvm.openTarget((!here && microvm.savedTarget()) || {});

/** Asks about the target once. */
async function settleTarget(ledger: Ledger, { yes, here }: VmFlags): Promise<void> {
  if (here || microvm.savedTarget()) return;
  if (await microvm.confirmTarget(ledger, {}, personAtTerminal(yes))) return;
  throw new BelayError("No target is chosen.", "Name one with `belay vm target USER@HOST`.");
}

export async function prepareCommand(flags: VmFlags): Promise<void> {
  using ledger = new Ledger();
  await settleTarget(ledger, flags);
  await microvm.recordLeftovers(ledger);
  const target = targetFor(flags);
  await target.probe();
  const isHere = flags.here || !microvm.savedTarget()?.ssh;
  const path = (text: string): string => (isHere ? resolve(expandHome(text)) : text);
  const tools = flags.tool?.filter(Boolean).map((tool) => (tool.includes("/") ? path(tool) : tool));
  const { memory: memoryMb, accelerator } = flags;
  const guest = await target.prepare(
    { tools, memoryMb, accelerator, kernel: flags.kernel && path(flags.kernel) },
    onProgress,
  );
  if (flags.json) return printJson(guest);
  const state = guest.cached ? "was ready" : "is ready";
  const how = `Linux ${guest.kernel} under ${microvm.ACCELERATORS[guest.accelerator]}, ${guest.recipe.memoryMb} MiB`;
  console.log(
    show([
      `The guest ${guest.digest.slice(0, 12)} ${state} on ${target.name}: ${how}.`,
      `Tools: ${guest.programs.join(" ")}`,
    ]),
  );
}

export async function runCommand(command: string[], flags: VmFlags): Promise<void> {
  using ledger = new Ledger();
  await settleTarget(ledger, flags);
  const stop = new AbortController();
  const { scope, include, exclude, loopback } = flags;
  const limits = { maxTimeMs: flags.maxTime, maxOutputBytes: flags.maxOutput, memoryMb: flags.memory };
  const abort = (): void => stop.abort();
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"];
  for (const signal of signals) process.once(signal, abort);
  const result = await microvm.runJob({
    ...{ ledger, command, scope, include, exclude, loopback, ...limits, onProgress },
    cwd: process.cwd(),
    signal: stop.signal,
    onOutput: flags.json ? undefined : echoOutput(),
    onDenial: (trip) => onProgress(`denied ${microvm.describeTrip(trip)}`),
  });
  for (const signal of signals) process.off(signal, abort);
  const isGood = result.verdict === "finished" && result.teardown.clean;
  process.exitCode = isGood ? 0 : 1;
  if (!flags.json)
    console.error(paint(isGood ? "dim" : "red", `\n${show(microvm.describeJob(result))}`, process.stderr));
  if (!flags.json && !loopback && result.killed?.rule === "network-socket")
    console.error("\nIf it only talks to servers of its own, pass --loopback.");

  let applied = false;
  try {
    if (result.patch && flags.apply)
      applied = !!(await microvm.offerPatch(ledger, result.run, personAtTerminal(flags.yes)));
  } finally {
    if (flags.json) printJson({ ...result, applied });
    else if (result.patch)
      console.error(
        applied ? "Applied." : `\nRead ${result.patch.file}\nthen apply it with \`belay vm apply ${result.run}\`.`,
      );
  }
}

/** A file or a pipe gets the job's bytes. A terminal gets only text. */
function echoOutput(): (chunk: Buffer, stream: "stdout" | "stderr") => void {
  const decoders = { stdout: new StringDecoder(), stderr: new StringDecoder() };
  return (chunk, stream) => {
    const text = (): string =>
      printable(stripVTControlCharacters(decoders[stream].write(chunk)).replace(/\r\n?/g, "\n"));
    process[stream].write(process[stream].isTTY ? text() : chunk);
  };
}

export async function applyCommand(run: string, { yes, json }: VmFlags): Promise<void> {
  using ledger = new Ledger();
  const files = await microvm.offerPatch(ledger, run, personAtTerminal(yes));
  process.exitCode = files ? 0 : 1;
  if (json) printJson({ applied: !!files, files: files ?? [] });
  else console.log(files ? `Changed ${countOf(files.length, "file")}.` : "Nothing was changed.");
}

export async function targetCommand(where: string, { belay, sshConfig, yes, json }: VmFlags): Promise<void> {
  if (!/^[\w[][\w.@:/[\]-]*$/.test(where))
    throw new BelayError(`"${oneLine(where)}" is not a target.`, "Give `local`, USER@HOST or ssh://USER@HOST:PORT.");
  using ledger = new Ledger();
  const ssh = { destination: where, belay, config: sshConfig && resolve(expandHome(sshConfig)) };
  const probe = await microvm.confirmTarget(ledger, where === "local" ? {} : { ssh }, personAtTerminal(yes));
  process.exitCode = probe ? 0 : 1;
  if (json) printJson({ saved: !!probe, target: where, ...probe });
  else console.log(probe ? "Saved." : "Nothing was saved.");
}

export async function probeCommand(flags: VmFlags): Promise<void> {
  const target = targetFor(flags);
  const probe = await target.probe();
  if (flags.json) printJson({ target: target.name, ...probe });
  else console.log(show(microvm.describeProbe(target, probe)));
}

export async function serveCommand(): Promise<void> {
  await microvm.clearLeftovers();
  await microvm.serveMachine(microvm.openTarget({}), process.stdin, process.stdout);
}
