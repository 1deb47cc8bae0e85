import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { loadConfig } from "../../base/config/index.ts";
import { isSecretVariable } from "../../base/secrets/index.ts";
import { agentFolder, packageRoot, personsEnvironment, readText } from "../../base/system/index.ts";
import { shellWord, words } from "../../base/text/index.ts";

/** How the variables of Pi's own providers start. A test holds this against Pi's source. */
const PROVIDERS = words(`
  PI ANTHROPIC OPENAI AZURE_OPENAI GEMINI GOOGLE_CLOUD_API GOOGLE_APPLICATION COPILOT OPENROUTER AI_GATEWAY AWS_BEARER
  ANT_LING BASETEN CEREBRAS DEEPSEEK FIREWORKS GROQ KIMI META_API MINIMAX MISTRAL MOONSHOT NVIDIA OPENCODE QWEN RADIUS
  TOGETHER TYPESAFE XAI XIAOMI ZAI LLAMA
`);
/** These keys open much more than a model, so Pi keeps them only where it seems to use that provider. */
const SHARED_KEYS = { bedrock: "AWS", huggingface: "HF", cloudflare: "CLOUDFLARE" };
/** Files in which the user can name a variable for a provider or an MCP server. */
const PI_FILES = ["settings.json", "models.json", "auth.json", "mcp.json"];

/** The command that makes `belay` run this very copy. */
export function linkCommand(): string {
  return `npm install --global --ignore-scripts ${shellWord(packageRoot())}`;
}

/** The secret variables that neither Pi, its provider nor an MCP server needs, and that the user has not named. */
export async function unneededSecrets(args: readonly string[], cwd: string): Promise<string[]> {
  const secrets = Object.entries(personsEnvironment()).flatMap(([name, value = ""]) =>
    // Pi reaches its provider through the proxy, whose address may hold a password.
    isSecretVariable(name, value) && !/_proxy$/i.test(name) ? [name] : [],
  );
  const startsWith = (name: string, starts: readonly string[]): boolean =>
    starts.some((start) => name.startsWith(`${start}_`));
  const others = secrets.filter((name) => !startsWith(name, PROVIDERS));
  if (others.length === 0) return [];

  const projects = settingsIn(join(cwd, ".pi"));
  const settings = settingsIn(agentFolder()) + (projects && (await isTrusted(args, cwd)) ? projects : "");
  const named = new Set([...(settings.match(/\w+/g) ?? []), ...namedByUser()]);
  const chosen = [
    ...[...settings.matchAll(/"defaultProvider"\s*:\s*"([^"]+)/g)].map((match) => match[1] ?? ""),
    ...args
      .filter((_arg, index) => /^--(provider|models?)$/.test(args[index - 1] ?? ""))
      .map((arg) => arg.split("/")[0] ?? ""),
  ];
  // With nothing chosen and no other key, Pi takes whichever provider it finds a key for.
  const isOpenChoice = chosen.length === 0 && others.length === secrets.length && !/"(type|apiKey)"/.test(settings);
  const inUse = [
    ...chosen.map((provider) => provider.toUpperCase().replace(/\W/g, "_")),
    ...Object.entries(SHARED_KEYS).flatMap(([provider, start]) =>
      isOpenChoice || (settings + chosen).includes(provider) ? [start] : [],
    ),
  ];
  return others.filter((name) => !named.has(name) && !startsWith(name, inUse));
}

function settingsIn(folder: string): string {
  const files = existsSync(`${folder}/`) ? PI_FILES.map((name) => join(folder, name)) : [];
  return files
    .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile())
    .map((file) => `${readText(file)}\n`)
    .join("");
}

/** A repository that nobody has trusted must not keep a secret in Pi's environment just by naming it. */
async function isTrusted(args: readonly string[], cwd: string): Promise<boolean> {
  if (args.includes("--no-approve") || args.includes("-na")) return false;
  if (args.includes("--approve") || args.includes("-a")) return true;
  return (await import("../../features/roles/index.ts")).isTrustedFolder(cwd);
}

function namedByUser(): string[] {
  try {
    return loadConfig().environment.keep;
  } catch {
    // The session reports a bad config, where the person can mend it and go on.
    return [];
  }
}
