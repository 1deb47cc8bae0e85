// The one entry that Pi loads. Pi compiles whatever an extension imports, which is slow, so the build is loaded
// natively and handed Pi's module. A missing build throws here, and Pi then refuses to start.
import { createRequire } from "node:module";
import * as host from "@earendil-works/pi-coding-agent";

export default function belay(pi: host.ExtensionAPI): void {
  const require = createRequire(import.meta.url);
  const root = require.resolve("./package.json").slice(0, -"/package.json".length);
  if (!require("node:fs").existsSync(`${root}/dist/extension.js`))
    throw new Error(`Belay is not built. Run \`node scripts/prepare.js\` in ${root}`);
  require("./dist/extension.js").activate(pi, host);
}
