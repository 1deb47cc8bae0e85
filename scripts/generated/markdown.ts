export const code = (text) => `\`${text}\``;

export function table(headings, rows) {
  const line = (cells) => `| ${cells.map((cell) => String(cell).replaceAll("|", "\\|")).join(" | ")} |`;
  return [line(headings), `|${"---|".repeat(headings.length)}`, ...rows.map(line)].join("\n");
}

/** Text that was written for a terminal or a model, in which `<`, `*` and `~` mean nothing. */
export function plain(text) {
  return text.replace(/\s+/g, " ").replace(/`[^`]*`|[<*~]/g, (part) => (part.length > 1 ? part : `\\${part}`));
}
