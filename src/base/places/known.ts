import { words } from "../text/index.ts";

/** Dot-entries of the home folder that anyone may read: toolchains, their caches, skills and harmless settings. */
export const HOME_READABLE = words(`
  .nvm .fnm .volta .nodenv .n .bun .deno .npm-global .yarn .pyenv .rye .conda .pixi .virtualenvs .rustup .cargo .goenv
  .gvm .rbenv .rvm .gem .sdkman .jdks .dotnet .ghcup .cabal .opam .elan .juliaup .asdf .proto .linuxbrew .nix-profile
  .local/bin .local/lib .local/pipx .local/share/uv .local/share/pnpm .local/share/mise .local/share/fnm
  .local/share/pipx .local/share/mamba .local/state/fnm_multishells .config/nvm .config/mise .tool-versions
  .cache/pip .cache/uv .cache/go-build .cache/yarn .cache/pnpm .cache/node-gyp .cache/ms-playwright
  .cache/puppeteer .cache/Cypress
  .gitconfig .gitignore .gitignore_global .gitattributes .config/git .editorconfig .agents/skills
`);

/** Key folders and token files, under the home folder. */
export const HOME_CREDENTIALS = words(`
  .ssh .gnupg .aws .azure .kube .docker .oci .netrc .npmrc .yarnrc.yml .pypirc .pgpass .my.cnf .git-credentials
  .vault-token .password-store .terraformrc .terraform.d/credentials.tfrc.json .cargo/credentials
  .cargo/credentials.toml .gem/credentials .m2/settings.xml .gradle/gradle.properties .config/gh .config/glab-cli
  .config/hub .config/gcloud .config/op .config/rclone .config/sops .config/git/credentials .local/share/keyrings
  .local/share/uv/credentials .cache/huggingface/token .claude/.credentials.json .claude.json .codex/auth.json
  .gemini/oauth_creds.json .mozilla .config/google-chrome .config/chromium Library/Keychains
`);

export const SYSTEM_CREDENTIALS = words(
  "/etc/shadow /etc/gshadow /etc/ssl/private /etc/ssh/ssh_host_ed25519_key /etc/ssh/ssh_host_rsa_key /etc/ssh/ssh_host_ecdsa_key",
);

/** In Pi's agent folder: helper programs and what the model is sent to read. The rest of it is private. */
export const AGENT_READABLE = words("bin skills prompts extensions git npm AGENTS.md");
export const AGENT_CREDENTIALS = words("auth.json models.json mcp.json mcp-auth.json");

/** What agents read their settings and extensions from, in a project or in the home folder. */
export const AGENT_SETTINGS = words(".pi .agents .claude .codex .cursor .gemini .opencode .mcp.json");

/** Where git finds programs to run, relative to a git folder. */
export const GIT_SETTINGS = words("hooks config config.worktree commondir");

/** Where projects commonly point `core.hooksPath`. */
export const HOOK_FOLDERS = words(".husky .githooks");
