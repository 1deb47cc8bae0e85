import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { createMitmCA, disposeMitmCASync } from "@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-ca.js";
import { mintLeafCert } from "@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-leaf.js";
import { describe, expect, test, vi } from "vitest";
import { SAMPLE, useMachine, writeFiles } from "../../support/index.ts";
import { listen, useServer, useShell } from "./support.ts";

const TOKEN = "made-up-token-0123456789";
const authority = createMitmCA({});
disposeMitmCASync(authority);

/** A company's network: `name`, with a certificate of the company's own, can be reached only through its proxy. */
async function useCompany(machine, name, handler) {
  const { certPem: cert, keyPem: key } = mintLeafCert(authority, name);
  const port = await listen(createTlsServer({ cert, key }, handler));
  const seen = [];
  const proxy = createServer((request, response) => response.end(`proxied ${request.url}`));
  proxy.on("connect", (request, client) => {
    seen.push(`${request.url} ${atob(request.headers["proxy-authorization"].slice(6))}`);
    const far = connect(port, "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
    client
      .on("error", () => {})
      .pipe(far.on("error", () => {}))
      .pipe(client);
  });
  const address = `http://me:made-up@127.0.0.1:${await listen(proxy)}`;
  writeFiles(machine.home, { ".certs/company.pem": authority.certPem });
  for (const variable of ["https_proxy", "http_proxy"]) vi.stubEnv(variable, address);
  vi.stubEnv("no_proxy", "localhost");
  vi.stubEnv("NODE_EXTRA_CA_CERTS", join(machine.home, ".certs/company.pem"));
  return seen;
}

/** A registry with one package, which answers only to the token. */
async function registryOf(machine, url) {
  writeFiles(machine.root, {
    "pack/package/package.json": { name: "private-lib", version: "1.0.0" },
    "pack/package/index.js": "console.log('private')",
  });
  await machine.run("tar", ["czf", "lib.tgz", "package"], { cwd: join(machine.root, "pack") });
  const served = [];
  const handler = (request, response) => {
    if (request.headers.authorization !== `Bearer ${TOKEN}`) return response.writeHead(401).end("{}");
    served.push(`${request.method} ${request.url}`);
    if (request.url.endsWith(".tgz")) return response.end(readFileSync(join(machine.root, "pack/lib.tgz")));
    const version = { name: "private-lib", version: "1.0.0", dist: { tarball: `${url()}private-lib/-/lib.tgz` } };
    response.end(
      JSON.stringify({ name: "private-lib", "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } }),
    );
  };
  return { served, handler };
}

describe("a private registry", () => {
  test.each(["behind a company's proxy", "on the loopback"])(
    "%s serves npm, which sees no token and cannot publish",
    async (where) => {
      const machine = useMachine();
      let url = "https://packages.company.test/npm/";
      const { served, handler } = await registryOf(machine, () => url);
      if (where.includes("loopback")) url = `http://127.0.0.1:${await listen(createServer(handler))}/npm/`;
      else await useCompany(machine, "packages.company.test", handler);
      vi.stubEnv("MY_REGISTRY", TOKEN);
      const place = url.replace(/^\w+:/, "");
      writeFiles(machine.home, {
        ".npmrc": `\uFEFFregistry=${url}\r\naudit=false\r\n${place}:_authToken=\${MY_REGISTRY}\r\n`,
      });
      writeFiles(machine.project, { "package.json": { name: "app", version: "1.0.0" } });
      const sh = useShell(machine);

      const installed = await sh(
        "npm install --silent private-lib && node -r private-lib -e '' && cat ~/.npmrc package-lock.json && env",
      );
      expect(installed).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/^private\n/) });
      expect(installed.stdout).toContain(`"resolved": "${url}private-lib/-/lib.tgz"`);
      expect(installed.stdout).not.toMatch(/made-up/);
      const published = await sh(
        `curl -s ${url}-/npm/v1/tokens ${url}../other; npm publish --force --${place}:_authToken=mine`,
      );
      expect(published).toMatchObject({ exitCode: 1, blocked: expect.stringContaining("for downloads only") });
      expect(served.filter((line) => !/^GET \/npm\/(private-lib|app)/.test(line))).toEqual([]);
    },
  );

  test("pip's and Yarn's settings reach their tools without the login, which the proxy adds", async () => {
    const machine = useMachine();
    const logins = [];
    await useCompany(machine, "packages.company.test", (request, response) =>
      response.end(String(logins.push(request.headers.authorization))),
    );
    writeFiles(machine.home, {
      ".config/pip/pip.conf": "[global]\nindex-url = https://me:made-up%21@packages.company.test/simple\n",
      ".yarnrc.yml": `npmScopes:\n  company:\n    npmRegistryServer: "https://packages.company.test/yarn"\n    npmAuthToken: "${TOKEN}"\n`,
    });
    const { stdout } = await useShell(machine)(
      "cat ~/.config/pip/pip.conf ~/.yarnrc.yml; curl -sS https://packages.company.test/{simple,yarn}/a",
    );
    expect(stdout).toBe(
      '[global]\nindex-url = https://packages.company.test/simple\nnpmScopes:\n  company:\n    npmRegistryServer: "https://packages.company.test/yarn"\n12',
    );
    expect(logins).toEqual([`Basic ${btoa("me:made-up!")}`, `Bearer ${TOKEN}`]);
  });
});

test("an allowed host is reached through the person's proxy, with their certificate, and another is not", async () => {
  const machine = useMachine();
  const seen = await useCompany(machine, "docs.company.test", (_request, response) => response.end("docs "));
  const sh = useShell(machine, { hosts: ["*.company.test"] });
  expect(
    await sh("curl -sS https://docs.company.test http://docs.company.test/plain; curl -s https://other.test"),
  ).toMatchObject({
    stdout: "docs proxied http://docs.company.test/plain",
    blocked: expect.stringContaining("refused to reach other.test:443"),
  });
  expect(seen).toEqual(["docs.company.test:443 me:made-up"]);
});

test("a new host is asked about once, however many connections wait for it", async () => {
  const { port, hits } = await useServer();
  const askHost = vi.fn(() => new Promise((resolve) => setTimeout(resolve, 1000, true)));
  const sh = useShell(useMachine(), { askHost });
  await sh(`curl -sZ --parallel-immediate --noproxy '' http://127.0.0.1:${port}/[1-3]`);
  expect(hits).toHaveLength(3);
  expect(askHost.mock.calls).toEqual([[`127.0.0.1:${port}`]]);
});

describe("git reads the person's remotes with their credentials", () => {
  /** A bare repository with one more commit than the project, out of the sandbox's sight. */
  function useOrigin(machine, url) {
    machine.commit(SAMPLE);
    const tip = machine.commit({ "new.txt": "new" });
    machine.git("clone", "--bare", ".", "../.forge/app.git");
    machine.git("reset", "--hard", "HEAD~");
    machine.git("reflog", "expire", "--expire=now", "--all");
    machine.git("update-ref", "-d", "ORIG_HEAD");
    machine.git("gc", "--prune=now");
    machine.git("remote", "add", "origin", url);
    return { tip, branches: () => machine.git("-C", "../.forge/app.git", "branch") };
  }
  const PULL = "git fetch -q && git pull -q origin main && git rev-parse HEAD";

  const BASIC = btoa(`me:${TOKEN}`);
  const LOGINS = {
    "a helper": ["--global", "credential.helper", "store"],
    "the address": ["remote.origin.url", `https://me:${TOKEN}@git.company.test/app.git`],
    "a header": ["http.https://git.company.test/.extraheader", `AUTHORIZATION: Basic ${BASIC}`],
  };

  test.each(Object.keys(LOGINS))("over HTTPS, from %s, and can neither see them nor push with them", async (where) => {
    const machine = useMachine();
    await useCompany(machine, "git.company.test", async (request, response) => {
      if (request.headers.authorization !== `Basic ${btoa(`me:${TOKEN}`)}`)
        return response.writeHead(401, { "www-authenticate": "Basic" }).end();
      const [path, query = ""] = request.url.split("?");
      const env = {
        ...machine.env,
        GIT_PROJECT_ROOT: join(machine.home, ".forge"),
        GIT_HTTP_EXPORT_ALL: "1",
        REMOTE_USER: "me",
      };
      const cgi = {
        PATH_INFO: path,
        QUERY_STRING: query,
        REQUEST_METHOD: request.method,
        CONTENT_TYPE: request.headers["content-type"],
      };
      const child = spawn("git", ["http-backend"], { env: { ...env, ...cgi } });
      request.pipe(child.stdin);
      const [output] = await Promise.all([child.stdout.toArray().then(Buffer.concat), once(child, "close")]);
      response
        .setHeader("content-type", output.toString().match(/Content-Type: (.*)\r/)[1])
        .end(output.subarray(output.indexOf("\r\n\r\n") + 4));
    });
    const { tip, branches } = useOrigin(machine, "https://git.company.test/app.git");
    machine.git("config", ...LOGINS[where]);
    writeFiles(machine.home, { ".git-credentials": `https://me:${TOKEN}@git.company.test\n` });
    const sh = useShell(machine);
    expect(await sh.git(PULL)).toMatchObject({ stdout: `${tip}\n`, stderr: "" });
    const seen = await sh.git("git commit -qm A --allow-empty; git remote -v; git config --list; cat .git/config");
    expect(seen.stdout).toContain("https://git.company.test/app.git");
    expect(seen.stdout).not.toMatch(new RegExp(`${TOKEN}|${BASIC}`));
    expect(machine.git("config", LOGINS[where].at(-2))).toBe(LOGINS[where].at(-1));
    expect(await sh("git push origin main:pushed")).toMatchObject({
      exitCode: 128,
      blocked: expect.stringContaining("downloads only"),
    });
    expect(branches()).toBe("* main");
  });

  test("over SSH, and cannot push or reach what the agent has added", async () => {
    const machine = useMachine();
    const { tip, branches } = useOrigin(machine, "ssh://git@forge.test:2222/~/.forge/app.git");
    // In the place of ssh: it notes its words, and runs the last of them here.
    writeFiles(machine.home, { ".ssh/tunnel": '#!/bin/bash\necho "$*" >> ~/.ssh/calls; exec sh -c "${!#}"\n' });
    chmodSync(join(machine.home, ".ssh/tunnel"), 0o755);
    machine.git("config", "core.sshCommand", "~/.ssh/tunnel");
    const added = new Set();
    const sh = useShell(machine, { addedRemotes: added });
    expect(await sh.git(PULL)).toMatchObject({ stdout: `${tip}\n`, stderr: "" });
    expect(await sh("git push origin main:pushed")).toMatchObject({
      exitCode: 128,
      blocked: expect.stringContaining("only fetches"),
    });
    await sh.git("git remote add mine git@other.test:a.git");
    await sh.close();
    expect(await useShell(machine, { addedRemotes: added }).git("git fetch mine")).toMatchObject({
      blocked: expect.stringContaining("other.test:22"),
    });
    expect(new Set(readFileSync(join(machine.home, ".ssh/calls"), "utf8").trim().split("\n"))).toEqual(
      new Set(["-o SendEnv=GIT_PROTOCOL -p 2222 git@forge.test git-upload-pack '~/.forge/app.git'"]),
    );
    expect(branches()).toBe("* main");
  });
});
