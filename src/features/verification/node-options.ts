const QUOTED = /"(?:\\.|[^"\\])*"|'[^']*'|\\./;
const ASSIGNMENT = /NODE_OPTIONS=(?=\S)(?<=(?:^|[;&|(\n]|\b(?:env|export))\s*(?:\w+=\S*\s+)*NODE_OPTIONS=)/;

/** Makes a script that sets NODE_OPTIONS, as Jest asks of ES modules, add to them. Otherwise Belay's reporter is lost. */
export function keepingNodeOptions(script: string): string {
  return script.replace(new RegExp(`${QUOTED.source}|(${ASSIGNMENT.source})`, "g"), (text, assignment) =>
    assignment ? `${text}"$NODE_OPTIONS "` : text,
  );
}
