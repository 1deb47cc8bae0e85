import { bodyToLines } from "./body.ts";
import { LANES, type Lane } from "./card.ts";
import { type Entry, TAKEN } from "./cards.ts";
import type { Patch } from "./input.ts";
import { BULLET, type Item, type Outline, type Section, widthOf } from "./outline.ts";
import { codeSpan } from "./values.ts";
import type { Key } from "./words.ts";

const FIELD_ORDER = ["priority", "after", "parent", "scope", "checks", "role", "risk", "stop", "flag"] as const;
/** Obsidian reads its dates, fields and block ids from the end of the line, so the id goes before them. */
const TAIL = /\s(?:[➕⏳🛫📅✅❌🔁🏁🆔⛔🔺⏫🔼🔽⏬]|[[(][\w -]+::|\^[\w-]+$|\(@[\w.-]+\)$)|$/u;

/** Changes to a file's lines. All positions are those of the file as it was read. */
export class Editor {
  readonly #outline: Outline;
  /** For each line, what stands in its place. One more holds what is added at the end. */
  readonly #slots: string[];
  readonly #eol: string;

  constructor(outline: Outline) {
    this.#outline = outline;
    this.#eol = /\r\n?|\n/.exec(outline.lines[0] ?? "")?.[0] ?? "\n";
    this.#slots = [...outline.lines, ""];
    const last = outline.lines.length - 1;
    if (last >= 0 && !/[\r\n]$/.test(outline.lines[last] as string)) this.#slots[last] += this.#eol;
  }

  text(): string {
    const text = this.#slots.join("");
    const isUnended = /[^\r\n]$/.test(this.#outline.lines.at(-1) ?? "");
    return isUnended ? text.replace(/(\r\n?|\n)$/, "") : text;
  }

  add(lane: Lane, cards: { id: string; patch: Patch }[]): void {
    const { items, sections } = this.#outline;
    const bullet = /^[-*+] $/.exec(items[0]?.lead ?? "")?.[0] ?? "- ";
    const lines = cards.flatMap(({ id, patch }) => {
      const fields = FIELD_ORDER.flatMap((key) => fieldLines(key, patch[key]));
      const inner = [...bodyToLines(patch.body ?? ""), ...fields].map((line) => line && `  ${line}`);
      return [`${bullet}[${lane === "Done" ? "x" : " "}] ${patch.title} <!-- id: ${id} -->`, ...inner];
    });
    // A file that is laid out by priority, or is one plain list, stays so.
    const [priority, other] = new Set(cards.map(({ patch }) => patch.priority || "P2"));
    const plain = sections.filter((section) => lane === "Backlog" && !section.lane && !section.flag);
    const ranked = other ? undefined : plain.find((section) => section.priority === priority);
    const only = plain.find((section) => section.level < 2 && items[0]?.section === section && !section.priority);
    this.#place(lane, [this.#joined(lines)], ranked ?? only);
  }

  remove({ line, end }: Item): string {
    const block = this.#slots.slice(line, end).join("");
    const isSpaced = !this.#outline.lines[line - 1]?.trim() && this.#outline.lines[end]?.trim() === "";
    this.#slots.fill("", line, isSpaced ? end + 1 : end);
    return block;
  }

  setId(item: Item, id: string): void {
    this.#unsay(item, "id");
    this.#retitle(item, (rest) => rest.replace(TAIL, (tail) => ` <!-- id: ${id} -->${tail}`));
  }

  edit({ item }: Entry, patch: Patch): void {
    const { title, body } = patch;
    if (title) {
      const fields = item.mentions.flatMap(({ line, inline }) => (line === item.line && inline) || []);
      this.#retitle(item, (rest) =>
        rest.startsWith(item.title) ? title + rest.slice(item.title.length) : [title, ...fields].join(" "),
      );
    }
    if (body !== undefined) {
      for (const at of item.bodyLines) {
        const fields = item.mentions.flatMap(({ line, inline }) => (line === at && inline) || []);
        this.#slots[at] = this.#inside(item, fields);
        if (!this.#outline.lines[at - 1]?.trim()) this.#slots[at - 1] = "";
      }
      this.#slots[item.line] += this.#inside(item, bodyToLines(body));
    }
    for (const key of FIELD_ORDER) if (patch[key] !== undefined) this.#set(item, key, patch[key]);
    if (patch.flag === undefined) return;
    this.#unsay(item, "blocked");
    if (item.box === "-") this.#tick(item, " ");
  }

  /** A card moves between lane headings. Under a heading of another kind, or inside a card, it stays where it is. */
  move(items: Item[], lane: Lane): void {
    const travellers = new Set(
      items.filter(
        ({ section, outer, inner }) =>
          section.isLane && !outer && section.lane !== lane && (!inner || lane === "Backlog"),
      ),
    );
    const travels = (item: Item): boolean => (item.outer ? travels(item.outer) : travellers.has(item));
    for (const item of items) {
      if (lane === "Done") this.#tick(item, "x");
      else if (item.box?.trim() && item.box !== "-") this.#tick(item, " ");
      const isImplied = travels(item) || lane === "Done" || lane === (item.section.lane ?? "Backlog");
      this.#set(item, "lane", isImplied && !(lane === "Backlog" && TAKEN.test(item.title)) ? "" : lane);
    }
    const blocks = [...travellers].map((item) =>
      this.remove(item).replace(new RegExp(`^${marginOf(item.lead)}`, "gm"), ""),
    );
    if (blocks.length > 0) this.#place(lane, blocks);
  }

  #joined(lines: string[]): string {
    return lines.map((line) => line + this.#eol).join("");
  }

  #inside(item: Item, lines: string[]): string {
    const margin = widthOf(marginOf(item.lead));
    const own = [...item.bodyLines, ...item.mentions.map(({ line }) => line)];
    const margins = own.map((at) => marginOf(this.#outline.lines[at] as string)).filter((m) => widthOf(m) > margin);
    const indent = margins.sort((a, b) => widthOf(a) - widthOf(b))[0] ?? item.lead.replace(/\S/g, " ");
    return this.#joined(lines.map((line) => line && indent + line));
  }

  #retitle({ line }: Item, change: (rest: string) => string): void {
    this.#slots[line] = (this.#slots[line] as string).replace(/^[^\r\n]*[^\s]/, (text) => {
      const rest = BULLET.exec(text)?.[3] ?? "";
      return text.slice(0, text.length - rest.length) + change(rest);
    });
  }

  #tick({ line, lead, box }: Item, mark: string): void {
    const rest = (this.#slots[line] as string).slice(lead.length + (box === undefined ? 0 : box.length + 2));
    this.#slots[line] = `${lead}[${mark}]${box === undefined ? " " : ""}${rest}`;
  }

  #unsay(item: Item, key: Key): void {
    for (const { line, inline } of item.mentions.filter((mention) => mention.key === key)) {
      const slot = this.#slots[line] as string;
      const own = this.#outline.lines[line] as string;
      if (!inline) this.#slots[line] = slot.slice(own.length).replace(/^[\r\n]+/, "");
      else this.#slots[line] = slot.replace(slot.includes(` ${inline}`) ? ` ${inline}` : inline, "");
    }
  }

  #set(item: Item, key: Key, value: string | string[]): void {
    this.#unsay(item, key);
    const own = item.mentions.find((mention) => mention.key === key && !mention.inline);
    const lines = fieldLines(key, value);
    if (!own) {
      // After a fence that the body leaves open, a field would be read as code.
      const hasFence = item.bodyLines.some((at) => /^\s*(```|~~~|<!--|%%)/.test(this.#outline.lines[at] as string));
      let lastOwn = (item.inner?.line ?? item.end) - 1;
      while (!this.#outline.lines[lastOwn]?.trim()) lastOwn--;
      this.#slots[hasFence ? item.line : lastOwn] += this.#inside(item, lines);
      return;
    }
    const old = (this.#outline.lines[own.line] as string).trimEnd();
    const label = own.value ? old.slice(0, -own.value.length) : `${old} `;
    this.#slots[own.line] =
      this.#joined(lines.map((line) => line.replace(/^- \w+: /, () => label))) + this.#slots[own.line];
  }

  #place(lane: Lane, blocks: string[], preferred?: Section): void {
    const { sections, items, lines, end } = this.#outline;
    const eol = this.#eol;
    const isHome = (section: Section): boolean => section.isLane && section.lane === lane && !section.flag;
    const homes = sections.filter(isHome);
    const home = homes.find(({ name }) => !/archive/i.test(name)) ?? homes[0] ?? preferred;
    if (home) {
      const last = items.findLast(({ section, outer }) => section === home && !outer);
      const at = last?.end ?? Math.min(home.end, end);
      const isSpaced = last
        ? !lines[last.line - 1]?.trim() && items.some((i) => i.section === home && i !== last && !i.outer)
        : at > home.line + 1;
      const margin = marginOf(last?.lead ?? "");
      this.#slots[at - 1] +=
        (isSpaced ? eol : "") + blocks.join(isSpaced && last ? eol : "").replace(/^(?=[^\r\n])/gm, margin);
      return;
    }
    const isFlat = sections.every(({ level }) => level < 2);
    const lanes = sections.filter(({ isLane, level }) => isLane && (level > 1 || isFlat));
    const next = lanes.find((section) => LANES.indexOf(section.lane as Lane) > LANES.indexOf(lane));
    const at = next?.line ?? end;
    const heading = `${"#".repeat((next ?? lanes[0])?.level ?? 2)} ${lane}${eol}`;
    const before = this.#slots.slice(0, at).join("");
    const gap = !before || /(\r\n|\n|\r)[ \t]*\1$/.test(before.slice(-80)) ? "" : eol;
    this.#slots[at] = `${gap}${heading}${blocks.join("")}${at < lines.length ? eol : ""}${this.#slots[at]}`;
  }
}

function marginOf(line: string): string {
  return line.slice(0, line.length - line.trimStart().length);
}

function fieldLines(key: Key, value: string | string[] = ""): string[] {
  const values = [value].flat().filter(Boolean);
  if (key === "checks") return values.map((command) => `- check: ${codeSpan(command)}`);
  return values.length > 0 ? [`- ${key}: ${values.join(", ")}`] : [];
}
