import type { LookupAddress } from "node:dns";
import { lookup as lookUpName } from "node:dns/promises";
import { createServer, request, type Server } from "node:http";
import { connect, type LookupFunction, type TcpNetConnectOpts } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { hostOf } from "./registries.ts";

const ADDRESS_LIFETIME_MS = 60_000;

/** An HTTP proxy that reaches only the hosts that `admit` accepts. It looks up no name that it has not admitted. */
export function createProxy(admit: (host: string) => Promise<boolean>): Server {
  const refusal = (host: string): string => `Belay's sandbox does not allow ${host}\n`;
  const lookup = rememberingLookup();
  const server = createServer({ requestTimeout: 0 }, async (incoming, outgoing) => {
    const url = URL.parse(incoming.url ?? "");
    if (url?.protocol !== "http:") return void outgoing.writeHead(400).end();
    if (!(await admit(hostOf(url)))) return void outgoing.writeHead(403).end(refusal(hostOf(url)));
    const headers = { ...incoming.headers, host: url.host };
    const upstream = request(url, { method: incoming.method, headers, agent: false, lookup }, (answer) => {
      pipeline(answer, outgoing.writeHead(answer.statusCode ?? 502, answer.headers), () => {});
    });
    incoming.pipe(upstream.on("error", () => outgoing.destroy()));
    outgoing.on("close", () => upstream.destroy());
  });

  return server.on("connect", async ({ url: target }, client, head) => {
    client.on("error", () => client.destroy());
    const url = URL.parse(`https://${target}`);
    if (!url) return void client.end("HTTP/1.1 400 Bad Request\r\n\r\n");
    if (!(await admit(hostOf(url)))) return void client.end(`HTTP/1.1 403 Forbidden\r\n\r\n${refusal(hostOf(url))}`);
    client.unshift(head);
    tunnel(
      client,
      { host: url.hostname, port: Number(url.port || 443), lookup },
      "HTTP/1.1 200 Connection Established\r\n\r\n",
    );
  });
}

/** Some clients open a connection for each package. Resolvers drop such bursts, and each drop stalls for seconds. */
function rememberingLookup(): LookupFunction {
  const known = new Map<string, Promise<LookupAddress[]>>();
  return (name, { all }, done) => {
    if (!known.has(name)) {
      known.set(name, lookUpName(name, { all: true }));
      setTimeout(() => known.delete(name), ADDRESS_LIFETIME_MS).unref();
    }
    known.get(name)?.then(
      (addresses) => (all ? done(null, addresses) : done(null, addresses[0]?.address ?? "", addresses[0]?.family)),
      (error) => {
        known.delete(name);
        done(error, []);
      },
    );
  };
}

export function tunnel(client: Duplex, target: TcpNetConnectOpts, greeting = ""): void {
  const upstream = connect({ ...target, noDelay: true }, () => {
    client.write(greeting);
    client.pipe(upstream).pipe(client);
  });
  upstream.on("error", () => client.destroy());
  client.on("error", () => upstream.destroy()).on("close", () => upstream.destroy());
}
