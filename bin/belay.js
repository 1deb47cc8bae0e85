#!/usr/bin/env node
const [major, minor] = process.versions.node.split(".").map(Number);
if (major * 1000 + minor < 22019) {
  console.error(`belay: Node ${process.versions.node} is too old. Install Node 22.19 or newer.`);
  process.exit(2);
}

const root = import.meta.dirname.slice(0, -"/bin".length);
if (!process.getBuiltinModule("node:fs").existsSync(`${root}/dist/cli.js`)) {
  console.error(`belay: This copy is not built. Run \`node scripts/prepare.js\` in ${root}`);
  process.exit(2);
}

process.getBuiltinModule("node:module").enableCompileCache();
const { main } = await import("../dist/cli.js");
await main(process.argv.slice(2));
