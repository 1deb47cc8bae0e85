export const BRANCH_FOLDER = "belay";
const MAX_NAME_LENGTH = 40;

/** A board's ids are typed by hand, and may hold what git refuses. */
export function branchOf(card: string): string {
  return `${BRANCH_FOLDER}/${/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]{0,59}$/u.test(card) ? card : nameFor(card)}`;
}

/** The task's first words, in any script, as a name that git and a shell both take as it is. */
export function nameFor(task: string): string {
  const words = task
    .slice(0, 1000)
    .normalize("NFC")
    .toLowerCase()
    .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? ["task"];
  const letters = [...words.join("-")];
  if (letters.length <= MAX_NAME_LENGTH) return letters.join("");
  return letters
    .slice(0, MAX_NAME_LENGTH + 1)
    .join("")
    .replace(/-[^-]*$|.$/u, "");
}
