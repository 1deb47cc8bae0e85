import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { isSecretVariable } from "../../../base/secrets/index.ts";
import { findProgram, personsEnvironment, run, trustedFolders } from "../../../base/system/index.ts";
import type { Overrides } from "../access.ts";
import { readSettings } from "../settings-file.ts";

const ASK_TIMEOUT_MS = 10_000;

const REGISTRY_VARIABLE =
  /^(npm_config_.*registry|yarn_.*registry.*|corepack_npm_registry|(pip|uv)_.*index(_url)?|goproxy|cargo_registries_.*_index)$/i;

/** Files in the home folder that name registries. A project's own files are a repository's text, and grant nothing. */
const SETTINGS_FILES = [
  ".npmrc",
  ".yarnrc",
  ".yarnrc.yml",
  ".config/pip/pip.conf",
  ".pip/pip.conf",
  ".config/uv/uv.toml",
  ".cargo/config.toml",
];
/** pip lets a list of addresses go on over indented lines. */
const REGISTRY_SETTING = /^[^#;=\n]*(registry|index|url)[^=\n]*?[=: ].*(\n[ \t]+https?:.*)*$/gim;
/** Settings that name places or services of the host, which a contained tool has its own of. */
const HOST_SETTING = /proxy|cache|store|cafile|ca_?info|certfile|keyfile|^cert$/i;

const SECRET_SETTING = /auth|token|password|key$|otp$/i;

/** How to ask each package manager where it goes when nothing says otherwise. */
const QUESTIONS: { argv: [string, ...string[]]; answer?: RegExp }[] = [
  { argv: ["npm", "config", "get", "registry"] },
  { argv: ["yarn", "config", "get", "registry"] },
  { argv: ["go", "env", "GOPROXY"] },
  { argv: ["pip", "install", "--help"], answer: /Package\s+Index\s+\(default[^)]*/ },
];

/** The user's settings files, each with its text. npm and Yarn fill in variables. */
export function settingsFiles(): [file: string, text: string][] {
  const env = personsEnvironment();
  return SETTINGS_FILES.map((name) => join(homedir(), name)).flatMap((file): [string, string][] => {
    const text = readSettings(file).replaceAll("\r", "");
    return text
      ? [[file, text.replace(/\$\{(\w+)(?:\?|:?-([^}]*))?\}/g, (_, name, other = "") => env[name] ?? other)]]
      : [];
  });
}

export function npmSettings(): Map<string, string> {
  const text = settingsFiles().find(([file]) => file.endsWith("/.npmrc"))?.[1] ?? "";
  const lines = text.matchAll(/^[ \t]*([^\s#;=]+)[ \t]*=[ \t]*(["']?)(.*?)\2[ \t]*$/gm);
  return new Map([...lines].map(([, key = "", , value = ""]) => [key, value]));
}

function registryVariables(): [string, string][] {
  const variables = Object.entries(personsEnvironment()).filter(([name]) => REGISTRY_VARIABLE.test(name));
  return variables.map(([name, value = ""]) => [name, value]);
}

/** The registries in the user's environment and settings files. Quick. */
export function registryUrls(): URL[] {
  const settings = settingsFiles().flatMap(([, text]) => text.match(REGISTRY_SETTING) ?? []);
  return [...registryVariables().map(([, value]) => value), ...settings].flatMap(urlsIn);
}

/** The same, as `host:port`. */
export function configuredRegistries(): string[] {
  return registryUrls().map(hostOf);
}

/** The registries that the installed package managers say they use. Slow, so each is a question to ask when needed. */
export function registryQuestions(): (() => Promise<string[]>)[] {
  return QUESTIONS.map(({ argv: [name, ...args], answer = /.*/s }) => {
    let hosts: Promise<string[]> | undefined;
    const ask = async (): Promise<string[]> => {
      const program = findProgram(name);
      if (!program) return [];
      // Asked from the root folder, where no project's settings apply.
      const env = {
        ...process.env,
        PATH: trustedFolders().join(delimiter),
        COLUMNS: "500",
        COREPACK_ENABLE_NETWORK: "0",
      };
      const { stdout } = await run({
        argv: [program, ...args],
        cwd: "/",
        env,
        signal: AbortSignal.timeout(ASK_TIMEOUT_MS),
      });
      return urlsIn(stdout.toString().match(answer)?.[0] ?? "").map(hostOf);
    };
    return () => (hosts ??= ask());
  });
}

function urlsIn(text: string): URL[] {
  return (text.match(/https?:\/\/[^\s"',|)]+/g) ?? []).flatMap((address) => URL.parse(address) ?? []);
}

export function portOf(url: URL): number {
  return Number(url.port) || (url.protocol === "https:" ? 443 : 80);
}

export function hostOf(url: URL): string {
  return `${url.hostname}:${portOf(url)}`;
}

const withoutLogin = (text: string): string => text.replace(/:\/\/[^/\s]*@/g, "://");

/** The user's settings without their tokens and passwords, so that contained tools go to the same registries. */
export function publicSettings(): { overrides: Overrides; environment: NodeJS.ProcessEnv } {
  const secrets = Object.entries(personsEnvironment())
    .flatMap(([name, value = ""]) => (value && isSecretVariable(name, value) ? [value] : []))
    .map(withoutLogin);
  const isPublic = (line: string): boolean => {
    const [, key = "", value = ""] = line.match(/^\s*(?:@[\w.-]+:)?(.*?)\s*(?:=|: | "|$)(.*)/) ?? [];
    if (/^[#;]/.test(key) || (value && (HOST_SETTING.test(key) || SECRET_SETTING.test(key)))) return false;
    return !isSecretVariable("", value) && !secrets.some((secret) => !URL.canParse(secret) && value.includes(secret));
  };
  const clean = (text: string): string => withoutLogin(text).split("\n").filter(isPublic).join("\n");
  return {
    overrides: settingsFiles().map(([file, text]) => [file, { content: clean(text) }]),
    environment: Object.fromEntries(
      registryVariables()
        .map(([name, value]) => [name, withoutLogin(value)] as const)
        .filter(([name, value]) => !isSecretVariable(name, value)),
    ),
  };
}
