import { isSecretVariable } from "../../base/secrets/index.ts";

// People and CI services keep logins in git's config: in a remote's address, in a header, or under a key of some tool's.

const SECRET_KEY = /^\s*[\w-]*(token|pass(word)?|secret|key(?<!signingkey)|extraheader)\s*=|password=/i;
const SECTION = /^\s*\[[^\]]*\]\s*$/;
/** A setting may follow its section's name on one line. */
const SECTION_THEN_SETTING = /^(\ufeff?[ \t]*\[(?:"(?:[^"\\\n]|\\.)*"|[^\]"\n])*\])(?=[ \t]*\w)/gm;
const VALUE = /=[ \t]*(?:"((?:[^"\\]|\\.)*)"|([^#;]*))/;
const LOGIN = /(https?:\/\/)([^/\s]*)@/g;
/** A user's name is shorter, and a token may stand in its place. */
const MIN_TOKEN_LENGTH = 32;

export function withoutSecrets(config: string): string {
  return linesOf(config)
    .filter((line) => !isSecret(line))
    .join("\n");
}

/** The secrets themselves. A user's name and the path of a key are none. */
export function secretsInConfig(config: string): string[] {
  const logins = [...config.matchAll(LOGIN)].flatMap(([, , login = ""]) => {
    const parts = login.split(":");
    return parts.filter((part, index) => index > 0 || part.length >= MIN_TOKEN_LENGTH || isSecretVariable("", part));
  });
  const values = linesOf(config)
    .filter(isSecret)
    .map((line) => line.match(VALUE)?.slice(1).join("").trim() ?? "")
    .filter((value) => !/^[~/]/.test(value));
  return [...logins, ...values].filter(Boolean);
}

function linesOf(config: string): string[] {
  return config
    .replace(LOGIN, "$1")
    .replace(SECTION_THEN_SETTING, "$1\n")
    .split(/(?<!\\\r?)\n/);
}

function isSecret(line: string): boolean {
  return !SECTION.test(line) && (SECRET_KEY.test(line) || isSecretVariable("", line));
}
