import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import * as v from "valibot";
import { hostKey } from "../../base/config/fields/index.ts";
import type { Server } from "../../features/fleet/index.ts";

export interface FleetFlags extends Partial<Omit<Server, "address">> {
  temporal?: string;
  trust?: string[];
  remote?: string;
}

/** `whose` are the keys that `--trust` takes. */
export function withFleetOptions(command: Command, temporal: Option, whose: string): Command {
  const path = (text: string): string => resolve(text);
  return command
    .optionsGroup("Many machines:")
    .addOption(temporal.argParser(address))
    .option("--trust <key>", `${whose} key, as \`belay key\` prints it; repeatable`, moreKeys)
    .option("--namespace <name>", "Temporal's namespace (default: default)")
    .option("--queue <name>", "Temporal's task queue (default: belay)")
    .option("--tls", "use TLS (default, unless the server is on this machine and there is no TEMPORAL_API_KEY)")
    .addOption(new Option("--no-tls", "connect in plain text").conflicts(["tlsCa", "tlsCert", "tlsKey"]))
    .option("--tls-ca <file>", "the certificate that the server's must come from", path)
    .option("--tls-cert <file>", "this host's certificate, for mutual TLS", path)
    .option("--tls-key <file>", "that certificate's private key", path);
}

export function serverOf(address: string, flags: FleetFlags): Server {
  const { namespace = "default", queue = "belay", tls, tlsCa, tlsCert, tlsKey } = flags;
  return { address, namespace, queue, tls, tlsCa, tlsCert, tlsKey };
}

function address(text: string): string {
  if (/^([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?$/i.test(text)) return text;
  throw new InvalidArgumentError("Expected HOST:PORT, such as temporal.example.com:7233.");
}

function moreKeys(text: string, earlier: string[] = []): string[] {
  if (v.is(hostKey, text.trim())) return [...earlier, text.trim()];
  throw new InvalidArgumentError("Expected a key as `belay key` prints it.");
}
