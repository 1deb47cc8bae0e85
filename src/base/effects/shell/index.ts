import { forEachChild, parse, type SyntaxNode } from "unbash";
import type { Places } from "../../places/index.ts";
import { expandHome } from "../../system/index.ts";
import type { Effect, Step } from "../effect.ts";
import { Unparsed } from "../text.ts";
import { View } from "../view.ts";

export function shellSteps(places: Places, cwd: string, command: string): Step[] {
  const view = new View(places);
  const steps: Step[] = [];
  const at = (path: string, follow = true): string => view.locate(cwd, expandHome(path, places.home), follow);
  const effectsOf = ([program, ...args]: string[]): Effect[] => {
    const operands = args.filter((arg) => !arg.startsWith("-"));
    if (program === "rm") return operands.map((path) => ({ kind: "delete", path: at(path, false), recursive: true }));
    if (program === "cat") return operands.map((path) => ({ kind: "read", path: at(path), how: "whole" }));
    if (program !== "git") return [];
    if (args[0] === "push") return [{ kind: "push", cwd, args: args.slice(1) }];
    if (args.includes("--hard")) return [{ kind: "discard", what: "changes", cwd, targets: [] }];
    if (args[0] === "clean") return [{ kind: "discard", what: "untracked", cwd, targets: ["."] }];
    return args[0] === "checkout" ? [{ kind: "discard", what: "edits", cwd, targets: operands.slice(1) }] : [];
  };
  const visit = (node: SyntaxNode): void => {
    if (node.type === "Script" && node.errors?.length) throw new Unparsed(node.errors[0]?.message);
    if (node.type === "Redirect" && /^&?>>?$/.test(node.operator) && node.target && node.target.value !== "/dev/null") {
      const how = node.operator.endsWith(">>") ? "edit" : "replace";
      const effects: Effect[] = [{ kind: "write", path: at(node.target.value), how }];
      steps.push({ argv: [], launchers: [], nature: "changes", effects });
    }
    if (node.type === "Command" && node.name) {
      const argv = [node.name.value, ...node.args.map((arg) => (arg.type === "Word" ? arg.value : arg.text))];
      const nature = ["cat", "ls", "echo"].includes(node.name.value) ? "reads" : "unknown";
      steps.push({ argv, launchers: [], nature, effects: effectsOf(argv) });
    }
    forEachChild(node, visit);
  };
  visit(parse(command));
  return steps;
}
