/** An expected failure. Its message is for a person: the cause, then on a line of its own the fix. */
export class BelayError extends Error {
  readonly fix: string | undefined;

  constructor(cause: string, fix?: string) {
    super(fix ? `${cause}\n${fix}` : cause);
    this.fix = fix;
  }
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Any error as a message for a person. A full disk reads the same whether Node, git or SQLite met it. */
export function explain(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  if (error instanceof BelayError && error.fix) return message;
  if (!/ENOSPC|EDQUOT|no space left|disk is full|quota exceeded|out of diskspace/i.test(message)) return message;
  return `${message.split("\n")[0]}\nThe disk is full. Free some space, then try again.`;
}
