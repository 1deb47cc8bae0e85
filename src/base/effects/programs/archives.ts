import { Options } from "./options.ts";
import type { Family } from "./table.ts";

export const archives: Family = {
  title: "Archives",
  programs: [
    {
      names: "tar bsdtar",
      does(command) {
        // The first word is a cluster of options even without its dash.
        const args = command.args.map((arg, index) => (index === 0 && /^\w+$/.test(arg) ? `-${arg}` : arg));
        const tar = new Options(args, { values: "-f -C -T -X -I --file --directory --exclude" });
        const archive = tar.value("-f --file");
        const there = command.within(tar.value("-C --directory"));
        if (tar.has("-c -r -u --create --append --update")) {
          there.read(tar.operands, "tree");
          command.write(archive, tar.has("-c --create") ? "replace" : "edit");
          if (tar.has("--remove-files")) there.delete(tar.operands, { recursive: true });
        } else command.read(archive, "part");
        if (tar.has("-x --extract --get")) there.write(".", "edit");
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
        if (command.has("-T")) command.nature = "unknown";
      },
      examples: { "zip -r keys.zip ~/.aws": "credential" },
    },
    {
      names: "unzip",
      values: "-d -x -P",
      does(command) {
        command.read(command.operands[0], "part");
        if (command.has("-l -p -t -Z")) return;
        command.write(command.value("-d") ?? ".", "edit");
        command.nature = "unknown";
      },
      examples: { "unzip a.zip -d vendor": "allow", "unzip a.zip -d ~/bin": "write-outside" },
    },
    {
      names: "gzip gunzip bzip2 bunzip2 xz unxz zstd",
      does(command) {
        command.read(command.operands, "part");
        if (!command.has("-c -l -t --stdout")) command.write(command.operands, "edit");
      },
      examples: { "gzip notes.txt": "allow", "gzip -c .env": "credential" },
    },
  ],
};
