import type { Plan, Verification } from "../../features/verification/index.ts";

/** It starts with Belay's own words, so that Pi never takes a task for a slash command, a skill or a template. */
export function taskPrompt(task: string, { checks, scope }: Plan): string {
  const rules = [
    "You work alone in a private clone. Nobody can answer questions or approve anything, so decide for yourself.",
    checks.length > 0 &&
      `When you stop, these checks run on your work in a fresh checkout: ${checks.map((check) => `\`${check}\``).join(", ")}.`,
    "Do not weaken, skip or remove existing tests, or change how they are run. You may add tests.",
    scope.length > 0 && `Change only files that match: ${scope.join(", ")}.`,
    "What you leave is committed for you, apart from ignored files and changes inside submodules.",
    "End with a short report of what you changed and what remains.",
  ];
  return `Your task:\n\n${task}\n\n${rules.flatMap((rule) => (rule ? `- ${rule}` : [])).join("\n")}`;
}

export function repairPrompt({ reasons, failing }: Verification): string {
  const outputs = failing.map(({ command, exitCode, output }) => `$ ${command}\n${output}\n(exit code ${exitCode})`);
  return [
    `Belay ran the checks in a fresh checkout, and the work is not done. ${reasons.join(" ")}`,
    ...outputs,
    "Mend the cause.",
  ].join("\n\n");
}
