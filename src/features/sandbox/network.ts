import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import type { Server, Socket } from "node:net";
import { join } from "node:path";
import { matchesHost } from "../../base/places/index.ts";
import { packageRoot } from "../../base/system/index.ts";
import { sandboxProgram, startFailure } from "./programs.ts";
import { createProxy, tunnel } from "./proxy.ts";
import { configuredRegistries, registryQuestions } from "./registries.ts";

/** Below the range that the kernel hands out, and not a port that development servers choose. */
const PROXY_PORT = 23_528;
const FIRST_UNPRIVILEGED_PORT = 1024;
const MAX_REFUSALS_KEPT = 20;

export const PROXY_URL = `http://127.0.0.1:${PROXY_PORT}`;

/** A network namespace with a loopback of its own, whose only way out is Belay's proxy. */
export interface Network {
  /** The words that run a command inside it. */
  enter: string[];
  /** Lets commands reach more hosts, until the returned function is called. */
  permit(hosts: readonly string[]): () => void;
  /** The hosts that were refused since this was last called. */
  takeRefusals(): string[];
  close(): void;
}

export async function openNetwork(allowed: readonly string[]): Promise<Network> {
  const nsenter = sandboxProgram("nsenter");
  const standing = [...allowed, ...configuredRegistries()];
  const lists = new Set<readonly string[]>([standing]);
  const questions = registryQuestions();
  const refused = new Set<string>();
  const admit = async (host: string): Promise<boolean> => {
    if ([...lists].flat().some((entry) => matchesHost(entry, host))) return true;
    for (const ask of questions) {
      if ((await ask().catch((): string[] => [])).includes(host)) return true;
    }
    if (refused.size < MAX_REFUSALS_KEPT) refused.add(host);
    return false;
  };

  // Clients go round a proxy for loopback addresses, so an allowed port on the host's is forwarded as it is.
  const forwarded = standing
    .map((entry) => Number(entry.match(/^(?:localhost|127\.0\.0\.1):(\d+)$/)?.[1]))
    .filter((port) => port >= FIRST_UNPRIVILEGED_PORT && port < 2 ** 16);
  const { servers, namespaces } = await listenInNamespace([...new Set([PROXY_PORT, ...forwarded])]);
  const proxy = createProxy(admit);
  const clients = new Set<Socket>();
  for (const [port, server] of servers) {
    server.unref().on("connection", (client) => {
      clients.add(client.setNoDelay().on("close", () => clients.delete(client)));
      if (port === PROXY_PORT) proxy.emit("connection", client);
      else tunnel(client, { host: "localhost", port });
    });
  }

  const [user, net] = namespaces.map((descriptor) => `/proc/${process.pid}/fd/${descriptor}`);
  return {
    enter: [nsenter, "--preserve-credentials", `--user=${user}`, `--net=${net}`, "--"],
    permit(hosts) {
      const list = [...hosts];
      lists.add(list);
      return () => lists.delete(list);
    },
    takeRefusals() {
      const hosts = [...refused];
      refused.clear();
      return hosts;
    },
    close() {
      for (const server of servers.values()) server.close();
      for (const client of clients) client.destroy();
      for (const descriptor of namespaces.splice(0)) closeSync(descriptor);
    },
  };
}

/** Makes the namespaces, and keeps them alive through open descriptors: they end with this process, however it ends. */
function listenInNamespace(ports: number[]): Promise<{ servers: Map<number, Server>; namespaces: number[] }> {
  const helper = [process.execPath, join(packageRoot(), "dist/listen.helper.cjs"), ...ports.map(String)];
  const options = ["--unshare-user", "--unshare-net", "--die-with-parent", "--ro-bind", "/", "/"];
  const child = spawn(sandboxProgram("bwrap"), [...options, "--", ...helper], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  return new Promise((resolve, reject) => {
    const servers = new Map<number, Server>();
    let stderr = "";
    child.stderr?.on("data", (chunk) => (stderr += chunk));
    child.on("error", reject).on("close", () => reject(startFailure(stderr)));
    child.on("message", ({ port, pid }: { port: number; pid: number }, server) => {
      servers.set(port, server as Server);
      if (servers.size < ports.length) return;
      try {
        const namespaces = ["user", "net"].map((kind) => openSync(`/proc/${pid}/ns/${kind}`, "r"));
        // Until the helper has gone, it could still accept a connection that is meant for Belay.
        child.once("exit", () => resolve({ servers, namespaces }));
      } catch (error) {
        reject(startFailure(String(error)));
      }
      child.disconnect();
    });
  });
}
