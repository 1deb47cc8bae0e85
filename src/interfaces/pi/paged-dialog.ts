import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Host } from "./host.ts";

/** What Pi keeps for itself around a dialog: the working line and the footer. */
const PI_ROWS = 6;
/** An Enter this soon after a letter ends a message that the person was typing when the dialog opened. */
const TYPING_MS = 700;

interface Dialog {
  title: string;
  body: string;
  options: string[];
}

/**
 * Pi's own selector cuts off what does not fit the terminal. This one turns pages, and while there are several, the
 * cursor starts on the entry that turns them.
 */
export function selectPaged(
  host: Host,
  ui: ExtensionContext["ui"],
  { title, body, options }: Dialog,
  signal: AbortSignal | undefined,
): Promise<string | undefined> {
  if (signal?.aborted) return Promise.resolve(undefined);
  const wrap = (text: string, width: number): string[] =>
    text.split("\n").flatMap((line) => {
      // A wrapped line keeps its bar or indent, so that no part of a model's text stands at the margin.
      const lead = line.match(/^(│ |→ | {2})/)?.[0] ?? "";
      const room = Math.max(width - 1 - lead.length, 1);
      const parts = host.truncateToVisualLines(line.slice(lead.length), Infinity, room).visualLines;
      return (parts.length > 0 ? parts : [""]).map((part) => ` ${lead}${part}`);
    });

  return ui.custom<string | undefined>(
    (tui, theme, keys, done) => {
      const cancel = (): void => done(undefined);
      signal?.addEventListener("abort", cancel);
      let wrapped = { width: 0, lines: [] as string[] };
      let page = 0;
      let pages = 1;
      /** An index into the options, or -1 for the entry that turns the page. */
      let cursor = -1;
      let typedAt = -Infinity;
      const selected = (): number => Math.max(cursor, pages > 1 ? -1 : 0);

      return {
        render(width) {
          if (wrapped.width !== width) wrapped = { width, lines: wrap(body, width) };
          const heading = wrap(title, width).map((line) => theme.fg("accent", theme.bold(line)));
          const entry = (text: string, index: number): string[] =>
            index === selected()
              ? wrap(`→ ${text}`, width).map((line) => theme.fg("accent", line))
              : wrap(`  ${text}`, width);
          const room = tui.terminal.rows - PI_ROWS - heading.length - options.flatMap(entry).length - 3;
          const size = Math.max(wrapped.lines.length > room ? room - 1 : room, 1);
          pages = Math.max(Math.ceil(wrapped.lines.length / size), 1);
          page %= pages;
          const shown = wrapped.lines.slice(page * size, (page + 1) * size);
          const border = theme.fg("border", "─".repeat(width));
          return [
            border,
            ...heading,
            ...shown,
            ...Array<string>(pages > 1 ? size - shown.length + 1 : 1).fill(""),
            ...(pages > 1
              ? entry(`${page + 1 < pages ? "Read on" : "Read again"} (page ${page + 1} of ${pages})`, -1)
              : []),
            ...options.flatMap(entry),
            border,
          ];
        },
        handleInput(key) {
          if (keys.matches(key, "tui.select.cancel")) cancel();
          else if (keys.matches(key, "tui.select.up")) cursor = Math.max(selected() - 1, -1);
          else if (keys.matches(key, "tui.select.down")) cursor = Math.min(selected() + 1, options.length - 1);
          else if (!keys.matches(key, "tui.select.confirm")) typedAt = performance.now();
          else if (selected() < 0) page++;
          else if (performance.now() - typedAt > TYPING_MS) done(options[selected()]);
          tui.requestRender();
        },
        invalidate() {},
        dispose: () => signal?.removeEventListener("abort", cancel),
      };
    },
    { blocked: { kind: "permission", message: title } },
  );
}
