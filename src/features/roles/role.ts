import { isSameName } from "../../base/text/index.ts";

/** Where a role's file lies, in order of precedence. */
export const ORIGINS = ["project", "global", "bundled"] as const;
export type Origin = (typeof ORIGINS)[number];

export const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export type ThinkingLevel = (typeof THINKING_LEVELS)[number];

/** Tools, skills, model and thinking level are inherited where they are undefined. */
export interface Role {
  name: string;
  description: string;
  prompt: string;
  origin: Origin;
  path: string;
  /** Of the file's text. */
  digest: string;
  /** Names in Pi's spelling. `*` stands for any characters. */
  tools?: string[];
  disallowedTools: string[];
  skills?: string[];
  model?: string;
  thinkingLevel?: ThinkingLevel;
  useAgentFile: boolean;
  /** The roles that it may delegate to. */
  delegate: string[];
  /** The npm packages of Pi without which it refuses to start. */
  requires: string[];
}

export interface Problem {
  path: string;
  line: number;
  /** A file with an error gives no role. */
  severity: "error" | "warning";
  message: string;
}

export function describeProblem({ path, line, message }: Problem): string {
  return `${path}:${line}: ${message}`;
}

export function delegatesTo(role: Role, name: string): boolean {
  return role.delegate.some((each) => isSameName(each, name));
}
