// Bundles src/ into dist/. `pi install` of a git URL runs this without devDependencies, so it may use only dependencies.
import { globSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";

process.chdir(join(import.meta.dirname, ".."));

// A helper is a program of its own that runs in the sandbox, so it shares no chunk with the rest.
const helpers = globSync("src/**/*.helper.ts");
const common = { bundle: true, platform: "node", target: "node22", outdir: "dist", write: false, metafile: true };
const modules = {
  format: "esm",
  mainFields: ["module", "main"],
  // Bundled CommonJS libraries require Node's own modules.
  banner: { js: "const require = (id) => globalThis.process.getBuiltinModule(id);" },
};

/** Each of these takes milliseconds to load, and most commands call few of them. They load when first used. */
const deferBuiltins = {
  name: "defer-builtins",
  setup({ onResolve, onLoad }) {
    const filter = /^node:(crypto|zlib|child_process|\w+\/promises)$/;
    // Of the libraries, only commander is known to use none of them while it loads.
    onResolve({ filter }, ({ path, importer }) =>
      /node_modules\/(?!commander\/)[^/]/.test(importer) ? undefined : { path, namespace: "deferred" },
    );
    // esbuild gives an importer the prototype of a CommonJS module's exports, without reading it.
    onLoad({ filter, namespace: "deferred" }, ({ path }) => ({
      contents: `const get = (_, name) => name === "__esModule" ? undefined : globalThis.process.getBuiltinModule("${path}")[name];
        module.exports = Object.create(new Proxy({}, { get }));`,
    }));
  },
};

/** Tells real imports of Node's modules from text that looks like one. */
const MARK = "imported-builtin:";
const markBuiltins = {
  name: "mark-builtins",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^node:/ }, ({ path, kind }) =>
      kind === "import-statement" ? { path: MARK + path, external: true, sideEffects: false } : undefined,
    ),
};

const results = await Promise.all([
  build({
    ...common,
    entryPoints: { cli: "src/interfaces/cli/index.ts", extension: "src/interfaces/pi/index.ts" },
    ...modules,
    splitting: true,
    external: ["@temporalio/*"],
    plugins: [deferBuiltins, markBuiltins],
  }),
  build({
    ...common,
    entryPoints: helpers,
    entryNames: "[name]",
    format: "cjs",
    outExtension: { ".js": ".cjs" },
    // Whoever loads a CommonJS module takes the module itself for its default export.
    footer: { js: "module.exports = module.exports.default;" },
  }),
  build({
    ...common,
    entryPoints: globSync("src/interfaces/viewer/app/{app.tsx,app.css,index.html,icon.svg}"),
    outdir: "dist/viewer",
    platform: "browser",
    target: "es2024",
    format: "esm",
    minify: true,
    loader: { ".html": "copy", ".svg": "copy" },
  }),
]);

const inputs = results.flatMap((result) => Object.keys(result.metafile.inputs));
const libraries = new Set(inputs.flatMap((input) => input.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
const licences = [...libraries].sort().map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${folder.replace(/^.*node_modules\//, "")}\n\n${readFileSync(join(folder, file), "utf8")}`;
});

/** Importing one of Node's modules loads all that it could offer, such as workers for node:util. Requiring it does not. */
const requireBuiltins = (code) =>
  code
    .replace(
      new RegExp(`^import (?:\\* as )?(\\w+|\\{[^}]*\\}) from "${MARK}([^"]+)";$`, "gm"),
      (_, names, id) => `var ${names.replaceAll(" as ", ": ")} = require("${id}");`,
    )
    .replaceAll(MARK, "");

// Each file is swapped in whole, so a Belay that is starting never reads half of one.
const outputs = results
  .flatMap((result) => result.outputFiles)
  .map(({ path, text }) => ({ path, contents: path.endsWith(".js") ? requireBuiltins(text) : text }));
outputs.push({ path: join(process.cwd(), "dist/LICENSES.txt"), contents: licences.join("\n\n") });
// The VM's first process is compiled where the guest is prepared.
for (const source of globSync("src/features/microvm/guest/*")) {
  outputs.push({ path: join(process.cwd(), "dist/guest", basename(source)), contents: readFileSync(source) });
}
for (const folder of ["dist/guest", "dist/viewer"]) mkdirSync(folder, { recursive: true });
for (const { path, contents } of outputs) {
  writeFileSync(`${path}.${process.pid}`, contents);
  renameSync(`${path}.${process.pid}`, path);
}
for (const path of globSync(join(process.cwd(), "dist/*.{js,cjs}"))) {
  if (!outputs.some((output) => output.path === path)) rmSync(path);
}
