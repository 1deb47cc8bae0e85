import { readFileSync } from "node:fs";
import type { TLSConfig } from "@temporalio/client";
import { BelayError, errorCode, explain, forgetVariables, personsEnvironment } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";

const API_KEY_VARIABLE = "TEMPORAL_API_KEY";
let takenKey: string | undefined;

/** Moves the API key out of the environment, so that nothing which this process starts gets it. */
export function takeApiKey(): void {
  takenKey ??= process.env[API_KEY_VARIABLE];
  forgetVariables([API_KEY_VARIABLE]);
}
export const ACTIVITY = "belayAttempt";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/;

/** A Temporal server, and the queue on it. The `tls…` files are PEM. */
export interface Server {
  address: string;
  namespace: string;
  queue: string;
  tls?: boolean;
  tlsCa?: string;
  tlsCert?: string;
  tlsKey?: string;
}

/** TLS is on unless the server is on this machine and nothing asks for it, or the person turns it off. */
export function connectionOptions(server: Server): { address: string; apiKey?: string; tls: TLSConfig | false } {
  const { address, tlsCa, tlsCert, tlsKey } = server;
  const apiKey = (takenKey ?? personsEnvironment()[API_KEY_VARIABLE])?.trim() || undefined;
  if (!tlsCert !== !tlsKey) throw new BelayError("--tls-cert and --tls-key go together.");
  if (!(server.tls ?? (apiKey || tlsCa || tlsCert || !LOOPBACK.test(address)))) return { address, apiKey, tls: false };
  const clientCertPair = tlsCert && tlsKey ? { crt: readFileSync(tlsCert), key: readFileSync(tlsKey) } : undefined;
  return { address, apiKey, tls: { serverRootCACertificate: tlsCa ? readFileSync(tlsCa) : undefined, clientCertPair } };
}

export function withoutSdk(error: unknown): never {
  if (errorCode(error) !== "ERR_MODULE_NOT_FOUND") throw error;
  throw new BelayError(
    "Temporal's SDK is not installed.",
    "Run `npm install --global @temporalio/client @temporalio/worker`, and use a `belay` that npm installed globally too.",
  );
}

export function unreachable({ address }: Server, error: unknown): BelayError {
  const cause = error instanceof Error && error.cause ? error.cause : error;
  return new BelayError(
    `Temporal at ${oneLine(address)} cannot be used: ${oneLine(explain(cause), 300)}`,
    `Check the address, --namespace, the --tls options and ${API_KEY_VARIABLE}.`,
  );
}
