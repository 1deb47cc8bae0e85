import * as v from "valibot";
import { described, duration, section, texts, turns } from "./fields/index.ts";
import { fleetSettings } from "./fleet.ts";
import { historySettings } from "./history.ts";
import { reviewSettings } from "./review.ts";
import { projectRule, userRule } from "./rules.ts";
import { runSettings } from "./run.ts";

const host = v.pipe(
  v.string(),
  v.regex(/^(\*\.)?[\w.-]+(:\d{1,5})?$/, 'a host such as "example.com" or "localhost:5432"'),
);

const feature = (description: string) => described(description, v.optional(v.boolean(), true));

const limits = v.optional(
  section({
    maxTurns: described("The most model replies to one message, in any session.", v.optional(turns)),
    maxTime: described("The longest that the agent may work on one message.", v.optional(duration)),
    maxSilence: described("The longest that it may show no sign of life.", v.optional(duration)),
  }),
  {},
);

export const userSchema = section({
  $schema: v.optional(v.string()),
  profile: described("The policy's profile.", v.optional(v.picklist(["default", "strict"]), "default")),
  rules: described("Your own rules. The strictest one that matches wins.", v.optional(v.array(userRule), [])),
  limits,
  features: v.optional(
    section({
      guard: feature("Judge tool calls in attended sessions. Workers are always guarded."),
      sandbox: feature("Contain bash in attended sessions. Workers, set-up and checks are always contained."),
      undo: feature("Take checkpoints, and offer /undo."),
      verification: feature("Offer /verify."),
      board: feature("Offer /board, the board's tools and journeys inside Pi."),
      continuity: feature("Repair sessions after a crash, and offer /constraint and /handover."),
      history: feature("Offer the model its search of past sessions."),
      roles: feature("Offer /agent, delegation and tools that the model writes."),
      microvm: feature("Offer /isolation."),
      panes: feature("Offer named workers in tmux and Herdr panes."),
      review: feature("Offer the reviews and the scan inside Pi."),
    }),
    {},
  ),
  network: v.optional(
    section({
      allow: described(
        "Hosts that contained commands may reach, beside your registries.",
        v.optional(v.array(host), []),
      ),
    }),
    {},
  ),
  environment: v.optional(
    section({
      keep: described(
        "Secret variables that `belay pi` leaves in Pi's environment, for an extension or an MCP server.",
        v.optional(texts, []),
      ),
    }),
    {},
  ),
  git: v.optional(
    section({
      protectedBranches: described(
        "More branches that may never be forced or deleted on a remote, as names or globs.",
        v.optional(texts, []),
      ),
    }),
    {},
  ),
  ...runSettings.user,
  ...historySettings.user,
  ...fleetSettings.user,
  ...reviewSettings.user,
});

export const projectSchema = section({
  $schema: v.optional(v.string()),
  setup: described("Commands that prepare a fresh checkout. They run contained.", v.optional(texts)),
  check: described("Commands that must pass for work to be verified. They run contained.", v.optional(texts)),
  profile: described("A project can only tighten the profile.", v.optional(v.picklist(["strict"]))),
  limits,
  rules: described("Rules that tighten the policy.", v.optional(v.array(projectRule), [])),
  ...reviewSettings.project,
});

export type UserConfig = v.InferOutput<typeof userSchema>;
export type ProjectConfig = v.InferOutput<typeof projectSchema>;
