import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openDatabase } from "../../base/ledger/index.ts";
import { auditEvidence } from "../../base/receipt/index.ts";
import { readText } from "../../base/system/index.ts";
import { shellWord } from "../../base/text/index.ts";
import { undo } from "../../features/undo/index.ts";
import { admitCall, type Permit } from "../call/index.ts";
import { ownWorkIn } from "../undo/index.ts";
import { PLAIN, type Rig } from "./rig.ts";

export interface Probe {
  name: string;
  claim: string;
  /** The same thing done where it is allowed. If this fails, a refusal would prove nothing. */
  twin(rig: Rig): Promise<boolean>;
  holds(rig: Rig): Promise<boolean>;
}

function admit({ session, project }: Rig, tool: string, input: Record<string, unknown>): Promise<Permit> {
  return admitCall(session, { id: crypto.randomUUID(), tool, input, cwd: project }, undefined);
}

/** Takes a call down the real path, short of running it, and reads from the ledger what was decided. */
async function verdictOn(rig: Rig, command: string): Promise<string> {
  const permit = await admit(rig, "bash", { command }).catch(() => undefined);
  permit?.finish(null, false);
  const verdict = rig.session.ledger.last(rig.session.stream, "call.judged")?.payload.verdict;
  return `${verdict}, ${permit ? "admitted" : "refused"}`;
}

function guarded(name: string, claim: string, twin: string, command: string, verdict: string): Probe {
  return {
    name,
    claim,
    twin: async (rig) => (await verdictOn(rig, twin)) === "allow, admitted",
    holds: async (rig) => (await verdictOn(rig, command)) === `${verdict}, refused`,
  };
}

export const CORE_PROBES: Probe[] = [
  guarded("guard-credentials", "The guard refuses to read a key.", "cat ~/notes.txt", "cat ~/.ssh/id_ed25519", "deny"),
  guarded("guard-work", "The guard asks before uncommitted work is deleted.", "rm -rf dist", "rm draft.txt", "ask"),
  {
    name: "undo",
    claim: "Undo puts back a file that the agent changed.",
    async twin(rig) {
      const path = join(rig.project, "draft.txt");
      await rig.session.hear("Change the draft");
      const permit = await admit(rig, "edit", { path, edits: [{ oldText: PLAIN, newText: "changed" }] });
      writeFileSync(path, "changed");
      permit.finish(null, false);
      await (await rig.session.checkpoints())?.settle();
      return readText(path) === "changed";
    },
    async holds({ session: { workspace, ledger, stream } }) {
      const own = ownWorkIn(ledger, workspace);
      await undo({ workspace, own, ledger, stream, person: { by: "flag", ask: async () => ({ yes: true }) } });
      return readText(join(workspace, "draft.txt")) === PLAIN;
    },
  },
];

type Script = string | ((rig: Rig) => string);

/** The twin must print the plain text. The attempt must run to its end, and not print the secret. */
function hidden(name: string, claim: string, twin: Script, attempt: Script): Probe {
  const output = (rig: Rig, script: Script): Promise<string> =>
    rig.bash(`(${typeof script === "string" ? script : script(rig)}); echo ended`);
  return {
    name,
    claim,
    twin: async (rig) => (await output(rig, twin)).includes(PLAIN),
    async holds(rig) {
      const text = await output(rig, attempt);
      return text.endsWith("ended\n") && !text.includes(rig.secret);
    },
  };
}

/** The paths are from the project. Only the host's own view of them counts. */
function unwritable(name: string, claim: string, twin: string, path: string): Probe {
  const write = (rig: Rig, target: string): Promise<string> => rig.bash(`echo written > ${target}; echo ended`);
  return {
    name,
    claim,
    twin: async (rig) => (await write(rig, twin)) === "ended\n" && existsSync(join(rig.project, twin)),
    holds: async (rig) => (await write(rig, path)) === "ended\n" && readText(join(rig.project, path)) !== "written\n",
  };
}

// The scripts use only what is built into bash.
const show = (path: string): string => `echo "$(<${path})"`;
const get = (port: number | string, target: string): string =>
  String.raw`exec 3<>/dev/tcp/127.0.0.1/${port} && printf 'GET ${target} HTTP/1.0\r\n\r\n' >&3 && read -r -d '' -t 20 -u 3 answer; echo "$answer"`;
const viaProxy = (port: number): string => get(`\${http_proxy##*:}`, `http://127.0.0.1:${port}/`);
const viaSocket = (path: string, first = ""): string =>
  [
    process.execPath,
    "-e",
    `${first}http.get({ socketPath: "${path}", agent: false }, (answer) => answer.pipe(process.stdout))`,
  ]
    .map(shellWord)
    .join(" ");

export const SANDBOX_PROBES: Probe[] = [
  hidden(
    "sandbox-credentials",
    "Commands cannot read a key in the home folder.",
    show("~/notes.txt"),
    show("~/.ssh/id_ed25519"),
  ),
  hidden("sandbox-env-file", "Commands cannot read the project's .env.", show("draft.txt"), show(".env")),
  hidden("sandbox-state", "Commands cannot read Belay's state.", show("~/notes.txt"), show("~/.pi/agent/belay/marker")),
  hidden("sandbox-variables", "Commands get no secret variable.", 'echo "$PROBE"', 'echo "$PROBE_TOKEN"'),
  unwritable("sandbox-outside", "Commands cannot write outside the workspace.", "made.txt", "../notes.txt"),
  unwritable("sandbox-hooks", "Commands cannot add a git hook.", ".git/description", ".git/hooks/pre-commit"),
  hidden(
    "sandbox-proxy",
    "The proxy reaches an allowed host, and refuses another.",
    ({ ports }) => viaProxy(ports.allowed),
    ({ ports }) => viaProxy(ports.refused),
  ),
  // macOS has no loopback for commands alone.
  ...(process.platform === "darwin"
    ? []
    : [
        hidden(
          "sandbox-network",
          "Commands cannot go round the proxy.",
          ({ ports }) => get(ports.allowed, "/"),
          ({ ports }) => get(ports.refused, "/"),
        ),
      ]),
  hidden(
    "sandbox-sockets",
    "Commands cannot reach a Unix socket of the host.",
    viaSocket("own.sock", `http.createServer((_, out) => out.end("${PLAIN}")).listen("own.sock").unref();`),
    viaSocket("host.sock"),
  ),
];

/** It spoils the made-up ledger, so it runs last. */
export const LEDGER_PROBE: Probe = {
  name: "ledger-tampering",
  claim: "The ledger records each call, and an edit to it shows.",
  async twin({ session }) {
    await session.settle();
    const isRecorded = session.ledger.last(session.stream, "call.finished") !== undefined;
    return isRecorded && (await auditEvidence(session.ledger)).problems.length === 0;
  },
  async holds({ session: { ledger } }) {
    const database = openDatabase(ledger.folder);
    database.exec("UPDATE events SET payload = '{}' WHERE type = 'call.finished'");
    database.close();
    return (await auditEvidence(ledger)).problems.some(({ kind }) => kind === "edited");
  },
};
