import { homedir } from "node:os";
import { join } from "node:path";
import { readSettings } from "../settings-file.ts";
import { npmSettings, registryUrls, settingsFiles } from "./registries.ts";

/** A credential of the person's that the proxy adds to some requests. No command ever sees it. */
export interface Login {
  origin: string;
  forGit?: boolean;
  covers(method: string, url: URL): boolean;
  /** The value of `Authorization`. */
  header: string | undefined;
  /** Called when the server asks for a login. Says whether there is a new one to try. */
  renew?(): Promise<boolean>;
}

/** Where npm, Verdaccio, Artifactory and Nexus would show a token or hand one out. */
const ACCOUNT_PATH =
  /\/-\/(npm\/v1\/(tokens|user)|user|v1\/login)|\/api\/(npm\/(.+\/)?auth(\/|$)|security|user)|\/access\/api\/|\/service\/rest\//i;

export function basic(user: string, password: string): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
}

/** The logins in the user's package-manager settings, the most specific first. They serve downloads only. */
export function registryLogins(): Login[] {
  const registries = registryUrls();
  return [...npmLogins(registries), ...yarnLogins(), ...registries.flatMap(addressLogins)]
    .sort(([a], [b]) => b.pathname.length - a.pathname.length)
    .map(([{ origin, pathname }, header]) => ({
      origin,
      header,
      covers(method, url) {
        const path = decodeURIComponent(url.pathname).replace(/\/+/g, "/");
        const isUnder = url.origin === origin && `${path}/`.startsWith(pathname.replace(/\/?$/, "/"));
        return isUnder && ["GET", "HEAD"].includes(method) && !ACCOUNT_PATH.test(path) && !/\/\.\.|[;\\]/.test(path);
      },
    }));
}

type Found = [prefix: URL, header: string];

/** npm names a registry without its scheme. A token goes over plain HTTP only where the user named such a registry. */
function npmLogins(registries: readonly URL[]): Found[] {
  const settings = npmSettings();
  return [...settings].flatMap(([key, value]): Found[] => {
    const [, place, kind] = key.match(/^(\/\/.+):(_authToken|_auth|_password)$/) ?? [];
    const plain = URL.parse(`http:${place}`);
    if (!place || !plain || !value) return [];
    const prefix = registries.some(({ origin }) => origin === plain.origin) ? plain : new URL(`https:${place}`);
    if (kind !== "_password") return [[prefix, `${kind === "_auth" ? "Basic" : "Bearer"} ${value}`]];
    return [[prefix, basic(settings.get(`${place}:username`) ?? "", Buffer.from(value, "base64").toString())]];
  });
}

/** In each block of .yarnrc.yml, a token belongs to the server beside it. */
function yarnLogins(): Found[] {
  const text = settingsFiles().find(([file]) => file.endsWith(".yarnrc.yml"))?.[1] ?? "";
  return text.split(/^(?= *[^\s#][^\n]*: *$)/m).flatMap((block): Found[] => {
    const value = (key: string): string | undefined => block.match(new RegExp(`${key}: *["']?([^\\s"']+)`))?.[1];
    const named = block.match(/^ *["']?(?:https?:)?(\/\/[^\s"']+?)["']?: *$/m)?.[1];
    const [server, token] = [URL.parse(value("npmRegistryServer") ?? `https:${named ?? ""}`), value("npmAuthToken")];
    return server && token ? [[server, `Bearer ${token}`]] : [];
  });
}

/** A login in the address itself, or for its host in ~/.netrc. Such an index keeps its files beside its own path. */
function addressLogins(url: URL): Found[] {
  const root = new URL(url.origin);
  if (url.username) return [[root, basic(decodeURIComponent(url.username), decodeURIComponent(url.password))]];
  const entry = readSettings(join(homedir(), ".netrc"))
    .split(/\b(?=(?:machine|default)\s)/)
    .find((each) => each.split(/\s+/)[1] === url.hostname);
  const field = (name: string): string | undefined => entry?.match(new RegExp(`\\s${name}\\s+(\\S+)`))?.[1];
  return entry ? [[root, basic(field("login") ?? "", field("password") ?? "")]] : [];
}
