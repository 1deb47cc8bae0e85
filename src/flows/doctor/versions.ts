import { join } from "node:path";
import { git } from "../../base/git/index.ts";
import { BelayError, explain, findProgram, packageRoot, readText, run } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import { probeHere } from "../../features/microvm/index.ts";
import { findPi } from "../placements/index.ts";
import { attempt, type Finding, type Live } from "./check.ts";

const TIMEOUT_MS = 60_000;
const PI = "1.11";
const GIT = "2.38";
const UPGRADE_PI = "Run `npm install --global @earendil-works/pi-coding-agent`.";
const UPGRADE_GIT = `Install git ${GIT} or newer.`;

/** The version of the copy of Belay in this folder, if there is one. */
export function belayVersion(folder: string): string | undefined {
  try {
    const { name, version } = JSON.parse(readText(join(folder, "package.json")) ?? "{}");
    return name === "pi-belay" ? String(version) : undefined;
  } catch {
    return undefined;
  }
}

function isOlder(version: string, than: string): boolean {
  return version.localeCompare(than, "en", { numeric: true }) < 0;
}

export async function checkVersions(live: Live | undefined): Promise<Finding[]> {
  const [pi, gitVersion, bubblewrap] = await Promise.all([
    attempt("pi", UPGRADE_PI, async () => [judgePi(live?.piVersion ?? (await versionOf(findPi())))]),
    attempt("git", UPGRADE_GIT, async () => [atLeast("git", numberIn(await git("/", ["version"])), GIT, UPGRADE_GIT)]),
    checkBubblewrap(),
  ]);
  const message = `Belay ${belayVersion(packageRoot())}, on Node ${process.versions.node}`;
  return [{ name: "belay", status: "ok", message }, ...pi, ...gitVersion, ...bubblewrap, await checkQemu()];
}

function judgePi(version: string): Finding {
  if (isOlder(version, "2")) return atLeast("Pi", version, PI, UPGRADE_PI);
  const fix = `Upgrade Belay, or go back to Pi ${PI}.`;
  return { name: "pi", status: "warn", message: `Pi ${version}: this Belay was made for Pi ${PI}.`, fix };
}

function atLeast(program: string, version: string, least: string, fix: string): Finding {
  const name = program.toLowerCase();
  return isOlder(version, least)
    ? { name, status: "fail", message: `${program} ${version} is too old: Belay needs ${least}.`, fix }
    : { name, status: "ok", message: `${program} ${version}` };
}

/** Whether it is there and works is for the probes to say. */
async function checkBubblewrap(): Promise<Finding[]> {
  const program = findProgram("bwrap");
  const version = program && (await versionOf(program).catch(() => undefined));
  return version ? [{ name: "bubblewrap", status: "ok", message: `bubblewrap ${version}` }] : [];
}

/** /dev/kvm can open where no guest boots, so only a prepared guest shows that KVM works. */
async function checkQemu(): Promise<Finding> {
  const name = "qemu";
  try {
    const { qemu, guest } = await probeHere();
    const version = `QEMU ${numberIn(qemu)}`;
    if (!guest) return { name, status: "note", message: `${version}. For microVMs, run \`belay vm prepare\`.` };
    const how = guest.accelerator === "kvm" ? "with KVM" : "under software emulation, which is slower than KVM";
    return { name, status: "ok", message: `${version}, and a guest that boots ${how}` };
  } catch (error) {
    return { name, status: "note", message: `Only microVMs need QEMU. ${oneLine(explain(error), 300)}` };
  }
}

async function versionOf(program: string): Promise<string> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const { exitCode, stdout } = await run({ argv: [program, "--version"], cwd: "/", env: process.env, signal });
  if (exitCode !== 0) throw new BelayError(`${program} --version failed, with exit code ${exitCode}.`);
  return numberIn(stdout.toString());
}

function numberIn(text: string): string {
  return text.match(/\d+(\.\d+)+/)?.[0] ?? "0";
}
