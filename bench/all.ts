// Runs every benchmark in turn, and ends with the targets that were missed. Start it with scripts/bench.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";

const SHARED_CODE = ["all", "measure", "sandbox-peer", "sources"];

const { values, positionals } = parseArgs({ options: { commands: { type: "string" } }, allowPositionals: true });
const all = readdirSync(import.meta.dirname)
  .flatMap((file) => file.match(/^(.+)\.ts$/)?.[1] ?? [])
  .filter((name) => !SHARED_CODE.includes(name));
const unknown = positionals.filter((name) => !all.includes(name));
if (unknown.length > 0) {
  console.error(`There is no benchmark called ${unknown.join(" or ")}. There are: ${all.join(", ")}.`);
  process.exit(2);
}

const shortfalls = [];
for (const name of positionals.length > 0 ? positionals : all) {
  if (name === "guard" && !values.commands) {
    shortfalls.push("guard: NOT RUN, for want of --commands FILE");
    continue;
  }
  console.log(`\n# ${name}`);
  const args = [join(import.meta.dirname, `${name}.ts`), ...(name === "guard" ? [values.commands] : [])];
  const child = spawn(process.execPath, ["--disable-warning=ExperimentalWarning", ...args], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  createInterface({ input: child.stdout }).on("line", (line) => {
    console.log(line);
    if (line.includes("MISSED")) shortfalls.push(`${name}: ${line.replace(/ +/g, " ")}`);
  });
  const [code] = await once(child, "close");
  if (code !== 0) shortfalls.push(`${name}: FAILED`);
}
console.log(`\n${shortfalls.join("\n") || "Every target was met."}`);
process.exitCode = shortfalls.length > 0 ? 1 : 0;
