import type { Fields, Lane } from "./card.ts";

/** The words that people and other tools use for lanes, fields and values. */

export type Key = keyof Omit<Fields, "title" | "body"> | "id" | "lane" | "blocked";

/** Letters and digits only, so that `🚧 In-Progress` and `in progress` are one word. */
function plain(text: string): string {
  return text
    .normalize("NFC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
}

function vocabulary<T extends string>(table: Record<T, string>): (text: string) => T | undefined {
  const entries = Object.entries<string>(table) as [T, string][];
  const meanings = new Map(entries.flatMap(([meaning, words]) => words.split(/\s+/).map((word) => [word, meaning])));
  return (text) => meanings.get(text.toLowerCase()) ?? meanings.get(plain(text));
}

export const laneNamed = vocabulary<Lane>({
  Proposed: "proposed proposals vorgeschlagen proposé propuesto proposto предложено 提案 提议 제안",
  Backlog: `backlog todo todos next upnext ready planned offen zuerledigen àfaire porhacer pendiente pendientes afazer
    dafare сделать бэклог 待办 未着手 할일`,
  "In progress": `inprogress doing wip started inarbeit inbearbeitung encours enprogreso encurso emandamento incorso
    вработе 进行中 進行中 作業中 진행중`,
  Review: "review inreview needsreview prüfung enrevue enrevisión emrevisão напроверке 审核中 レビュー 검토",
  Done: `done complete completed finished closed shipped archive archived erledigt fertig terminé fait hecho completado
    terminado feito concluído fatto готово сделано 完成 已完成 完了 완료`,
});

export const flagNamed = vocabulary<NonNullable<Fields["flag"]>>({
  blocked: "blocked onhold waiting paused someday somedaymaybe icebox blockiert bloqué bloqueado отложено 保留",
  cancelled: "cancelled canceled wontdo wontfix dropped rejected abgebrochen annulé cancelado отменено 已取消 中止",
});

export const priorityNamed = vocabulary<Fields["priority"]>({
  P0: "p0 0 highest critical urgent 🔺",
  P1: "p1 1 high highpriority ⏫",
  P2: "p2 2 medium normal mediumpriority 🔼",
  P3: "p3 3 low lowest lowpriority 🔽 ⏬",
});

export const riskNamed = vocabulary<Fields["risk"]>({ low: "low", medium: "medium", high: "high" });

export const keyNamed = vocabulary<Key>({
  id: "id 🆔",
  lane: "lane",
  priority: "priority",
  after: "after depends dependson blockedby ⛔",
  parent: "parent",
  scope: "scope",
  checks: "check checks",
  role: "role",
  risk: "risk",
  stop: "stop",
  flag: "flag",
  blocked: "blocked",
});

export function isId(text: string): boolean {
  // Unicode's classes are slow to compile, and few ids need them.
  if (/^[a-z\d][\w-]{0,63}$/i.test(text)) return true;
  return text.length <= 64 && /^[\p{L}\p{N}](\.?[\p{L}\p{M}\p{N}_-])*$/u.test(text) && !text.endsWith(".lock");
}
