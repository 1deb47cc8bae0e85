/** Folders that only tools write. Names such as `build` and `dist` are not here, because people keep work in them. */
const CACHE_FOLDER =
  /^(node_modules|__pycache__|htmlcov|CMakeFiles|.+\.egg-info|\.(pnpm-store|next|nuxt|svelte-kit|turbo|parcel-cache|angular|vite|nyc_output|sass-cache|mypy_cache|pytest_cache|ruff_cache|hypothesis|tox|nox|eggs|gradle|dart_tool|zig-cache|stack-work|ccache))$/;

/** Entries by which a cache (Cargo's `target`), a Python environment or a conda environment declares itself. */
const CACHE_MARKS = ["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"];

/** Whether a folder is a cache, by its name or by what it holds. Files that git tracks in one are still work. */
export function isCacheFolder(name: string, holds: (entry: string) => boolean): boolean {
  return CACHE_FOLDER.test(name) || CACHE_MARKS.some(holds);
}
