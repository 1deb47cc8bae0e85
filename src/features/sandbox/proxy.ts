import { createServer, request, type Server } from "node:http";
import { connect } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { hostOf } from "./registries.ts";

/** An HTTP proxy that reaches only the hosts that `admit` accepts. It looks up no name that it has not admitted. */
export function createProxy(admit: (host: string) => Promise<boolean>): Server {
  const refusal = (host: string): string => `Belay's sandbox does not allow ${host}\n`;
  const server = createServer({ requestTimeout: 0 }, async (incoming, outgoing) => {
    const url = URL.parse(incoming.url ?? "");
    if (url?.protocol !== "http:") return void outgoing.writeHead(400).end();
    if (!(await admit(hostOf(url)))) return void outgoing.writeHead(403).end(refusal(hostOf(url)));
    const headers = { ...incoming.headers, host: url.host };
    const upstream = request(url, { method: incoming.method, headers, agent: false }, (answer) => {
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
    tunnel(client, url.hostname, Number(url.port || 443), "HTTP/1.1 200 Connection Established\r\n\r\n");
  });
}

export function tunnel(client: Duplex, host: string, port: number, greeting = ""): void {
  const upstream = connect({ port, host, noDelay: true }, () => {
    client.write(greeting);
    client.pipe(upstream).pipe(client);
  });
  upstream.on("error", () => client.destroy());
  client.on("error", () => upstream.destroy()).on("close", () => upstream.destroy());
}

/** Whether `host:port` matches an entry such as `example.com`, `*.example.com` or `localhost:5432`. */
export function matchesHost(entry: string, host: string): boolean {
  const [pattern = "", allowedPort] = entry.toLowerCase().split(":");
  const cut = host.lastIndexOf(":");
  const [name, port] = [host.slice(0, cut), host.slice(cut + 1)];
  const named = pattern.startsWith("*.") ? name.endsWith(pattern.slice(1)) : name === pattern;
  return named && (allowedPort ? port === allowedPort : port === "443" || port === "80");
}
