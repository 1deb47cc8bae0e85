// An SSH target lends only its machine. The rules, the ledger and the check of the patch stay here.
// To `belay vm serve`: the job's `i`mage in pieces, `s`tart, and `d`ata for the guest.
// From it: `s`tarted, `d`ata from the guest, why the VM `e`nded, and the `t`eardown.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, createReadStream, existsSync } from "node:fs";
import { join } from "node:path";
import { Duplex, PassThrough, type Readable, type Writable } from "node:stream";
import * as v from "valibot";
import type { Teardown } from "../../base/ledger/index.ts";
import {
  BelayError,
  belayVersion,
  type Command,
  findProgram,
  type Outcome,
  removeTree,
  run,
} from "../../base/system/index.ts";
import { oneLine, shellWord } from "../../base/text/index.ts";
import { framesOf, sendFrame } from "./frames.ts";
import type { Machine } from "./machine.ts";
import { guestFacts, probeSchema } from "./probe.ts";
import { makeRunFolder } from "./runs.ts";
import type { SshAddress, Target } from "./target.ts";

const SSH_OPTIONS = [
  "BatchMode=yes",
  "ConnectTimeout=20",
  "ServerAliveInterval=15",
  "ForwardAgent=no",
  "ClearAllForwardings=yes",
];

const teardownSchema = v.object({
  clean: v.boolean(),
  pid: v.optional(v.number()),
  processReaped: v.boolean(),
  folderRemoved: v.boolean(),
  imagesUnchanged: v.boolean(),
  images: v.record(v.string(), v.string()),
});

const UNSEEN: Teardown = {
  clean: false,
  processReaped: false,
  folderRemoved: false,
  imagesUnchanged: false,
  images: {},
};

export function sshTarget(address: SshAddress): Target {
  async function report<T>(
    args: string[],
    schema: v.GenericSchema<unknown, T>,
    onProgress?: (step: string) => void,
  ): Promise<T> {
    const output = { stdout: "", stderr: "" };
    const onOutput: Command["onOutput"] = (chunk, stream) => {
      output[stream] += chunk;
      if (stream === "stderr")
        for (const line of String(chunk).match(/(?<=^vm: ).*/gm) ?? []) onProgress?.(oneLine(line));
    };
    const { exitCode } = await belayThere(address, [...args, "--here", "--json"], { onOutput });
    if (exitCode !== 0) throw failure(address, exitCode, output.stderr);
    // A login script may print something first.
    const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), output.stdout.match(/^\{.*/ms)?.[0]);
    if (parsed.success) return parsed.output;
    throw new BelayError(`${address.destination} gave an answer that Belay cannot read.`, "Update Belay on both.");
  }
  return {
    name: address.destination,
    async probe() {
      const probe = await report(["probe"], probeSchema);
      if (probe.belay === belayVersion()) return probe;
      const versions = `${address.destination} has Belay ${oneLine(probe.belay)}, and this is ${belayVersion()}.`;
      throw new BelayError(versions, `Run \`npm install -g pi-belay@${belayVersion()}\` there.`);
    },
    prepare({ tools, memoryMb, kernel, accelerator }, onProgress) {
      const flags = [
        ...(tools?.length === 0 ? [""] : (tools ?? [])).map((tool) => `--tool=${tool}`),
        ...Object.entries({ memory: memoryMb && `${memoryMb}M`, kernel, accelerator }).flatMap(([name, value]) =>
          value ? `--${name}=${value}` : [],
        ),
      ];
      return report(["prepare", ...flags], v.object({ ...guestFacts.entries, cached: v.boolean() }), onProgress);
    },
    async start(folder, written) {
      await written;
      return startThere(address, folder);
    },
  };
}

function belayThere(
  { destination, config, belay }: SshAddress,
  args: string[],
  io: Partial<Command>,
): Promise<Outcome> {
  const ssh = findProgram("ssh");
  if (!ssh) throw new BelayError("ssh is not on PATH.", "Install it with `sudo apt install openssh-client`.");
  const options = [...(config ? ["-F", config] : []), ...SSH_OPTIONS.flatMap((option) => ["-o", option])];
  const command = [belay.replace(/^~\//, "./"), "vm", ...args].map(shellWord).join(" ");
  return run({ ...io, argv: [ssh, "-T", ...options, "--", destination, command], cwd: "/", env: process.env });
}

function failure({ destination, belay }: SshAddress, exitCode: number, stderr: string): BelayError {
  const said = oneLine(stderr.replace(/^vm: .*/gm, ""), 500);
  if (exitCode === 255)
    return new BelayError(
      `${destination} cannot be reached: ${said}`,
      `\`ssh ${destination}\` must work without a prompt.`,
    );
  if (exitCode === 127)
    return new BelayError(
      `${destination} cannot run ${belay}: ${said}`,
      "Run `npm install -g pi-belay` there, or name it with --belay.",
    );
  return new BelayError(`On ${destination}: ${said}`);
}

async function startThere(address: SshAddress, folder: string): Promise<Machine> {
  // What is written after the end has nobody to read it.
  const [outgoing, incoming] = [new PassThrough().on("error", () => {}), new PassThrough()];
  let stderr = "";
  const onOutput: Command["onOutput"] = (chunk, stream) => {
    if (stream === "stdout") incoming.write(chunk);
    else stderr = (stderr + chunk).slice(-2000);
  };
  const exit = belayThere(address, ["serve"], { input: outgoing, onOutput }).finally(() => incoming.end());
  const channel = new Duplex({
    read() {},
    write: (chunk, _encoding, done) => done(void sendFrame(outgoing, "d", chunk)),
  });
  const started = Promise.withResolvers<boolean>();
  const seen = { teardown: UNSEEN, cause: "the connection was lost" };
  const ended = (async () => {
    for await (const { type, payload } of framesOf(afterGreeting(incoming))) {
      if (type === "s") started.resolve(true);
      if (type === "d") channel.push(payload);
      if (type === "e") {
        seen.cause = oneLine(String(payload), 500);
        outgoing.end();
      }
      if (type === "t") seen.teardown = v.parse(teardownSchema, JSON.parse(String(payload)));
    }
  })()
    .catch(() => {})
    .then(() => {
      started.resolve(false);
      channel.push(null);
      return seen.cause;
    });
  const halt = async (): Promise<void> => {
    channel.destroy();
    outgoing.end();
    await Promise.all([exit, ended]);
  };

  let isGone = false;
  const gone = ended.then(() => (isGone = true));
  for await (const piece of createReadStream(join(folder, "job"))) {
    if (isGone) break;
    if (!sendFrame(outgoing, "i", piece)) await Promise.race([once(outgoing, "drain"), gone]);
  }
  sendFrame(outgoing, "s");
  if (!(await started.promise)) {
    await halt();
    throw failure(address, (await exit).exitCode, stderr);
  }
  return {
    channel,
    ended,
    halt,
    async tearDown() {
      await halt();
      await removeTree(folder).catch(() => {});
      const folderRemoved = seen.teardown.folderRemoved && !existsSync(folder);
      return { ...seen.teardown, folderRemoved, clean: seen.teardown.clean && folderRemoved };
    },
  };
}

const GREETING = "belay vm serve\n";

/** Passes over whatever a login script printed. */
async function* afterGreeting(stream: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let start: Buffer | undefined = Buffer.alloc(0);
  for await (const chunk of stream) {
    if (!start) yield chunk;
    else {
      start = Buffer.concat([start.subarray(-GREETING.length), chunk]);
      const at = start.indexOf(GREETING);
      if (at < 0) continue;
      yield start.subarray(at + GREETING.length);
      start = undefined;
    }
  }
}

/** The far side of `startThere`. The VM lasts until the input ends, which it also does when the other side dies. */
export async function serveMachine(here: Target, input: Readable, output: Writable): Promise<void> {
  const folder = makeRunFolder(randomUUID());
  let machine: Machine | undefined;
  output.write(GREETING);
  try {
    for await (const { type, payload } of framesOf(input)) {
      if (type === "i") appendFileSync(join(folder, "job"), payload);
      if (type === "d") machine?.channel.write(payload);
      if (type !== "s" || machine) continue;
      machine = await here.start(folder);
      sendFrame(output, "s");
      machine.channel.on("data", (chunk: Buffer) => sendFrame(output, "d", chunk));
      void machine.ended.then((cause) => sendFrame(output, "e", Buffer.from(cause)));
    }
  } finally {
    if (machine) sendFrame(output, "t", Buffer.from(JSON.stringify(await machine.tearDown())));
    else await removeTree(folder);
  }
}
