import * as v from "valibot";
import { described, duration, hostKey, section, text } from "./fields/index.ts";

const keys = v.optional(v.array(hostKey), []);

export const fleetSettings = {
  user: {
    fleet: v.optional(
      section({
        workers: described("The keys of the hosts whose results this one accepts.", keys),
        coordinators: described("The keys of the hosts whose envelopes `belay worker` accepts.", keys),
        repositories: described("The git URLs that `belay worker` works on.", v.optional(v.array(text), [])),
        lostAfter: described("How long a worker may send no heartbeat.", v.optional(duration, "1m")),
      }),
      {},
    ),
  },
};
