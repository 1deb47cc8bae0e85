import { existsSync } from "node:fs";
import { userConfigFile } from "../../base/config/index.ts";
import { type Places, zoneOf } from "../../base/places/index.ts";
import { expandHome } from "../../base/system/index.ts";
import { listOf, oneLine } from "../../base/text/index.ts";
import type { Network } from "./network/index.ts";
import { listeningPorts } from "./sockets.ts";

/** What the project's own programs may be given: its `.env` files, secret variables and ports of the host's loopback. */
export interface ProjectAccess {
  files: string[];
  variables: string[];
  ports: number[];
}

export interface Failure {
  places: Places;
  /** The command and what it printed. */
  text: string;
  exitCode: number;
  /** The covered `.env` files, each with its variables. */
  covered: ReadonlyMap<string, NodeJS.ProcessEnv>;
  /** The names of the secret variables that it did not get. */
  withheld: readonly string[];
}

const MOUNT_ERROR = /Read-only file system|EROFS|Device or resource busy|EBUSY|could not (write|lock) config/i;
/** The program that reports an error, as in `/bin/bash: line 1: FILE: cause`. */
const SPEAKER = /^\S+: (?=.*: )/;
const CONNECTION_ERROR = /refused|(failed|unable|could ?n[o']t|can ?n?[o']t) (to )?connect|fetch failed/i;
const CURL_COULD_NOT_CONNECT = 7;
const UNCONTAINABLE =
  /docker(\.sock| daemon)|no new privileges|sudo: |gh auth login|Failed to connect to (system |user )?(scope )?bus/;

const HOST_SOCKET = /(on|through) socket ["']\/(var\/)?run\/|\.s\.PGSQL\.\d+" failed/;
const NO_ROUTE =
  /EAI_AGAIN|ENETUNREACH|Temporary failure in name resolution|Network is unreachable|UnknownHostException/;
const CANNOT_SIGN = /failed to sign the data|Couldn't load public key/;
const COMPLAINT =
  /\b(\w*error|fatal|failed)\b|refused|Read-only file system|resource busy|sudo: |Cannot connect|\bE(ROFS|BUSY|AI_AGAIN|NETUNREACH)\b/i;
/** A test that passed, or a line of code. */
const NO_COMPLAINT = /^\s*([✓✔√+-]|ok )|\b(throw|raise|PASSED)\b/;

/** The lines that report an error. */
export function complaintsIn(output: string): string {
  if (!COMPLAINT.test(output)) return "";
  return output
    .split("\n")
    .filter((line) => COMPLAINT.test(line) && !NO_COMPLAINT.test(line))
    .join("\n");
}

/** What a failed command seems to have lacked. Nothing tells the sandbox, so this goes by what the command said. */
export function accessLacked({ text, exitCode, covered, withheld }: Failure): ProjectAccess {
  const words = new Set(text.match(/[\w]+/g));
  const isNamed = (variables: NodeJS.ProcessEnv): boolean =>
    Object.keys(variables).some((name) => name.length > 3 && words.has(name));
  // Leave to read one would not help a command that tried to change it.
  const files = MOUNT_ERROR.test(text)
    ? []
    : [...covered].flatMap(([path, variables]) =>
        /(?<![\w)\]])\.env\b|dotenv/.test(text) || isNamed(variables) ? [path] : [],
      );
  const isRefused = CONNECTION_ERROR.test(text) || exitCode === CURL_COULD_NOT_CONNECT;
  return {
    files,
    variables: withheld.filter((name) => words.has(name)),
    ports: isRefused ? servedOnHost([...words].map(Number)) : [],
  };
}

/** Those of these ports on which something of the host's listens. */
export function servedOnHost(ports: readonly number[]): number[] {
  const served = new Set(listeningPorts().values());
  return [...new Set(ports)].filter((port) => port >= 1024 && served.has(port));
}

/** The ports of the loopback that these variables name. */
export function portsIn(variables: NodeJS.ProcessEnv): number[] {
  return Object.entries(variables).flatMap(([name, value = ""]) => {
    const port = value.match(/(?:localhost|127\.0\.0\.1):(\d+)/)?.[1] ?? (/.PORT$/.test(name) ? value : undefined);
    return port && /^\d{4,5}$/.test(port) ? [Number(port)] : [];
  });
}

/** Which of the sandbox's walls a failed command ran into, and what the person can do about each. */
export function explainWalls({ places, text }: Failure): string[] {
  const paths = [...new Set(text.match(/(?<![\w.:/])(~|(?=\/))\/[^\s'"`:;,)]+/g))]
    .slice(0, 50)
    .map((path) => expandHome(path, places.home));
  const hidden = paths.filter((path) => ["private", "credential"].includes(zoneOf(places, path)) && existsSync(path));
  const outside = paths.filter(
    (path) => !path.startsWith("/tmp/") && !["workspace", "temporary"].includes(zoneOf(places, path)),
  );
  const failing = outside.filter((path) =>
    text.split("\n").some((line) => line.replace(SPEAKER, "").includes(path) && MOUNT_ERROR.test(line)),
  );
  const name = (list: string[]): string => listOf(list.map((path) => oneLine(path)));
  return [
    hidden.length > 0 &&
      `Belay's sandbox hides ${name(hidden)}. The person can open a path with \`belay grants add allow --path PATH\`, for commands that name it.`,
    failing.length > 0 &&
      `Belay's sandbox keeps ${name(failing)} read-only, like all outside the workspace and /tmp. Name the path in the command, and the person is asked. For a tool's own files in the home folder, set HOME=/tmp instead.`,
    failing.length === 0 &&
      MOUNT_ERROR.test(text) &&
      "Belay's sandbox keeps some files read-only: all outside the workspace and /tmp, .env files, agents' settings, and git's config and hooks. Run git itself to change harmless settings, unless its config holds a login, and ask the person for the rest.",
    places.workspace === places.home &&
      MOUNT_ERROR.test(text) &&
      "Pi was started in the home folder, where commands cannot add, move or remove entries at the top. For a new folder, write a file in it with the write tool.",
    HOST_SOCKET.test(text) &&
      "Belay's sandbox has none of the host's Unix sockets. Connect to localhost by TCP, which the person can grant.",
    NO_ROUTE.test(text) &&
      "Belay's sandbox reaches other machines only through the proxy in $https_proxy, which this program did not use. Point it there, or ask the person to run it.",
    CANNOT_SIGN.test(text) &&
      "Belay's sandbox has none of the person's signing keys. Use the commit tool, which signs, or ask the person.",
    UNCONTAINABLE.test(text) &&
      "Belay's sandbox has no credentials, no sudo and none of the host's sockets. Send such a command alone, in plain words, and the person can let it run outside.",
  ].filter((line) => typeof line === "string");
}

/** What the proxy refused since this was last called, and how a person can allow it. */
export function explainRefusals(network: Network, hasFailed = true): string | undefined {
  const [hosts, problems] = [network.takeRefusals(), network.takeProblems()];
  const refusal = `Belay's sandbox refused to reach ${listOf(hosts)}. A person can allow a host under "network.allow" in ${userConfigFile()}.`;
  return [...(hosts.length > 0 ? [refusal] : []), ...(hasFailed ? problems : [])].join("\n") || undefined;
}
