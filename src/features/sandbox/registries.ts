import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { findProgram, readText, run, trustedFolders } from "../../base/system/index.ts";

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
const REGISTRY_SETTING = /^[^#;=\n]*(registry|index|url)[^=\n]*?[=: ].*$/gim;

/** How to ask each package manager where it goes when nothing says otherwise. */
const QUESTIONS: { argv: [string, ...string[]]; answer?: RegExp }[] = [
  { argv: ["npm", "config", "get", "registry"] },
  { argv: ["yarn", "config", "get", "registry"] },
  { argv: ["go", "env", "GOPROXY"] },
  { argv: ["pip", "install", "--help"], answer: /Package\s+Index\s+\(default[^)]*/ },
];

/** The registries in the user's environment and settings files, as `host:port`. Quick. */
export function configuredRegistries(): string[] {
  const variables = Object.entries(process.env).filter(([name]) => REGISTRY_VARIABLE.test(name));
  const settings = SETTINGS_FILES.flatMap((file) => readText(join(homedir(), file))?.match(REGISTRY_SETTING) ?? []);
  return [...variables.map(([, value]) => value ?? ""), ...settings].flatMap(hostsIn);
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
      return hostsIn(stdout.toString().match(answer)?.[0] ?? "");
    };
    return () => (hosts ??= ask());
  });
}

function hostsIn(text: string): string[] {
  return (text.match(/https?:\/\/[^\s"',|)]+/g) ?? []).flatMap((address) => {
    const url = URL.parse(address);
    return url ? [hostOf(url)] : [];
  });
}

export function hostOf(url: URL): string {
  return `${url.hostname}:${url.port || (url.protocol === "https:" ? 443 : 80)}`;
}

/** The user's .npmrc without its tokens and passwords, so that a contained npm goes to the same registry. */
export function publicNpmSettings(): string {
  const lines = readText(join(homedir(), ".npmrc"))?.split(/\r?\n/) ?? [];
  return lines
    .filter((line) => /^\s*(@[\w.-]+:)?[a-z][a-z-]*(\[\])?\s*=/.test(line))
    .filter((line) => !/^[^=]*(auth|token|password|key|otp|proxy|cache|store)|\$\{/.test(line))
    .map((line) => `${line.replace(/:\/\/[^/@]*@/, "://")}\n`)
    .join("");
}
