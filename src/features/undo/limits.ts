const MIB = 1024 * 1024;
const DAY_MS = 24 * 60 * 60 * 1000;

/** How much one scan saves. docs/undo.md states these figures. */
export interface Limits {
  fileBytes: number;
  /** New contents in one scan. The smallest files are saved first. */
  scanBytes: number;
  entries: number;
}

export const WORKSPACE_LIMITS: Limits = { fileBytes: 50 * MIB, scanBytes: 2048 * MIB, entries: 250_000 };

/** A path that a call names is far more likely to be lost than the rest, so it is worth a longer wait. */
export const NAMED_LIMITS: Limits = { ...WORKSPACE_LIMITS, fileBytes: 1024 * MIB };

export const RETENTION = { maxAgeMs: 14 * DAY_MS, maxBytes: 8192 * MIB, intervalMs: DAY_MS };
