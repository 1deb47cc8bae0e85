const WORD = String.raw`(?:[\p{L}\p{N}_@%+=:,./~^-]|'[^']*'|"[^"$\x60\\]*")+`;
const CD = `(?:cd +${WORD} *&& *)?`;
/** Models add these to most commands. They only trim the output. */
const TRIMMING = String.raw`(?: +2>&1)?(?: *\| *(?:cat|(?:head|tail)(?: +-(?:n *)?\d+)?))?`;
const MAX_LENGTH = 20_000;

const PUSH = new RegExp(`^${CD}git(?: +-C +${WORD})? +push(?: +${WORD})*${TRIMMING}$`, "u");
const COMMAND = new RegExp(`^${CD}[\\w./-]+(?: +${WORD})*${TRIMMING}$`, "u");

/** Whether a command is one `git push`, with no setting, variable or substitution. */
export function isPlainPush(command: string): boolean {
  return command.length <= MAX_LENGTH && PUSH.test(command.trim());
}

/** Whether a command is one program and its words, so that what a person reads is what would start. */
export function isPlainCommand(command: string): boolean {
  return command.length <= MAX_LENGTH && COMMAND.test(command.trim());
}
