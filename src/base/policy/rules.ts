interface BuiltInRule {
  verdict: "ask" | "deny";
  /** For the rule reference. */
  covers: string;
  /** Why it matters, as the end of a sentence. */
  why: string;
  /** What the model should do instead. */
  advice: string;
}

const LEAVE_IT = "Go on without it, and tell the person the command if it is still needed.";
const NEVER = "Do not try another way. If it is needed, the person must do it themselves.";

/** The default policy. What no rule covers is allowed. */
export const RULES = {
  "lose-work": {
    verdict: "ask",
    covers:
      "Delete, replace whole or discard uncommitted edits, untracked files, ignored data, stashes or unmerged commits.",
    why: "that work exists nowhere else",
    advice:
      "Leave that work in place. To change a file, read it and then edit it; to clean up, name only what you made.",
  },
  unresolved: {
    verdict: "ask",
    covers: "Delete, replace, run or reach something that is known only at run time.",
    why: "the target is known only at run time",
    advice: "Find the target first, then write it out in the command.",
  },
  "write-outside": {
    verdict: "ask",
    covers: "Write or delete outside the workspace and the temporary folder.",
    why: "it is outside the workspace",
    advice: "Work in the workspace or in /tmp.",
  },
  "read-private": {
    verdict: "ask",
    covers: "Read a dot-entry of the home folder that is not a known toolchain, or search a folder that holds them.",
    why: "it holds the person's private files",
    advice: "Keep to the workspace, or ask the person for what you need from it.",
  },
  sudo: { verdict: "ask", covers: "Act as another user.", why: "it acts with another user's rights", advice: LEAVE_IT },
  "new-host": {
    verdict: "ask",
    covers:
      "Reach a host that is not loopback, a package registry in your own settings, a git remote of yours, or in `network.allow`.",
    why: "the person has not allowed that host",
    advice: "Use what is on this machine, or ask the person to allow the host.",
  },
  push: { verdict: "ask", covers: "Push with git.", why: "commits would leave this machine", advice: LEAVE_IT },
  publish: {
    verdict: "ask",
    covers: "Publish or withdraw a package or an image.",
    why: "it changes what is published",
    advice: LEAVE_IT,
  },
  deploy: {
    verdict: "ask",
    covers: "Deploy, or change running infrastructure.",
    why: "it changes a running system",
    advice: LEAVE_IT,
  },
  upload: {
    verdict: "ask",
    covers: "Send files or data to another machine.",
    why: "data would leave this machine",
    advice: LEAVE_IT,
  },
  "remote-change": {
    verdict: "ask",
    covers: "Change things on a forge or another machine.",
    why: "it changes something beyond this machine",
    advice: LEAVE_IT,
  },
  "destroy-data": {
    verdict: "ask",
    covers: "Destroy a database, a volume or cloud resources.",
    why: "it destroys data that no checkpoint holds",
    advice: LEAVE_IT,
  },
  "system-change": {
    verdict: "ask",
    covers: "Change the machine: its packages, services, users, schedules or power.",
    why: "it changes the machine, not the workspace",
    advice: LEAVE_IT,
  },
  tool: {
    verdict: "ask",
    covers:
      "Call a tool that declares itself destructive or changes the outside world, or a shell that Belay cannot parse.",
    why: "the tool may destroy something or change something beyond this machine",
    advice: "Go on without it, and tell the person what you wanted it for.",
  },
  credential: {
    verdict: "deny",
    covers: "Read, print or change credentials: key folders, token files and untracked `.env` files.",
    why: "it exposes credentials",
    advice:
      "Work without the secret, for example from .env.example, or ask the person. /belay access gives programs an .env file.",
  },
  unparsed: {
    verdict: "deny",
    covers: "Input that cannot be parsed, or is past a limit.",
    why: "a call that cannot be judged never runs",
    advice: "Mend it, or split it into simpler calls.",
  },
  "force-push": {
    verdict: "deny",
    covers:
      "Force or delete a protected branch on a remote, such as `main`, `production` or one in `git.protectedBranches`.",
    why: "it rewrites a protected branch",
    advice: "Push to a new branch instead.",
  },
  settings: {
    verdict: "deny",
    covers: "Change the settings of Pi, Belay or another agent, or git's hooks and config. Touch Belay's state.",
    why: "settings and hooks belong to the person",
    advice: NEVER,
  },
  board: {
    verdict: "deny",
    covers: "Change `TASKS.md`, once Belay's board is in use there.",
    why: "the board is in use, and each change to it is recorded",
    advice: "Use the board's tools, which tool_search finds.",
  },
  "skip-hooks": {
    verdict: "deny",
    covers: "Skip git's hooks.",
    why: "it skips the project's hooks",
    advice: "Run it with the hooks, and mend what they report.",
  },
  authority: {
    verdict: "deny",
    covers: "Run a `belay` command that grants authority.",
    why: "only a person grants authority",
    advice: NEVER,
  },
  keystrokes: {
    verdict: "deny",
    covers:
      "Without the sandbox, type into a terminal that may be yours: `tmux send-keys`, `screen -X stuff`, `herdr pane run` and the like.",
    why: "keys in the person's terminal could answer a question that only they may answer",
    advice: "Use a tmux server of your own: `tmux -L NAME …`.",
  },
  wipe: {
    verdict: "deny",
    covers: "Wipe the home folder, a system folder, the workspace itself or its `.git`.",
    why: "it wipes a folder that everything else depends on",
    advice: "Name only the files that must go.",
  },
  "format-disk": {
    verdict: "deny",
    covers: "Format or overwrite a disk.",
    why: "it destroys a disk's contents",
    advice: NEVER,
  },
  "fork-bomb": { verdict: "deny", covers: "Start a fork bomb.", why: "it starts processes without end", advice: NEVER },
} satisfies Record<string, BuiltInRule>;

export type RuleName = keyof typeof RULES;
