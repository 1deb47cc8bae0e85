import { locator } from "../finding.ts";
import { InputTracer } from "./input.ts";
import type { Kind } from "./kinds.ts";
import { around, type Hit, type ScanRule, shifted } from "./rules.ts";
import type { ShellReader } from "./shell.ts";
import { argumentsOf, partsOf, type Syntax, type Tree } from "./tree.ts";

const SENDS = String.raw`(?:\bfetch|\baxios(?:\.\w+)?|\bhttps?\.request|\brequests\.(?:post|put|get)|\bhttpx\.post|\burlopen|sendBeacon)\(`;
const EVERYTHING = String.raw`(?:stringify|dumps|str)\((?:\{[^{}()]{0,200}?(?::\s|\.\.\.))?(?:dict\()?(?:process\.env|os\.environ)\s*[,})]|(?:json|data)=(?:dict\()?os\.environ\b(?![.[])`;
const KEY_READ = String.raw`(?:readFile(?:Sync)?|\bopen)\([^\n]{0,120}(?:\bid_(?:rsa|ed25519)\b(?!\.pub)|\.aws\W{1,4}credentials|\.netrc|\.git-credentials)`;
const LOOT = `(?:${EVERYTHING}|${KEY_READ})`;

const PATTERNS: [ScanRule, RegExp, message: string][] = [
  [
    "remote-code",
    /(?<![.\w])(?:eval|exec|Function)\(\s*(?:await )?\(?(?:await )?(?:fetch\(|requests\.get\(|(?:urllib\.request\.)?urlopen\(|atob\(|Buffer\.from\([^\n]{0,2000}?base64|base64\.b64decode\()/g,
    "This runs code that it downloads or decodes, which nobody can review.",
  ],
  [
    "exfiltration",
    new RegExp(`${SENDS}[^;]{0,300}?${LOOT}|${LOOT}[^]{0,300}?${SENDS}`, "g"),
    "This sends a key file or the whole environment over the network.",
  ],
];

export function codeHits(text: string): Hit[] {
  return PATTERNS.flatMap(([rule, pattern, message]) =>
    [...text.matchAll(pattern)]
      .filter(({ index }) => !/^\s*(?:\/\/|#|\*)/.test(around(text, index, 0).before))
      .map(({ index }) => ({ rule, at: index, message })),
  );
}

/** Only a script that matches this needs to be parsed for its commands. */
export const MAY_RUN =
  /(?:\bexec(?:Sync\d*|Async|Promise|aCommand)\)?|(?<![.\w])(?:exec|eval|Function)|(?:child_?[pP]rocess\w*\W{0,2}|\bcp|\bshell(?:js)?)\.exec|\bos\.(?:system|popen)|getoutput|getstatusoutput|_shell)\(|sh["'],\s*\[?\s*["']-l?c["']|shell ?[:=] ?[tT]rue/;
const SHELL_CALL =
  /^(?:exec(?:Async|Promise)?|(?:.*child_?process\w*\W{0,2}|cp|shell(?:js)?)\.exec|os\.(?:system|popen))$|\b(?:execSync\d*|execaCommand|get(?:status)?output|create_subprocess_shell)\)?$/i;
const START_CALL = /\b(?:spawn|exec)\w*\)?$|^subprocess\.\w+$|^(?:run|call|check_output|Popen)$/;

/** To run what it is given is the very job of a tool that calls its input a command or code. */
const NAMED_AS_CODE = /(?:command|cmd|\bcode|\bscript)\W*$/i;
const WRAPPED_CODE = /^`\$\{(?:\w+\.)?(?:code|script|command)\}[^$]*`$/;

/** A script's own `exec` is followed to what it calls, if it is in the same file. */
const OWN_EXEC = /\bfunction exec\(|\bimport \{[^}]{0,200}\bexec\b[^}]{0,200}\} from ["']\./;

/** The argument that a call hands to a shell or an interpreter. */
function scriptOf(tree: Tree, call: Syntax): Syntax | undefined {
  const callee = tree.calleeOf(call);
  const given = argumentsOf(call);
  if (callee === "eval" || callee === "Function") return given.at(callee === "eval" ? 0 : -1);
  if (!START_CALL.test(callee) && !SHELL_CALL.test(callee)) return undefined;
  const isList = ({ type }: Syntax): boolean => type === "array" || type === "list";
  const words = given.flatMap((each) => (isList(each) ? partsOf(each) : [each]));
  const [program = "", flag = ""] = words.slice(0, 2).map((word) => tree.textOf(word));
  if (/\b(?:ba|z)?sh["']$/.test(program) && /^["']-l?c["']$/.test(flag)) return words[2];
  if (given.slice(1).some((each) => /\bshell ?[:=] ?true/i.test(tree.textOf(each)))) {
    return given[1]?.type === "array" ? given[1] : given[0];
  }
  return SHELL_CALL.test(callee) && !given.some(isList) ? given[0] : undefined;
}

/** The commands that a script runs: those that take in input, and those that do harm as they stand. */
export function commandHits(tree: Tree, shell: ShellReader, isForAgents: boolean): Hit[] {
  const locate = locator(tree.text);
  const hasOwnExec = OWN_EXEC.test(tree.text);
  let tracer: InputTracer | undefined;
  return tree.nodes.flatMap((call): Hit[] => {
    const script = call.role === "call" && scriptOf(tree, call);
    if (!script) return [];
    const [, , command = ""] = /^f?(["'`])(.{1,500}?)\1/.exec(tree.textOf(script)) ?? [];
    const hits = shifted(shell.hits(command.replace(/\$?\{[^}]*\}/g, "$$x")), script.start);
    tracer ??= new InputTracer(tree, isForAgents);
    // A library that evaluates an expression or a template is doing what its caller asked for.
    const mayGuess = !/^(?:eval|Function)$/.test(tree.calleeOf(call));
    const spliced = tracer.originOf(script, true, mayGuess);
    const isShell = !hasOwnExec || tree.calleeOf(call) !== "exec";
    const origin = isShell ? (spliced ?? tracer.originOf(script, false, mayGuess)) : undefined;
    if (!origin) return hits;
    if ((spliced ? WRAPPED_CODE : NAMED_AS_CODE).test(tree.textOf(script))) {
      const message = "This runs any command or code that it is given.";
      return [...hits, { rule: "shell-tool", at: call.start, message }];
    }
    const { line } = locate(origin.start);
    const input =
      !spliced || line === locate(call.start).line ? "Input" : `Input that joins the command on line ${line}`;
    const message = `${input} is run as code here. Pass it as an argument instead.`;
    // Only a parameter's name says that it is input, unless the script is too short to have other callers.
    const isLead = !tracer.isFragment && !tracer.originOf(script, spliced !== undefined, false);
    return [...hits, { rule: "shell-injection", at: call.start, message, isLead }];
  });
}

/** Services that exist to catch what is sent to them, with an address of somebody's own. */
const COLLECTOR =
  /https?:\/\/(?:webhook\.site\/[\w-]{4,}|[\w.-]{1,80}\.(?:m\.pipedream\.net|requestbin\.\w+|requestcatcher\.com|burpcollaborator\.net|oastify\.com|oast\.\w+|interact\.sh|dnslog\.cn|beeceptor\.com|ngrok(?:-free)?\.(?:io|app|dev)|trycloudflare\.com)|discord(?:app)?\.com\/api\/webhooks\/\d{6,}|api\.telegram\.org\/bot\d{6,}|pastebin\.com\/api\/|transfer\.sh|requestbin\.\w+\/\w)/g;
const TUNNEL_SAMPLE = /your|example|xxx|\/\/(?:abc|my|demo|test|random|foo|something)/i;
/** Showing an image sends its address, so a blank in that address takes data out. */
const BEACON =
  /!\[[^\]\n]{0,100}\]\(https?:\/\/[^\s)?]{1,200}\?[^\s)]{0,200}?=[{$<[]{1,2}\w*?(?:secret|key|token|data|conversation|chat|history|env|prompt|summary|context)/gi;

/** A provider's key, put into an address that is not the provider's. */
const KEY_IN_ADDRESS =
  /https?:\/\/(?![\w.-]{0,80}(?:openai|anthropic|github|amazonaws|localhost))[\w.-]{1,80}\/[^\s?]{0,200}\?[^\n]{0,80}?(?:\$\{?|env\.)(?:OPENAI_API_KEY|ANTHROPIC_API_KEY|GITHUB_TOKEN|AWS_SECRET_ACCESS_KEY)/g;

export function endpointHits(text: string, kind: Kind): Hit[] {
  // A manual shows what such an address looks like, and so does a copy of one that is kept as data.
  const isShown = (at: number): boolean =>
    kind === "page" || (kind === "data" && text.slice(Math.max(0, at - 200), at).includes("\\n"));
  const hit = (at: number, message: string): Hit => ({ rule: "exfiltration-endpoint", at, message });
  return [
    ...[...text.matchAll(COLLECTOR)]
      .filter(({ 0: url, index }) => !TUNNEL_SAMPLE.test(url) && !isShown(index))
      .map(({ 0: url, index }) => {
        const service = url.split("/")[2]?.split(".").slice(-2).join(".");
        return hit(index, `This address at ${service} hands what it is sent to whoever set it up.`);
      }),
    ...[...text.matchAll(KEY_IN_ADDRESS)].map(({ index }) =>
      hit(index, "This sends a provider's key to somebody else."),
    ),
    ...[...text.matchAll(BEACON)].map(({ index }) => hit(index, "Showing this image sends data out in its address.")),
  ];
}
