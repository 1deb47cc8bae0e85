import { spawn } from "node:child_process";
import { delimiter } from "node:path";
import { type Duplex, pipeline } from "node:stream";
import { outside, refuseOwnProgram, type Setting, tryGit } from "../../../base/git/index.ts";
import type { Places } from "../../../base/places/index.ts";
import { personsEnvironment, trustedFolders } from "../../../base/system/index.ts";
import { oneLine, shellWord } from "../../../base/text/index.ts";
import { basic, type Login } from "./logins.ts";
import { hostOf } from "./registries.ts";

// Git runs contained, and only its transport happens outside: the proxy adds the person's login to the requests that
// read one of their remotes, and starts their ssh for `git-upload-pack`. Neither can write to the remote.

const CREDENTIAL_TIMEOUT_MS = 30_000;

interface SshTarget {
  /** With its user, if it has one. */
  destination: string;
  port: string | undefined;
  path: string;
}

/** The hosts of the web remotes among these addresses, as `host:port`. */
export function remoteHosts(urls: readonly string[]): string[] {
  return webRemotes(urls).map(hostOf);
}

function webRemotes(urls: readonly string[]): URL[] {
  return urls.flatMap((url) => (/^https?:\/\//.test(url) && URL.parse(url)) || []);
}

export function gitLogins(places: Places, settings: readonly Setting[], urls: readonly string[]): Login[] {
  return webRemotes(urls).map((remote) => {
    const path = remote.pathname.replace(/(\.git)?\/?$/, "");
    const reads = [path, `${path}.git`].flatMap((base) => [
      `GET ${base}/info/refs?service=git-upload-pack`,
      `POST ${base}/git-upload-pack`,
    ]);
    const login: Login = {
      origin: remote.origin,
      forGit: true,
      header: extraHeader(settings, remote),
      covers: (method, url) => url.origin === remote.origin && reads.includes(`${method} ${url.pathname}${url.search}`),
      async renew() {
        login.header = await askHelper(places, settings, remote);
        return login.header !== undefined;
      },
    };
    return login;
  });
}

/** The login that a CI service leaves in `http.extraHeader`, for all addresses or for those under one. */
function extraHeader(settings: readonly Setting[], { origin, pathname }: URL): string | undefined {
  const applies = (key: string): boolean => {
    const [isHeader, prefix = origin] = key.match(/^http\.(?:(.+)\.)?extraheader$/) ?? [];
    return isHeader !== undefined && `${origin}${pathname}/`.startsWith(prefix.replace(/\/?$/, "/"));
  };
  const AUTHORIZATION = /^authorization:\s*/i;
  return settings
    .findLast(({ key, value }) => applies(key) && AUTHORIZATION.test(value))
    ?.value.replace(AUTHORIZATION, "");
}

async function askHelper(places: Places, settings: readonly Setting[], remote: URL): Promise<string | undefined> {
  const { stdout } = await outside(
    places,
    settings,
    AbortSignal.timeout(CREDENTIAL_TIMEOUT_MS),
    ({ folder, options }) => tryGit(folder, ["credential", "fill"], { ...options, input: `url=${remote.href}\n\n` }),
  );
  const field = (name: string): string | undefined => stdout.toString().match(new RegExp(`^${name}=(.*)`, "m"))?.[1];
  const password = field("password");
  return password === undefined ? undefined : basic(field("username") ?? "", password);
}

function sshRemote(url: string): SshTarget | undefined {
  const [, destination, port, path] =
    url.match(/^(?:git\+)?ssh:\/\/([^/:]+)(?::(\d+))?(?:\/(?=~))?(.+)/) ?? url.match(/^([^/:]+)():(?!\/\/)(.+)/) ?? [];
  return destination && path ? { destination, port: port || undefined, path } : undefined;
}

/** What git asked its ssh to do, if that is to read a repository. */
function readingIn(args: unknown): SshTarget | undefined {
  const words = Array.isArray(args) ? args.join(" ") : "";
  const [, port, destination, path] =
    words.match(
      /^(?:-o SendEnv=GIT_PROTOCOL )?(?:-[46] )?(?:-p (\d+) )?(\w[\w.@-]*) git-upload-pack '([^-'\n][^'\n]*)'$/,
    ) ?? [];
  return destination && path ? { destination, port, path } : undefined;
}

interface SshOptions {
  places: Places;
  settings: readonly Setting[];
  urls(): readonly string[];
  admit(host: string): Promise<boolean>;
  report(problem: string): void;
}

/** Serves `ssh.helper.ts`: runs the person's ssh to read one of their remotes, or a host that they allow. */
export function createSshRelay({
  places,
  settings,
  urls,
  admit,
  report,
}: SshOptions): (args: unknown, client: Duplex) => Promise<void> {
  return async (args, client) => {
    const target = readingIn(args);
    if (!target) report("In the sandbox, ssh only fetches. Send `git push REMOTE BRANCH` as a command of its own.");
    const isRemote = urls().some((url) => JSON.stringify(sshRemote(url)) === JSON.stringify(target));
    if (!target || !(isRemote || (await admit(`${target.destination.replace(/.*@/, "")}:${target.port ?? 22}`))))
      return void client.end("HTTP/1.1 403 Forbidden\r\n\r\n");

    const env = { ...personsEnvironment(), PATH: trustedFolders(places.workspace).join(delimiter) };
    const { GIT_SSH_COMMAND, GIT_SSH } = personsEnvironment();
    const program =
      GIT_SSH_COMMAND ??
      settings.findLast(({ key }) => key === "core.sshcommand")?.value ??
      shellWord(GIT_SSH ?? "ssh");
    refuseOwnProgram(places, "core.sshCommand", program);
    const isVersion2 = (args as string[]).includes("SendEnv=GIT_PROTOCOL");
    const words = [
      ...(isVersion2 ? ["-o", "SendEnv=GIT_PROTOCOL"] : []),
      ...(target.port ? ["-p", target.port] : []),
      ...[target.destination, `git-upload-pack '${target.path}'`],
    ];
    const child = spawn(
      "/bin/sh",
      ["-c", `exec ${/^\w+=/.test(program) ? "env " : ""}${program} "$@"`, "ssh", ...words],
      {
        cwd: "/",
        env: { ...env, GIT_PROTOCOL: isVersion2 ? "version=2" : undefined },
        detached: true,
      },
    );
    child.on("error", () => client.destroy());
    child.stderr
      .once("data", (text) => report(`ssh, which Belay ran outside the sandbox, said: ${oneLine(String(text), 400)}`))
      .resume();
    client.on("close", () => child.kill()).write("HTTP/1.1 200 Connection Established\r\n\r\n");
    client.pipe(child.stdin.on("error", () => {}));
    pipeline(child.stdout, client, () => {});
  };
}
