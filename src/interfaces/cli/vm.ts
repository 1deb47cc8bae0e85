import { type Command, InvalidArgumentError, Option } from "commander";
import { parseSize } from "../../base/text/index.ts";
import * as option from "./options.ts";

export interface VmFlags {
  json?: boolean;
  yes?: boolean;
  /** Sent to an SSH target, which must act on its own machine whatever its own target is. */
  here?: boolean;
  memory?: number;
  tool?: string[];
  kernel?: string;
  accelerator?: "kvm" | "tcg";
  maxTime?: number;
  maxOutput?: number;
  scope?: string[];
  include?: string[];
  exclude?: string[];
  loopback?: boolean;
  apply?: boolean;
  belay: string;
  sshConfig?: string;
}

const load = () => import("./vm-commands.ts");

/** Parses a size such as 512M or 1.5G into units of `unit` bytes. */
const size = (least: string, most: string, unit: number) => (text: string) => {
  const bytes = parseSize(text);
  if (bytes >= parseSize(least) && bytes <= parseSize(most)) return Math.ceil(bytes / unit);
  throw new InvalidArgumentError(`Expected a size from ${least} to ${most}.`);
};
const megabytes = size("32M", "64G", 2 ** 20);

export function declareVm(program: Command): void {
  const vm = program.command("vm").description("run untrusted work in a throwaway VM");
  const command = (usage: string, description: string): Command =>
    vm.command(usage).description(description).option("--json", "print one JSON document");
  const here = (): Option => new Option("--here").hideHelp();

  command("prepare", "build the guest and its snapshot; what is not given stays as it was last time")
    .addOption(option.repeatable("--tool <name or path>", 'a tool to add to the usual ones; "" for none'))
    .option("--memory <size>", "the most that a job may use (default: 2G)", megabytes)
    .option("--kernel <file>", "a kernel whose modules are installed or lie beside it (default: the distribution's)")
    .addOption(new Option("--accelerator <name>", "default: kvm if a guest boots with it").choices(["kvm", "tcg"]))
    .option("-y, --yes", "take this machine as the target without asking")
    .addOption(here())
    .action(async (flags: VmFlags) => (await load()).prepareCommand(flags));

  command("run <command...>", "run a command on a copy of the workspace; a single word is a line for bash")
    .usage("[options] -- COMMAND")
    .option("--max-time <duration>", "end the job after this long (default: 10m)", option.duration)
    .option("--memory <size>", "end it past this much memory and written files (default: as prepared)", megabytes)
    .option("--max-output <size>", "end it past this much output (default: 16M)", size("1", "64M", 1))
    .addOption(option.repeatable("--scope <glob>", "the files among which it may change manifests (default: all)"))
    .addOption(option.repeatable("--include <glob>", "send in what looks secret, and bring back what git ignores"))
    .addOption(option.repeatable("--exclude <glob>", "leave these out of the copy"))
    .option("--loopback", "let it use the guest's own loopback")
    .option("--apply", "offer to apply its changes afterwards")
    .option("-y, --yes", "answer ahead: take this machine as the target, and with --apply, apply")
    .action(async (words: string[], flags: VmFlags) => (await load()).runCommand(words, flags));

  command("apply <run>", "apply the patch that a run left")
    .option("-y, --yes", "apply it without asking")
    .action(async (run: string, flags: VmFlags) => (await load()).applyCommand(run, flags));

  command("target <where>", "choose where VMs run: `local`, or an SSH host that has Belay, such as me@box")
    .option("--belay <path>", "the belay program on that host", "belay")
    .option("--ssh-config <file>", "settings for ssh, instead of your own")
    .option("-y, --yes", "save it without asking")
    .action(async (where: string, flags: VmFlags) => (await load()).targetCommand(where, flags));

  command("probe", "show the target's architecture, QEMU, accelerator and guest")
    .addOption(here())
    .action(async (flags: VmFlags) => (await load()).probeCommand(flags));

  vm.command("serve", { hidden: true }).action(async () => (await load()).serveCommand());
}
