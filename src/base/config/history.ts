import * as v from "valibot";
import { described, section } from "./fields/index.ts";

export const historySettings = {
  user: {
    history: v.optional(
      section({
        scope: described(
          "Which sessions the model may search without asking you.",
          v.optional(v.picklist(["project", "all"]), "project"),
        ),
      }),
      {},
    ),
  },
};
