import { isAlive, markOf } from "../../base/system/index.ts";
import { followFeed, spendTicket } from "../../features/panes/index.ts";
import { startPi } from "./pi.ts";

export function enter(ticket: string): Promise<void> {
  return startPi(spendTicket(ticket));
}

export async function watch(feed: string, writer: number): Promise<void> {
  const mark = markOf(writer);
  for await (const chunk of followFeed(feed, () => isAlive(mark))) process.stdout.write(chunk);
}
