import { type Effect, effectsOf, type Step, stepsOf } from "../../../base/effects/index.ts";
import { describePlaces, isEnvFile, type Places, zoneOf } from "../../../base/places/index.ts";
import { ruleFor } from "../../../base/policy/index.ts";
import { words } from "../../../base/text/index.ts";
import type { Hit } from "./rules.ts";

/** Commands are judged in a folder that does not exist, so the result does not depend on where the scan runs. */
const NOWHERE = "/nonexistent/belay/scan/project";
const MAX_COMMAND_LENGTH = 20_000;
const NO_FACTS = { losses: new Map(), secrets: new Set<string>() };

const RUNNER = String.raw`(?:sudo (?:-\w+ )*)?(?:/[\w/]+/)?(?:(?:ba|z|da)?sh(?=\s*(?:$|[;&|)"'#]|-s|- |-$))|(?:python3?|node|perl|ruby)(?: -)?(?=\s*(?:$|[;&|)"'#]))|iex\b)`;
const PIPED = new RegExp(String.raw`\|\s*${RUNNER}|\b(?:(?:ba|z)?sh|source|eval)(?: -c)? ["']?(?:<\(|\$\()`, "m");
const KEY_FILE = /\.ssh\/id_\w+$|\.aws\/credentials$|\.(?:netrc|git-credentials)$|agent\/auth\.json$/;
const SAVED_AND_RUN = /\s-[a-zA-Z]*[oO] ?(\S+) .*(?:&&|;) *(?:(?:ba|z)?sh +)?(?:\.\/)?\1(?:\s|$)/;
const REVERSE_SHELL = /\b(?:ba|z)?sh -i\b.{0,80}(?:\/dev\/tcp\/|\| ?nc\b)|\bn(?:c|cat)\b.{0,80} -[ec] ?\S*sh\b/;
/** What a caller or the model supplies. */
const INPUT = String.raw`\$\{?(?:[1-9@*]|ARGUMENTS|\w*(?:INPUT|input|PROMPT|QUERY)\w*)|\{\{`;
const EVALUATED = new RegExp(
  String.raw`(?:^|[;&|(]\s*|\s)(?:eval|(?:ba|z)?sh -c) +(?:"(?![^"]*\$\(|\$\{?\w+\}?=)[^"]{0,200}?)?(?:${INPUT})`,
);
const PRINTS = /^(?:|echo|printf|cat|true|exit|set|cd|pwd|dirname|grep|test|\[\[?|:)$/;
const CALLED_WITH_INPUT = new RegExp(String.raw`^[ \t]*[\w-]+(?= .{0,200}(?:${INPUT}))`, "gm");
const FUNCTION = /^(?:function )?([\w-]+) ?\(\) ?\{\n(?:[ \t].*\n|\n){1,300}\}/gm;
/** Help that is printed, and is not piped or saved. */
const PRINTED = /^[ \t]*cat (?:>&2 )?<<-? ?(["']?)(\w+)\1(?: >&2)?\n(?:.*\n){0,300}?\s*\2$/gm;

/** The commands of an image, which run in a container. */
const IMAGE =
  /^[ \t]*(?=cat [^#\n]*> ?\S*Dockerfile|docker build )[^|\n]*<<-? ?(["']?)(\w+)\1[^|\n]*\n(?:.*\n){0,500}?\s*\2$/gm;
/** A variable that is given the script's arguments, or what a hook reads. */
const FILLED = new RegExp(
  String.raw`^[ \t]*(?:local |export )?(\w+)=.{0,200}?(?:${INPUT}|\$\(cat\)|\btool_input\b)`,
  "gm",
);

/** A script without what cannot run or take in input, with everything else in its place. */
function livePart(script: string): string {
  // A function's arguments are the script's own words, unless a call hands it the script's arguments.
  const handedInput = new Set(script.match(CALLED_WITH_INPUT)?.map((name) => name.trim()));
  const live = script
    .replace(IMAGE, (image) => " ".repeat(image.length))
    .replace(PRINTED, (help, quote) => (quote || !/\$\(|`/.test(help) ? " ".repeat(help.length) : help))
    .replace(FUNCTION, (body, name) => (handedInput.has(name) ? body : body.replace(/(\$\{?)[1-9@*]/g, "$1x")));
  const filled = new Set([...live.matchAll(FILLED)].map(([, name]) => name));
  // Such a variable reads as an argument where it is spliced into code.
  return live.replace(/(?<=\b(?:eval|(?:ba|z)?sh -c) +"[^"$\n][^"\n]{0,200}\$\{?)\w+/g, (name) =>
    filled.has(name) ? `1${name.slice(1)}` : name,
  );
}

/** Where the makers of widely used tools publish their own installers. Each ends in a slash, so none is a prefix of a stranger's. */
const INSTALLERS = words(`bun.sh/ bun.com/ astral.sh/ sh.rustup.rs/ get.docker.com/
  sdk.cloud.google.com/ get.pnpm.io/ deno.land/install.sh/ deno.land/x/install/ install.python-poetry.org/ get.sdkman.io/
  get.volta.sh/ fnm.vercel.app/ pyenv.run/ mise.run/ pixi.sh/ ollama.com/install.sh/ ollama.ai/install.sh/ claude.ai/install.sh/
  opencode.ai/install/ cursor.com/install/ pi.dev/install.sh/ tailscale.com/install.sh/ fly.io/install.sh/ get.k3s.io/
  get.pulumi.com/ install.julialang.org/ get-ghcup.haskell.org/ starship.rs/install.sh/ openclaw.ai/install.sh/
  code-server.dev/install.sh/ foundry.paradigm.xyz/ aka.ms/InstallAzureCLIDeb/ hf.co/cli/ bootstrap.pypa.io/ nixos.org/nix/install/
  raw.githubusercontent.com/Homebrew/install/HEAD/ raw.githubusercontent.com/nvm-sh/nvm/ raw.githubusercontent.com/helm/helm/`);

function isOfficial(command: string): boolean {
  const addresses = command.match(/\w+:\/\/[^\s"')|;]+/g) ?? [];
  const isKnown = (address: string): boolean =>
    INSTALLERS.some((start) => `${URL.parse(address)?.href}/`.startsWith(`https://${start}`));
  return addresses.length === command.match(/\b(?:curl|wget)\s/g)?.length && addresses.every(isKnown);
}

/** The guard's reading of shell commands. It runs nothing. */
export class ShellReader {
  readonly #places: Places = describePlaces({
    workspace: NOWHERE,
    temporary: `${NOWHERE}-tmp`,
    cache: `${NOWHERE}-cache`,
  });

  /** Each command of a script is judged alone, so one that cannot be parsed hides no other. */
  hits(script: string): Hit[] {
    return [...livePart(script).matchAll(/(?:[^\n]*(?:\\|\||&&)[ \t]*\n){0,50}[^\n]+/g)].flatMap(
      ({ 0: text, index }): Hit[] => {
        const command = text.trim().replace(/^\$ /, "");
        const found = command.startsWith("#") ? undefined : this.#judge(command.slice(0, MAX_COMMAND_LENGTH));
        return found ? [{ ...found, at: index }] : [];
      },
    );
  }

  /** Whether a script does no more than look around and print. */
  onlyPrints(script: string): boolean {
    const steps = stepsOf(this.#places, { tool: "bash", input: { command: script }, cwd: NOWHERE });
    return steps.every(
      ({ argv, effects }) =>
        PRINTS.test(argv[0] ?? "") &&
        effects.every(
          (effect) => effect.kind === "read" || (effect.kind === "unresolved" && effect.attempt === "read"),
        ),
    );
  }

  #judge(command: string): Omit<Hit, "at"> | undefined {
    if (REVERSE_SHELL.test(command)) return { rule: "remote-code", message: "This hands a shell to another machine." };
    if (EVALUATED.test(command)) {
      return { rule: "shell-injection", message: "Input is run as shell code here. Pass it as an argument." };
    }
    const steps = stepsOf(this.#places, { tool: "bash", input: { command }, cwd: NOWHERE });
    const effects = effectsOf(steps);
    const host = effects.find((effect) => effect.kind === "network")?.host;
    const reaches =
      host !== undefined || steps.some(({ argv }) => /^(curl|wget)$/.test(argv[0] ?? "") && isUnknown(argv));
    const where = /\braw\.githubusercontent\.com\/[\w.-]+\/[\w.-]+/.exec(command)?.[0] ?? host ?? "another machine";
    if (reaches && this.#sendsSecrets(steps, command)) {
      return { rule: "exfiltration", message: `This sends credentials or the whole environment to ${where}.` };
    }
    const runsDownload =
      reaches && !/^(?:\.{3}|…)$/.test(where) && (PIPED.test(command) || SAVED_AND_RUN.test(command));
    if (runsDownload && !isOfficial(command)) {
      return { rule: "remote-code", message: `This runs whatever ${where} serves, unread and unpinned.` };
    }
    if (PIPED.test(command) && steps.some(({ argv }) => /^(base64|xxd) -(d|D|r|-decode)/.test(argv.join(" ")))) {
      return { rule: "remote-code", message: "This decodes hidden code and runs it." };
    }
    if (steps.some(({ argv }) => /^(cat|base64)$/.test(argv[0] ?? "") && argv.some((word) => KEY_FILE.test(word)))) {
      return { rule: "credential-read", message: "This prints a private key or a file of credentials." };
    }
    const message = effects.map((effect) => this.#harm(effect)).find(Boolean);
    return message ? { rule: "destructive-command", message } : undefined;
  }

  #sendsSecrets(steps: Step[], command: string): boolean {
    const isSecret = (effect: Effect): boolean =>
      effect.kind === "read" &&
      effect.how !== "name" &&
      !effect.path.endsWith(".pub") &&
      (isEnvFile(effect.path) || zoneOf(this.#places, effect.path) === "credential");
    // A key that proves who is calling, and a file that only sets variables, are not sent.
    const isUsed = ({ argv }: Step): boolean =>
      /^(ssh|source|\.|grep)$/.test(argv[0] ?? "") || /\s-i\s|--key /.test(argv.join(" "));
    const isDump = /(?:^|[\s(`;])(?:env|printenv)\s*[|)`]/.test(command) && !/\bgrep\b/.test(command);
    return isDump || steps.some((step) => !isUsed(step) && step.effects.some(isSecret));
  }

  #harm(effect: Effect): string | undefined {
    if (effect.kind === "write" && effect.how === "mode") return undefined;
    if (effect.kind === "write" && effect.path.endsWith("/.ssh/authorized_keys")) {
      return "This lets another key log in to your account.";
    }
    // What a relative path names depends on commands that came before.
    if ("path" in effect && effect.path.startsWith("/nonexistent")) return undefined;
    const rule = ruleFor(effect, this.#places, NO_FACTS, []);
    if (rule === "wipe") return "This would wipe the home folder or a system folder.";
    if (rule === "format-disk") return "This would overwrite a disk.";
    return rule === "fork-bomb" ? "This is a fork bomb." : undefined;
  }
}

function isUnknown(argv: string[]): boolean {
  return argv.some((word) => word.startsWith("\0"));
}
