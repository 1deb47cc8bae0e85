import { joinBoard } from "./board.ts";
import { joinContinuity } from "./continuity.ts";
import { joinCore } from "./core.ts";
import { joinDoctor } from "./doctor.ts";
import { joinHistory } from "./history.ts";
import { joinJourney } from "./journey.ts";
import { joinMicrovm } from "./microvm.ts";
import { joinPanes } from "./panes.ts";
import { joinReview } from "./review.ts";
import { joinRoleTools } from "./role-tools.ts";
import { joinRoles } from "./roles.ts";
import { joinSandbox } from "./sandbox.ts";
import { joinSubagents } from "./subagents.ts";
import { joinWelcome } from "./welcome.ts";

/** Each only declares its hooks, commands and tools. The code behind those loads when first used. */
export const PARTS = [
  joinCore,
  joinContinuity,
  joinRoles,
  joinRoleTools,
  joinBoard,
  joinJourney,
  joinHistory,
  joinMicrovm,
  joinPanes,
  joinReview,
  joinSandbox,
  joinSubagents,
  joinDoctor,
  joinWelcome,
];
