import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useState } from "preact/hooks";
import type { Asked } from "./ask.ts";
import { amend, hrefOfCite, hrefWith } from "./route.ts";

/** True in the file to share, which has no script and no server behind it. */
export const IsFile = createContext(false);

const TONES = {
  good: "verified accepted allow approved done passed finished ready",
  doubt: "needs-review ask hold unanswered drifted interrupted stopped limit waiting quiet",
  bad: "failed unproven deny refused declined error gone",
  busy: "running working preparing verifying",
};

export function toneOf(word: string): string {
  return Object.entries(TONES).find(([, words]) => words.split(" ").includes(word))?.[0] ?? "plain";
}

const PATHS = {
  logo: "M12.2 5.5a4.2 4.2 0 0 0-8.4 0v6.3a2.9 2.9 0 0 0 5.7.8M12.2 5.5 9 9.5",
  good: "m4.5 8.3 2.4 2.4 4.6-5.2",
  doubt: "M8 4.5v4.2M8 11.5v.01",
  bad: "m5.3 5.3 5.4 5.4m0-5.4-5.4 5.4",
  busy: "M8 4.5V8l2.3 1.6",
  plain: "M5 8h6",
  shield: "M8 1.8 2.8 3.7v4c0 3.2 2.2 5.4 5.2 6.5 3-1.1 5.2-3.3 5.2-6.5v-4z",
  moon: "M8 2.2a5.8 5.8 0 1 0 5.8 6.6A4.6 4.6 0 0 1 8 2.2z",
};

export function Icon({ name }: { name: string }): VNode {
  return (
    <svg class={`icon ${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name as keyof typeof PATHS]} />
    </svg>
  );
}

export function Pill({ word, tone = toneOf(word) }: { word: string; tone?: string }): VNode {
  return <span class={`pill ${tone}`}>{word}</span>;
}

/** Belay's own sentences put commands between backticks. */
export function Prose({ text }: { text: string }): VNode {
  return <>{text.split(/`([^`\n]+)`/).map((piece, place) => (place % 2 ? <code key={place}>{piece}</code> : piece))}</>;
}

export function Cite({ cite, children }: { cite: string; children?: ComponentChildren }): VNode {
  const short = children ?? cite.replace(/[\da-f]{8}-[\da-f-]{20}([\da-f]{7})|\d{8}-\d{6}-/, "$1");
  if (useContext(IsFile)) return <span class="cite">{children ?? cite}</span>;
  return (
    <a class="cite" href={hrefOfCite(cite)} title={cite}>
      {short}
    </a>
  );
}

export function Command({ text }: { text: string }): VNode {
  const [isCopied, setCopied] = useState(false);
  const copy = (): Promise<void> => navigator.clipboard.writeText(text).then(() => setCopied(true));
  return (
    <div class="command">
      <code>{text}</code>
      {!useContext(IsFile) && (
        <button type="button" onClick={copy} onBlur={() => setCopied(false)} aria-label={`Copy ${text}`}>
          {isCopied ? "Copied" : "Copy"}
        </button>
      )}
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Notice({ tone = "doubt", text }: { tone?: string; text: string }): VNode {
  return (
    <p class={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Prose text={text} />
    </p>
  );
}

interface WhenProps<T> {
  asked: Asked<T>;
  waiting?: string;
  children(data: T): ComponentChildren;
}

/** An answer, or else its error, or else that it is on its way. */
export function When<T>({ asked: { data, error }, waiting = "Reading…", children }: WhenProps<T>): ComponentChildren {
  if (error) return <Notice tone="bad" text={error} />;
  return data === undefined ? <p class="awaited">{waiting}</p> : children(data);
}

/** Pages through a list by the address's value `name`. */
export function Pager(props: { name: string; from: number; size: number; total: number }): VNode | null {
  const { name, from, size, total } = props;
  if (from === 0 && total <= size) return null;
  const last = Math.max(0, Math.ceil(total / size) - 1) * size;
  const link = (label: string, to: number, isThere: boolean): VNode => (
    <a class="button" href={isThere ? hrefWith({ [name]: to }) : undefined}>
      {label}
    </a>
  );
  return (
    <nav class="pager" aria-label="Pages">
      {link("First", 0, from > 0)}
      {link("Previous", Math.max(0, from - size), from > 0)}
      <span>{`${number(Math.min(from + 1, total))}–${number(Math.min(from + size, total))} of ${number(total)}`}</span>
      {link("Next", from + size, from < last)}
      {link("Last", last, from < last)}
    </nav>
  );
}

/** A choice between views, as links. */
export function Tabs({
  name,
  value = "",
  labels,
}: {
  name: string;
  value?: string;
  labels: Record<string, string>;
}): VNode {
  return (
    <nav class="tabs">
      {Object.entries(labels).map(([key, label]) => (
        <a key={key} href={hrefWith({ [name]: key, from: 0, events: 0 })} aria-current={key === value}>
          {label}
        </a>
      ))}
    </nav>
  );
}

/** The props of a field whose value lives in the address. */
export function bound(name: string, value = ""): { value: string; onInput(event: Event): void } {
  return { value, onInput: ({ target }) => amend({ [name]: (target as HTMLInputElement).value, from: 0, events: 0 }) };
}

export const number = (value: number): string => value.toLocaleString("en");
export const money = (usd: number): string => `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;
export const clock = (time: number): string => (time ? new Date(time).toLocaleTimeString("sv") : "");
export const moment = (time: number | string): string => (time ? new Date(time).toLocaleString("sv").slice(0, 16) : "");
export const lastPart = (path: string): string => path.split("/").at(-1) ?? path;
export const percent = (share: number): string => `${(share * 100).toFixed(3)}%`;
