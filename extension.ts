// The one entry that Pi loads. Pi compiles whatever an extension imports, which is slow, so the build is loaded
// natively and handed Pi's module. A missing build throws here, and Pi then refuses to start.
import { createRequire } from "node:module";
import * as host from "@earendil-works/pi-coding-agent";

export default function belay(pi: host.ExtensionAPI): void {
  createRequire(import.meta.url)("./dist/extension.js").activate(pi, host);
}
