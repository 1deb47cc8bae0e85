import type { Command } from "commander";
import { printable } from "../../base/text/index.ts";
import { interruptibly, paint, personAtTerminal, printJson } from "./terminal.ts";

const COLOURS = { ok: "green", note: "dim", warn: "yellow", fail: "red", heading: "bold" } as const;

const load = (): Promise<typeof import("../../flows/doctor/index.ts")> => import("../../flows/doctor/index.ts");

export function declareDoctor(program: Command): void {
  program
    .command("doctor")
    .description("check the install, and prove the protection here")
    .option("--json", "print JSON")
    .addHelpText("after", "\nExits 1 if a check fails, and otherwise 0, also with warnings.")
    .action(doctor);
  program
    .command("init")
    .description("offer a .pi/belay.json and a starter AGENTS.md")
    .option("-y, --yes", "create both without asking")
    .option("--json", "print JSON")
    .action(init);
  program.command("doctor-probes <id>", { hidden: true }).action(async (id: string) => (await load()).serveProbes(id));
}

async function doctor({ json }: { json?: boolean }): Promise<void> {
  const { examine, describeReport } = await load();
  if (process.stderr.isTTY) process.stderr.write("Checking…\r");
  const report = await interruptibly((signal) =>
    examine(process.cwd(), signal).finally(() => process.stderr.isTTY && process.stderr.clearLine(0)),
  );
  if (json) printJson(report);
  else console.log(describeReport(report, (tone, text) => paint(COLOURS[tone], text)));
  process.exitCode = report.ok ? 0 : 1;
}

async function init({ yes, json }: { yes?: boolean; json?: boolean }): Promise<void> {
  const result = await (await load()).initProject(process.cwd(), personAtTerminal(yes));
  if (json) return printJson(result);
  for (const { path, outcome, reason } of result.files) {
    const word = outcome === "created" ? paint("green", "Created") : paint("dim", "Skipped");
    console.log(`${word}  ${path}${reason ? printable(`: ${reason}`) : ""}`);
  }
  if (result.checks.length === 0) console.log('No test command was found. Name yours as "check" in .pi/belay.json.');
  if (result.files.some(({ outcome }) => outcome === "created"))
    console.log("Commit what was created: workers read it from the commit. Then run `belay doctor`.");
}
