import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { BelayError, errorCode, sha256 } from "../../base/system/index.ts";
import { readAsset } from "./assets.ts";
import { sendChanges } from "./changes.ts";
import { createAnswerer } from "./questions.ts";
import { inThread } from "./thread.ts";

/** Any port, since an SSH tunnel may have another. */
const OWN_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;
/** A command for the playground comes in the address. */
const MAX_HEADER_BYTES = 256 * 1024;

const HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    ...["script-src", "style-src", "connect-src", "img-src"].map((kind) => `${kind} 'self'`),
    ...["base-uri", "form-action", "frame-ancestors", "trusted-types"].map((kind) => `${kind} 'none'`),
    "require-trusted-types-for 'script'",
  ].join("; "),
  "cache-control": "no-store",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};

const FILES = [
  ["", "index.html", "text/html"],
  ["app.js", "app.js", "text/javascript"],
  ["app.css", "app.css", "text/css"],
  ["icon.svg", "icon.svg", "image/svg+xml"],
] as const;

/** Serves the viewer for the project at `root` until the process ends. Returns its URL, which holds the token. */
export async function serve(root: string, port: number): Promise<string> {
  const token = randomBytes(24).toString("base64url");
  const files = new Map<string, [string, string]>(FILES.map(([path, name, type]) => [path, [type, readAsset(name)]]));
  const [here, auditor, historian] = [createAnswerer(root), inThread(root), inThread(root)];
  const slow = new Map(Object.entries({ evidence: auditor, search: historian, links: historian, request: historian }));

  async function respond({ method, url = "", headers }: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const head = (status: number, type = "text/plain"): ServerResponse =>
      response.writeHead(status, { ...HEADERS, "content-type": `${type}; charset=utf-8` });
    const [, given = "", slash, path = "", search] = url.match(/^\/([^/?]*)(\/)?([^?]*)\??(.*)/) ?? [];
    if (!OWN_HOST.test(headers.host ?? "")) return head(403).end("The viewer answers only as 127.0.0.1 or localhost.");
    if (!isSame(given, token))
      return head(403).end("Open the whole URL that `belay view` printed. Each run has its own.");
    if (method !== "GET") return head(405).end("The viewer only reads.");
    if (!slash) return response.writeHead(308, { ...HEADERS, location: `/${token}/` }).end();
    const file = files.get(path);
    if (file) return head(200, file[0]).end(file[1]);
    if (path === "changes") return sendChanges(root, head(200, "text/event-stream"));
    const name = path.replace(/^api\//, "");
    const { status, body } = await (slow.get(name) ?? here)(name, Object.fromEntries(new URLSearchParams(search)));
    return head(status, "application/json").end(body);
  }

  const server = createServer({ maxHeaderSize: MAX_HEADER_BYTES }, respond);
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error) => {
    const cause = errorCode(error) === "EADDRINUSE" ? "is in use" : `cannot be used (${errorCode(error)})`;
    throw new BelayError(`Port ${port} ${cause}.`, "Give another, or leave --port out for a free one.");
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/${token}/`;
}

function isSame(one: string, other: string): boolean {
  return timingSafeEqual(Buffer.from(sha256(one)), Buffer.from(sha256(other)));
}
