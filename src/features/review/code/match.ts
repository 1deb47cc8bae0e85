import type { Dependency } from "./dependencies.ts";

export interface Match {
  name: string;
  file: string;
  line: number;
  score: number;
  evidence: string[];
  /** It is the same code, and could be used as it stands. Any other match is a place to look, and no finding. */
  isCopy: boolean;
  dependency?: Omit<Dependency, "folder">;
}

function describeMatch({ name, file, line, evidence, dependency }: Match): string {
  const from = dependency ? ` in ${dependency.name} ${dependency.version} (licence: ${dependency.licence})` : "";
  return `${name}${from}, at ${file}:${line}. Evidence: ${evidence.join("; ")}.`;
}

export function describePriorArt(symbol: string, match: Match): string {
  return `${match.isCopy ? `${symbol} exists already as` : `Before writing ${symbol}, see`} ${describeMatch(match)}`;
}
