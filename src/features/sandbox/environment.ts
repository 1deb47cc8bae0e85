import { join } from "node:path";
import { type Places, SHARED_TEMPORARY } from "../../base/places/index.ts";
import { isSecretVariable } from "../../base/secrets/index.ts";
import { PROXY_URL } from "./network.ts";

/** Addresses of the host's services, and proxy and cache settings in any spelling that could outrank ours. */
const HOST_VARIABLE =
  /^(SSH_AUTH_SOCK|GPG_AGENT_INFO|DBUS_.*|DOCKER_HOST|XDG_RUNTIME_DIR|(WAYLAND_)?DISPLAY|TMUX|BELAY_ENVELOPE|.*_proxy|npm_config_(cache|userconfig)|GIT_CONFIG_(COUNT|KEY_\d+|VALUE_\d+))$/i;

/** Where each tool keeps what it downloads, under the private cache folder. */
const CACHES = {
  XDG_CACHE_HOME: "",
  npm_config_cache: "npm",
  PNPM_HOME: "pnpm",
  YARN_CACHE_FOLDER: "yarn",
  YARN_GLOBAL_FOLDER: "yarn-global",
  BUN_INSTALL_CACHE_DIR: "bun",
  PIP_CACHE_DIR: "pip",
  UV_CACHE_DIR: "uv",
  CARGO_HOME: "cargo",
  GOPATH: "go",
  GOMODCACHE: "go/pkg/mod",
  GOCACHE: "go-build",
};

/** The environment of a contained command: no credentials, private caches, and the proxy for its network. */
export function containedEnvironment(env: NodeJS.ProcessEnv, { cache }: Places): NodeJS.ProcessEnv {
  const kept = Object.entries(env).filter(
    ([name, value = ""]) => !HOST_VARIABLE.test(name) && !isSecretVariable(name, value),
  );
  const proxies = { http_proxy: PROXY_URL, https_proxy: PROXY_URL, no_proxy: "localhost,127.0.0.1,::1" };
  return Object.fromEntries([
    ...kept,
    ...Object.entries(CACHES).map(([name, folder]) => [name, join(cache, folder)]),
    ...Object.entries(proxies).flatMap(([name, value]) => [
      [name, value],
      [name.toUpperCase(), value],
    ]),
    ["YARN_HTTP_PROXY", PROXY_URL],
    ["YARN_HTTPS_PROXY", PROXY_URL],
    ["TMPDIR", SHARED_TEMPORARY],
    ["npm_config_update_notifier", "false"],
  ]);
}
