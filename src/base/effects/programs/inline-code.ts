import { isKnown, UNKNOWN, words } from "../text.ts";
import { Code, type Comment, type Site } from "./code.ts";
import type { Command } from "./command.ts";

// This is no parser. It finds plain calls on paths that are spelled out, and leaves the rest to the sandbox and undo.

interface Call extends Site {
  /** The interpreter, in the folder that the code has entered. */
  command: Command;
  /** The paths that the code has opened so far. */
  opened: Set<string>;
  values(expression: string | undefined): string[];
}

interface Row {
  names: string;
  /** The owners on which it means this. By default, any. */
  on?: RegExp;
  does(call: Call): void;
}

const FILE_MODULE = /^(os|shutil|fs([epx]|Promises|Extra|Sync)?|promises|File(Utils)?|Deno)$/;
const FILE_MODULE_OR_NONE = new RegExp(`^$|${FILE_MODULE.source}`);
const MAX_FOLDERS = 4;

/** The first row that fits a call decides. */
const ROWS: Row[] = [
  { names: "remove removeSync rm delete rm_rf rm_r rm_f", on: FILE_MODULE, does: remove },
  { names: "rmSync rmdirSync unlinkSync rmtree remove_tree rimraf rimrafSync", does: remove },
  { names: "sync", on: /^rimraf$/, does: remove },
  { names: "rmdir", does: (call) => void (/recursive/.test(call.args[1] ?? "") && remove(call)) },
  { names: "unlink", on: FILE_MODULE_OR_NONE, does: remove },
  {
    names: "unlink",
    does: (call) => (/^\s*($|True|\w+=)/.test(call.args[0] ?? "") ? remove(onPath(call)) : mayRemove(call)),
  },
  { names: "remove removeSync rm", does: mayRemove },
  {
    names: "rename renameSync renames replace move moveSync mv",
    on: FILE_MODULE,
    does: (call) => transfer(call, "mv"),
  },
  { names: "rename move", on: /^$/, does: (call) => transfer(call, "mv") },
  { names: "rename replace", does: (call) => void (call.args.length === 1 && transfer(onPath(call), "mv")) },
  {
    names: "copy copy2 copyfile copyFile copyFileSync copySync cp cp_r",
    on: FILE_MODULE_OR_NONE,
    does: (call) => transfer(call, "cp"),
  },
  { names: "copytree cpSync", does: (call) => transfer(call, "cp", "-T") },
  { names: "truncate truncateSync", on: FILE_MODULE_OR_NONE, does: (call) => access(call, "w") },
  { names: "open openSync", does: open },
  { names: "dotenv_values readFile readFileSync", does: (call) => access(call, "r") },
  { names: "writeFile writeFileSync createWriteStream", does: overwrite },
  { names: "appendFile appendFileSync", does: (call) => access(call, "a") },
  { names: "read_text read_bytes", does: (call) => access(onPath(call), "r") },
  { names: "write_text write_bytes", does: (call) => overwrite(onPath(call)) },
  { names: "read", on: /^File$/, does: (call) => access(call, "r") },
  { names: "write", on: /^File$/, does: overwrite },
  { names: "fetch urlopen urlretrieve", does: reach },
  { names: "get post put patch delete", on: /^(requests|httpx|axios)$/, does: reach },
  { names: "system popen execSync execFileSync spawnSync", does: run },
  { names: "run call check_call check_output Popen getoutput getstatusoutput", on: /^subprocess$/, does: run },
  { names: "exec execFile spawn", on: /^(child_process|childProcess|cp)$/, does: run },
];

const ROWS_BY_NAME = new Map<string, Row[]>([["chdir", []]]);
for (const row of ROWS)
  for (const name of words(row.names)) ROWS_BY_NAME.set(name, [...(ROWS_BY_NAME.get(name) ?? []), row]);
const MENTION = new RegExp(String.raw`\b(?:fork|${[...ROWS_BY_NAME.keys()].join("|")})\b`);

const FORK = String.raw`(?:\w+\.)?fork(?:\(\))?`;
const FOREVER = String.raw`while ?\(?(?:1|[Tt]rue)\)?|for ?\(;;\)|loop`;
/** An endless loop that does nothing but fork. */
const FORK_BOMB = new RegExp(
  String.raw`\b${FORK} (?:${FOREVER}|while ${FORK})|\b(?:${FOREVER}) ?(?:[:{]|do)\s{0,40}${FORK};?\s{0,40}(?:\}|end\b|$)`,
);

/** A method of a path, as the function that takes the path first. */
function onPath(call: Call): Call {
  return { ...call, args: [call.receiver, ...call.args] };
}

function remove({ command, name, args, values }: Call): void {
  command.delete(values(args[0]), { recursive: true, forced: !/unlink|remove$/.test(name) });
}

/** It may as well be a list's or an element's, so it counts only where it names a file that is there. */
function mayRemove({ command, args, values }: Call): void {
  command.delete(
    values(args[0]).filter((path) => path && command.exists(path)),
    { recursive: true },
  );
}

function transfer({ command, args, values }: Call, ...program: string[]): void {
  const [target = UNKNOWN] = values(args[1]);
  if (command.locate(target) === undefined) return;
  const isOverFile = command.exists(target) && !command.isFolder(target);
  for (const source of values(args[0]).filter((path) => isOverFile || isKnown(path)))
    command.shell.run([...program, "--", source, target], { cwd: command.shell.cwd });
}

function open(call: Call): void {
  const modeIn = (arg: string | undefined): string => call.values(arg?.replace("mode=", ""))[0] ?? "r";
  const isMethod = call.owner !== "" && /^[rwax][bt+]*$/.test(modeIn(call.args[0]));
  const plain = isMethod ? onPath(call) : call;
  access(plain, modeIn(plain.args[1]));
}

/** The read that makes it an edit may be an argument of the write. */
function overwrite(call: Call): void {
  access(call, /read|flags/.test(call.args.slice(1).join()) ? "a" : "w");
}

function access({ command, args, values, opened }: Call, mode: string): void {
  for (const word of values(args[0])) {
    const path = command.locate(word);
    if (!path) continue;
    // What is read and then written back is edited.
    if (/^[wax]/.test(mode)) command.write(word, opened.has(path) || mode[0] === "a" ? "edit" : "replace");
    else command.read(word, "part");
    opened.add(path);
  }
}

function reach({ command, args, values }: Call): void {
  command.reach(values(args[0]).find((url) => /^https?:\/\//.test(url)));
}

function run({ command, args, values }: Call): void {
  const argv = [...values(args[0]), ...(args[1]?.trim().startsWith("[") ? values(args[1]) : [])];
  const [folder] = values(args.join().match(/\bcwd ?[=:]([^,}]+)/)?.[1]);
  const { cwd } = command.within(folder && isKnown(folder) ? folder : undefined).shell;
  if (argv[0] === UNKNOWN) return;
  if (argv.length > 1) command.shell.run(argv, { cwd });
  else command.shell.script(argv[0] ?? "", { cwd, parameters: ["sh"] });
}

/** The folders that the code may be in after a `chdir`. One in a branch or a function may never be called. */
function enter(code: Code, folders: Command[], { args, position }: Site): Command[] {
  const [target = UNKNOWN] = code.values(args[0] ?? "", position);
  const entered = folders.map((folder) => folder.within(target));
  code.entered.push({ position, cwd: entered[0]?.shell.cwd ?? UNKNOWN });
  const line = code.text.slice(code.text.lastIndexOf("\n", position) + 1, position);
  const all = /^\s|[:?]|=>|&&|\|\||\b(if|function)\b/.test(line) ? [...entered, ...folders] : entered;
  const distinct = [...new Map(all.map((folder) => [folder.shell.cwd, folder])).values()];
  return distinct.length > MAX_FOLDERS ? distinct.slice(-1).flatMap((last) => [last.within(UNKNOWN), last]) : distinct;
}

/** Follows the file removal, file access and shell commands in a program that is given on the command line. */
export function followCode(interpreter: Command, source: string, comment: Comment): void {
  if (!MENTION.test(source)) return;
  const code = new Code(interpreter, source, comment);
  if (code.text.includes("fork") && FORK_BOMB.test(code.text)) interpreter.act("fork-bomb");
  const opened = new Set<string>();
  let folders = [interpreter];
  for (const site of code.calls(ROWS_BY_NAME)) {
    if (site.name === "chdir") folders = enter(code, folders, site);
    const row = ROWS_BY_NAME.get(site.name)?.find(({ on }) => on?.test(site.owner) ?? true);
    const values = (text: string | undefined): string[] => (text === undefined ? [] : code.values(text, site.position));
    for (const command of folders) row?.does({ ...site, command, opened, values });
  }
}
