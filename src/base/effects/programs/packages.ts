import { type Output, UNKNOWN, unknownOutput } from "../text.ts";
import type { Command } from "./command.ts";
import { followCode } from "./inline-code.ts";
import { launch } from "./launchers.ts";
import { Options } from "./options.ts";
import type { Family } from "./table.ts";

const JS = "npm pnpm yarn bun";
const FOLDER = "-C --prefix --cwd --dir --directory";
const VALUES = `${FOLDER} -p -c -n -w -F --package --call --filter --workspace --with --from --python --project --group --extra --env-file --name --environment --spec`;

/** Runs a package's program. `@scope/name@1.2` is known by its name. */
function execute(command: Command, options: Options, cwd?: string): Output {
  command.opaque(options.values("--env-file"));
  const script = options.value("-c --call");
  if (script) return command.shell.script(script, { parameters: ["sh"] });
  const argv = options.operands.filter((word, index) => index !== 1 || word !== "--");
  return launch(command, argv, { cwd: options.value(FOLDER) ?? cwd });
}

/** A package manager runs another program after one of `verbs`. */
function manage(command: Command, verbs: RegExp): Output {
  const verb = command.operands.slice(0, 2).findIndex((word) => verbs.test(word));
  if (verb >= 0) {
    const rest = new Options(command.operands.slice(verb + 1), { values: VALUES, leading: true });
    return execute(command, rest, command.value(FOLDER));
  }
  command.opaque();
  if (/^(install|i|add|pip)$/.test(command.operands[0] ?? "")) {
    for (const arg of command.args) command.reach(arg.match(/\b(https?|ssh):\/\/.*/)?.[0]);
  }
  // What these print for `eval` only sets variables.
  return /^(shell\.\w+|shell|activate|env)$/.test(command.operands[0] ?? "") ? () => "" : unknownOutput;
}

export const packages: Family = {
  title: "Package managers",
  programs: [
    {
      names: "npx pnpx bunx uvx",
      values: VALUES,
      leading: true,
      does: (command) => execute(command, command),
      examples: { "npx vitest run": "allow", "npx -y rimraf@6 src": "lose-work" },
    },
    {
      names: JS,
      values: `${VALUES} -e --eval`,
      leading: true,
      does(command) {
        followCode(command, command.values("-e --eval").join("\n"), "//");
        // All but npm also run a package's program by its bare name.
        const [first = "", ...rest] = command.operands;
        if (first === "workspace") return command.shell.run([command.program, ...rest.slice(1)], { cwd: UNKNOWN });
        const isOwn = /^(exec|x|dlx|rm|unlink|install|patch|test|env|help|-)$/.test(first);
        if (command.program !== "npm" && !isOwn)
          command.shell.run(first === "run" ? rest : command.operands, { cwd: command.value(FOLDER) });
        return manage(command, /^(exec|x|dlx)$/);
      },
      examples: {
        "npm ci && npm test": "allow",
        "pnpm rm notes.txt": "allow",
        "yarn prisma migrate reset": "destroy-data",
      },
    },
    {
      names: "uv poetry pipenv pdm hatch pipx rye pixi conda mamba micromamba bundle mise asdf dotenv pip",
      values: `${VALUES} -e`,
      leading: true,
      does: (command) => (command.program === "dotenv" ? execute(command, command) : manage(command, /^(run|exec)$/)),
      examples: { "uv run --with rich pytest": "allow", "bundle exec rails db:drop": "destroy-data" },
    },
  ],
  uses: [
    { names: JS, words: "publish|unpublish|deprecate", is: "publish", example: "npm publish --access public" },
    { names: "yarn", words: "npm|workspaces|workspace … publish", is: "publish", example: "yarn npm publish" },
    {
      names: JS,
      words: "dist-tag|owner|access|team add|rm|set|grant|revoke",
      is: "publish",
      example: "npm dist-tag add a@1.0.0 latest",
    },
    { names: JS, words: "run|run-script deploy|deploy:*|release|publish", is: "deploy", example: "npm run deploy" },
    {
      names: "yarn pnpm make just task",
      words: "deploy|deploy-*|deploy:*|publish",
      unless: "-n",
      is: "deploy",
      example: "make deploy",
    },
    { names: JS, words: "token create", is: "credential", example: "npm token create" },
    { names: JS, words: "config|get … *_auth*", is: "credential", example: "npm config get //example.com/:_authToken" },
    {
      names: JS,
      words: "install|i|add|uninstall|remove|rm|update",
      flags: "-g --global",
      is: "system-change",
      example: "npm install -g typescript",
    },
    {
      names: "uv poetry pdm hatch flit rye maturin cargo deno jsr lerna changeset vsce ovsx dart flutter conan expo",
      words: "publish|yank|unpublish",
      is: "publish",
      example: "cargo publish",
    },
    { names: "twine setup.py cabal stack anaconda", words: "… upload", is: "publish", example: "twine upload dist/*" },
    { names: "gem helm nuget oras buf", words: "push|yank", is: "publish", example: "gem push a-1.0.0.gem" },
    { names: "dotnet pod", words: "nuget|trunk push|delete", is: "publish", example: "dotnet nuget push a.nupkg" },
    { names: "mvn mvnw", words: "… deploy|deploy:*|release:perform", is: "publish", example: "./mvnw clean deploy" },
    {
      names: "gradle gradlew sbt",
      words: "… *ToMavenLocal|publishLocal",
      is: "harmless",
      example: "./gradlew publishToMavenLocal",
    },
    {
      names: "gradle gradlew sbt mix",
      words: "… publish*|*:publish*|hex.publish",
      is: "publish",
      example: "./gradlew publish",
    },
    { names: "goreleaser", words: "release", unless: "--snapshot", is: "publish", example: "goreleaser release" },
    { names: "semantic-release release-it np gh-pages", is: "publish", example: "npx semantic-release" },
    { names: "hf huggingface-cli", words: "upload*", is: "upload", example: "hf upload me/model ." },
  ],
};
