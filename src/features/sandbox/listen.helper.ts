// Runs once inside a new network namespace. It listens on the ports given, hands the listening sockets to Belay and
// waits to be let go. Belay then serves them from outside, so no process has to stay in there.
import { createServer } from "node:net";

for (const port of process.argv.slice(2).map(Number)) {
  const server = createServer().listen(port, "127.0.0.1", () => process.send?.({ port, pid: process.pid }, server));
}
process.on("disconnect", () => process.exit());
