import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { BelayError } from "../../../base/system/index.ts";
import { countOf, isSameName, oneLine } from "../../../base/text/index.ts";
import {
  type Catalogue,
  describeProblem,
  findRole,
  missingTools,
  modelName,
  ORIGINS,
  type Role,
  troublesOf,
} from "../../../features/roles/index.ts";
import { saveDefaultRole, savedDefaultRole } from "../../../flows/roles/index.ts";
import type { Belay } from "../belay.ts";
import { tell } from "../host.ts";
import type { Mode } from "./mode.ts";
import { firstPrompt, sentPrompt, sentTools } from "./requests.ts";
import { HEADINGS, selectRole } from "./selector.ts";
import type { Seen, Setting } from "./setting.ts";

export type RoleCommand = "agent" | "agent-list" | "agent-prompt" | "agent-tools" | "agent-default";
export type Commands = Record<RoleCommand, (args: string, ctx: ExtensionContext) => void | Promise<void>>;

const NOTHING_SENT = "No request has been sent since this session was opened.";

export function createCommands({ pi, host }: Belay, mode: Mode, setting: Setting, seen: Seen): Commands {
  function describeStart(role: Role, catalogue: Catalogue, ctx: ExtensionContext): string {
    const exist = setting.tools().map(({ name }) => name);
    const skills = pi.getCommands().map(({ name }) => name);
    const absent = {
      // Ours name tools that only some sessions have, such as commit.
      Tools: role.origin === "bundled" ? [] : missingTools(role, exist),
      Skills: role.skills?.filter((name) => !skills.includes(`skill:${name}`)) ?? [],
      Delegates: role.delegate.filter((name) => !catalogue.roles.some((each) => isSameName(each.name, name))),
    };
    return [
      `Role: ${role.name} (${role.origin}), on ${ctx.model ? modelName(ctx.model) : "no model"}, thinking ${pi.getThinkingLevel()}`,
      `Tools: ${pi.getActiveTools().join(", ") || "none"}`,
      ...Object.entries(absent).flatMap(([kind, names]) =>
        names.length > 0 ? `${kind} that it names and that are not here: ${oneLine(names.join(", "), 400)}` : [],
      ),
    ].join("\n");
  }

  return {
    async agent(args, ctx) {
      if (isSameName(args, "off"))
        return tell(ctx, (await mode.switchOff(ctx)) ? "The role is off." : "No role is active.", "info");
      const catalogue = setting.catalogue(ctx);
      if (!args && !ctx.hasUI) return tell(ctx, describeCatalogue(catalogue, mode.role), "info");
      const troubles = troublesOf(catalogue).join("\n");
      if (!args) {
        if (troubles) tell(ctx, troubles, "warning");
        const name = await selectRole(host, ctx, catalogue.roles, mode.role?.name);
        return name === undefined ? undefined : this.agent(name, ctx);
      }
      // A script's next prompt follows whether or not this works, and must not run with more than it asked for.
      if (!ctx.hasUI) mode.owe(args, ctx);
      const role = findRole(catalogue, args);
      await mode.switchTo(role, ctx);
      tell(ctx, [describeStart(role, catalogue, ctx), troubles].join("\n").trim(), "info");
    },

    "agent-list": (_args, ctx) => tell(ctx, describeCatalogue(setting.catalogue(ctx), mode.role), "info"),

    "agent-prompt"(args, ctx) {
      if (args && args !== "first") throw new BelayError("Usage: /agent-prompt [first]");
      const prompt = args ? firstPrompt(ctx) : sentPrompt(seen);
      tell(ctx, prompt || (args ? "No request has been sent in a role that is still active." : NOTHING_SENT), "info");
    },

    "agent-tools"(_args, ctx) {
      const tools = sentTools(seen);
      const sent = [`The last request had ${countOf(tools.length, "tool")}.`, ...tools.map((name) => `  ${name}`)];
      tell(ctx, seen.messages.length > 0 ? sent.join("\n") : NOTHING_SENT, "info");
    },

    "agent-default"(args, ctx) {
      const role = args && !isSameName(args, "off") ? findRole(setting.catalogue(ctx), args) : undefined;
      if (args) saveDefaultRole(role?.name);
      const name = savedDefaultRole();
      const override = process.env.PI_DEFAULT_AGENT?.trim();
      const lines = [
        name ? `New sessions start in the role ${name}.` : "New sessions start without a role.",
        role?.origin === "project" && "Only this project has that role. Elsewhere, you will have to choose another.",
        override && `PI_DEFAULT_AGENT is set to ${override}, and overrides that.`,
      ];
      tell(ctx, lines.filter(Boolean).join("\n"), "info");
    },
  };
}

function describeCatalogue(catalogue: Catalogue, active: Role | undefined): string {
  const groups = ORIGINS.map((origin) => {
    const line = (role: Role, note: string): string[] =>
      role.origin === origin ? [`  ${role.name}${note}: ${oneLine(role.description)}`] : [];
    const lines = [
      ...catalogue.roles.flatMap((role) => line(role, role.name === active?.name ? " (active)" : "")),
      ...catalogue.shadowed.flatMap((role) => line(role, " (overridden)")),
    ];
    return [HEADINGS[origin], ...lines];
  });
  const warnings = catalogue.problems.filter(({ severity }) => severity === "warning").map(describeProblem);
  const notes = [
    ["Not loaded", ...troublesOf(catalogue).map((line) => `  ${line}`)],
    ["Warnings", ...warnings.map((line) => `  ${line}`)],
  ];
  return [...groups, ...notes].flatMap((lines) => (lines.length > 1 ? lines : [])).join("\n");
}
