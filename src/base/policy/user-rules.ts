import { basename, resolve } from "node:path";
import picomatch from "picomatch";
import type { Rule } from "../config/index.ts";
import { type Effect, entryAt, matcher, Options, type Step, stepsOf } from "../effects/index.ts";
import { hostPath, isEnvFile, matchesHost, type Places, zoneOf } from "../places/index.ts";
import { BelayError, expandHome, isInside, realPath } from "../system/index.ts";
import { oneLine } from "../text/index.ts";

/** A user's rule, ready to be matched. */
export interface UserRule {
  rule: Rule;
  coversStep(step: Step, tool: string): boolean;
  coversEffect(effect: Effect): boolean;
  /** Whether it names this very credential, and not just something that holds it. */
  names(effect: Effect): boolean;
}

/** Words that make a push force, delete, or send more than the refs that it names. */
const WIDENS_PUSH = /^(\+|:|-[a-z]*[fd]|--(?!dry-run)(fo(?!llow)|de|mi|pru|ta|al|br))/;

/** Throws if a rule fails one of its own examples. */
export function compileRules(places: Places, rules: readonly Rule[]): UserRule[] {
  return rules.map((rule) => {
    // An accented letter has two spellings that look alike. A refusal covers both, and leave only the one written.
    const spell = (text: string): string => (rule.verdict === "allow" ? text : text.normalize());
    const commands = rule.command?.map((pattern) => commandTest(spell(pattern), rule.verdict === "allow"));
    const expression = rule.matches === undefined ? undefined : new RegExp(spell(rule.matches), "s");
    const paths = rule.path?.map((pattern) => pathPattern(places, pattern, rule.verdict !== "allow", spell)) ?? [];
    const tools = rule.tool?.map((pattern) => matcher(pattern)) ?? [];
    // An allow rule opens only the web's ports, as `network.allow` does. The others hold for any.
    const anyPort = (entry: string, host: string): string =>
      rule.verdict === "allow" || entry.includes(":") ? host : host.replace(/:\d+$/, "");
    const compiled: UserRule = {
      rule,
      coversStep(step, tool) {
        if (rule.verdict === "allow" && step.effects.some((effect) => exceeds(rule, effect))) return false;
        if (!commands && !expression) return tools.some((matches) => matches(tool));
        return spellingsOf(step).some(({ argv: written, lead }) => {
          const argv = written.map(spell);
          if (commands && !commands.some((test) => test(argv) > lead)) return false;
          if (!expression) return true;
          const found = expression.exec(argv.join(" "));
          if (found)
            return commands !== undefined || found.index + found[0].length > argv.slice(0, lead).join(" ").length;
          // A commit message may come on standard input. Text there can bring a refusal, never leave.
          return (
            rule.verdict !== "allow" && commands !== undefined && expression.test(spell(step.input?.(false) ?? ""))
          );
        });
      },
      coversEffect(effect) {
        if (effect.kind === "network")
          return rule.host?.some((host) => matchesHost(host, anyPort(host, effect.host))) ?? false;
        return paths.some((pattern) => coversPath(rule, pattern, effect));
      },
      names(effect) {
        if (effect.kind === "action") return rule.command?.includes(effect.what) ?? false;
        const named = paths.filter(
          ({ base, isGlob }) => !isGlob && (isEnvFile(base) || zoneOf(places, base) === "credential"),
        );
        return effect.kind === "read" && named.some(({ base }) => isInside(effect.path, base));
      },
    };
    checkExamples(places, compiled);
    return compiled;
  });
}

/** Leave to push is not leave to force or to delete, and leave for one branch is not leave for a second. */
function exceeds({ command = [], matches }: Rule, effect: Effect): boolean {
  if (effect.kind !== "push") return false;
  const { args } = effect;
  if (!args) return true;
  const operands = (words: string[]): string[] => words.filter((word) => !word.startsWith("-"));
  if (command.length === 0) return args.some((word) => WIDENS_PUSH.test(word) && !matches?.includes(word));
  return command.every((pattern) => {
    const words = pattern.trim().split(/\s+/).slice(2);
    if (args.some((word) => WIDENS_PUSH.test(word) && !words.includes(word))) return true;
    const [, ...named] = operands(words);
    const [, ...pushed] = operands(args);
    const isNamed = (ref: string): boolean =>
      named.some((each) => each.includes(":") === ref.includes(":") && matcher(each)(ref));
    return named.length > 0 && !pushed.every(isNamed);
  });
}

/** A step's own words, and those of each launcher. A rule for a launcher alone says nothing of what it starts. */
function spellingsOf({ argv, launchers }: Step): { argv: string[]; lead: number }[] {
  if (argv.length === 0) return [];
  return [argv, ...launchers].map((words) => ({ argv: words, lead: Math.max(words.length - argv.length, 0) }));
}

/**
 * Gives how many words of a command the pattern covers, or 0. An allow rule is taken word for word. The others must
 * not be dodged by moving an option, so their options count anywhere.
 */
function commandTest(pattern: string, isLiteral: boolean): (argv: string[]) => number {
  const [program = "", ...rest] = pattern.trim().split(/\s+/);
  const toTest = (word: string): ((text: string) => boolean) => matcher(word.replace(/[\\?[]/g, "\\$&"));
  const isProgram = toTest(basename(program));
  const flags = isLiteral ? [] : rest.filter((word) => /^-[-\w]+$/.test(word));
  const tests = rest.filter((word) => !flags.includes(word)).map(toTest);
  return ([name = "", ...args]) => {
    if (!isProgram(name)) return 0;
    if (isLiteral) return tests.every((test, index) => test(args[index] ?? "")) ? rest.length + 1 : 0;
    let matched = 0;
    for (const [index, arg] of args.entries()) {
      if (tests[matched]?.(arg)) matched++;
      else if (matched < tests.length && !arg.startsWith("-") && !args[index - 1]?.startsWith("-")) return 0;
    }
    const options = new Options(args);
    const has = (flag: string): boolean =>
      args.includes(flag) ||
      (flag[1] === "-" ? options.has(flag) : [...flag.slice(1)].every((letter) => options.has(`-${letter}`)));
    return matched === tests.length && flags.every(has) ? rest.length + 1 : 0;
  };
}

interface PathPattern {
  /** The real path of the part before any wildcard. */
  base: string;
  isGlob: boolean;
  matches(path: string): boolean;
}

/** As in `.gitignore`, a bare name may count at any depth. */
function pathPattern(places: Places, written: string, anyDepth: boolean, spell: (text: string) => string): PathPattern {
  const pattern = anyDepth && !/\/.|^[~/]|^\.+\/?$/.test(written) ? `**/${written}` : written;
  const { base: start, glob } = picomatch.scan(pattern.replace(/(?<=.)\/(\*\*)?$/, ""));
  const base = locate(places, start);
  const top = spell(base);
  const test = glob ? picomatch([glob, `${glob}/**`].map(spell), { dot: true }) : () => true;
  return {
    base,
    isGlob: glob !== "",
    matches: (path) => isInside(spell(path), top) && test(spell(path).slice(top.length).replace(/^\//, "")),
  };
}

function locate(places: Places, path: string): string {
  return realPath(hostPath(places, resolve(places.workspace, expandHome(path, places.home))));
}

function coversPath({ verdict, access }: Rule, pattern: PathPattern, effect: Effect): boolean {
  if (!("path" in effect)) return false;
  if (verdict === "allow") return (effect.kind === "read" || access === "write") && pattern.matches(effect.path);
  if (access && (access === "read") !== (effect.kind === "read")) return false;
  const takesFolder =
    effect.kind === "delete" && isInside(pattern.base, effect.path) && entryAt(pattern.base) !== undefined;
  return takesFolder || pattern.matches(effect.path);
}

function checkExamples(places: Places, compiled: UserRule): void {
  const { examples, path, host, tool, access, reason } = compiled.rule;
  const matches = (example: string): boolean => {
    if (host) return compiled.coversEffect({ kind: "network", host: example });
    if (path)
      return compiled.coversEffect({ kind: access ?? "read", path: locate(places, example), how: "part" } as Effect);
    const call = { tool: tool ? example : "bash", input: { command: example }, cwd: places.workspace };
    return stepsOf(places, call).some((step) => compiled.coversStep(step, call.tool));
  };
  const missed = examples?.match?.find((example) => !matches(example));
  const wrong = missed ?? examples?.noMatch?.find(matches);
  if (wrong === undefined) return;
  throw new BelayError(
    `The rule "${oneLine(reason)}" ${missed ? "does not match" : "matches"} its example "${oneLine(wrong)}".`,
    "Mend the rule or the example, in config.json or the project's .pi/belay.json.",
  );
}
