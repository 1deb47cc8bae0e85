import * as v from "valibot";
import { described, dollars, duration, repairs, section, text, turns } from "./fields/index.ts";

const concurrency = v.pipe(turns, v.maxValue(32));

export const runSettings = {
  user: {
    run: v.optional(
      section({
        maxTurns: described("The most model replies in one attempt.", v.optional(turns, 200)),
        maxTime: described(
          "The longest that one attempt may take, set-up and checks included.",
          v.optional(duration, "1h"),
        ),
        maxSilence: described("The longest that a worker may show no sign of life.", v.optional(duration, "10m")),
        maxCost: described("The most that one attempt may spend, in US dollars.", v.optional(dollars, 10)),
        repairs: described("How many times failing checks go back to the worker.", v.optional(repairs, 2)),
        replacements: described("How many times a card's stuck worker is replaced.", v.optional(repairs, 3)),
        concurrency: described("How many cards are worked on at once.", v.optional(concurrency, 2)),
        journeyTime: described("The longest that a whole journey may take.", v.optional(duration, "12h")),
        journeyCost: described("The most that a whole journey may spend, in US dollars.", v.optional(dollars, 50)),
        onEnd: described("Your command for when a journey ends. It runs outside the sandbox.", v.optional(text)),
      }),
      {},
    ),
  },
};
