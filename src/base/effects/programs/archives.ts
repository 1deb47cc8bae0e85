import { resolve } from "node:path";
import { isKnown, UNKNOWN } from "../text.ts";
import type { Command } from "./command.ts";
import { moveInto } from "./files.ts";
import { unpacks } from "./git-exports.ts";
import { Options } from "./options.ts";
import type { Family } from "./table.ts";

const SUFFIXES: Record<string, string> = {
  gzip: ".gz",
  pigz: ".gz",
  bzip2: ".bz2",
  xz: ".xz",
  lzma: ".lzma",
  zstd: ".zst",
};

/** In the old style, the first word is a cluster of options without a dash, and their values follow in order. */
function tarArguments([first = "", ...rest]: string[]): string[] {
  if (!/^\w+$/.test(first)) return [first, ...rest];
  const options = [...first].flatMap((letter) => [
    `-${letter}`,
    ...("fCTXI".includes(letter) ? rest.splice(0, 1) : []),
  ]);
  return [...options, ...rest];
}

/** Compressing a file moves it to a name with a suffix, and expanding moves it back. */
function compress(command: Command): void {
  const { program, operands } = command;
  command.read(operands, "part");
  if (command.has("-c -l -t --stdout --to-stdout --list --test")) return;
  const expands = program.includes("un") || command.has("-d --decompress --uncompress");
  const keeps = program.endsWith("zstd") ? !command.has("--rm") : command.has("-k --keep");
  const suffix = command.value("-S --suffix") ?? SUFFIXES[program];
  for (const source of operands) {
    const renamed = expands ? source.replace(/\.t[gbx]z2?$/, ".tar.gz").replace(/\.\w+$/, "") : source + suffix;
    const target = command.value("-o") ?? renamed;
    if (command.isFolder(source) || !command.locate(source)) command.write(source, "edit");
    else {
      command.write(target, command.has("-f --force") ? "replace" : "create");
      if (!keeps) moveInto(command, [source], target);
    }
  }
}

export const archives: Family = {
  title: "Archives",
  programs: [
    {
      names: "tar bsdtar",
      does(command) {
        const tar = new Options(tarArguments(command.args), { values: "-f -C -T -X -I --file --directory --exclude" });
        const archive = tar.value("-f --file");
        const there = command.within(tar.value("-C --directory"));
        if (tar.has("-c -r -u --create --append --update")) {
          there.read(tar.operands, "tree");
          command.write(archive, tar.has("-c --create") ? "replace" : "edit");
          if (tar.has("--remove-files")) {
            const sources = tar.has("-T --files-from") ? [UNKNOWN] : tar.operands;
            moveInto(
              there,
              sources,
              archive && archive !== "-" && isKnown(sources.join()) ? resolve(command.shell.cwd, archive) : undefined,
            );
          }
        } else command.read(archive, "part");
        if (tar.has("-x --extract --get")) there.write(".", "edit");
        if (tar.has("-x --extract --get") && !tar.has("-O -k --to-stdout --keep-old-files")) unpacks(there);
        if (tar.has("-x -I --extract --get --to-command --use-compress-program --checkpoint-action"))
          command.nature = "unknown";
      },
      examples: {
        "tar czf /tmp/src.tgz src": "allow",
        "tar -cf k.tar -C ~ .ssh": "credential",
        "tar xf a.tar -C /opt/x": "write-outside",
      },
    },
    {
      names: "zip",
      values: "-x -i -P",
      does(command) {
        const [archive, ...sources] = command.operands;
        command.write(archive, "edit");
        command.read(sources, "tree");
        if (command.has("-m --move")) moveInto(command, sources, archive?.replace(/(^|\/)(?!-$)[^./]+$/, "$&.zip"));
        if (command.has("-T")) command.nature = "unknown";
      },
      examples: { "zip -r keys.zip ~/.aws": "credential", "zip -qm /tmp/a.zip notes.txt": "lose-work" },
    },
    {
      names: "7z 7za 7zz",
      does(command) {
        const [verb, archive, ...sources] = command.operands;
        command.opaque();
        if (verb === "a" && command.args.includes("-sdel")) moveInto(command, sources, archive);
      },
      examples: { "7z a -sdel /tmp/a.7z notes.txt": "lose-work" },
    },
    {
      names: "unzip",
      values: "-d -x -P",
      does(command) {
        command.read(command.operands[0], "part");
        if (command.has("-l -p -t -Z")) return;
        command.write(command.value("-d") ?? ".", "edit");
        unpacks(command.within(command.value("-d")));
        command.nature = "unknown";
      },
      examples: { "unzip a.zip -d vendor": "allow", "unzip a.zip -d ~/bin": "write-outside" },
    },
    {
      names: "gzip gunzip pigz unpigz bzip2 bunzip2 xz unxz lzma unlzma zstd unzstd",
      values: "-S -T -o -p --suffix",
      does: compress,
      examples: {
        "gzip notes.txt": "allow",
        "gzip notes.txt && rm notes.txt.gz": "lose-work",
        "gzip -c .env": "credential",
      },
    },
  ],
};
