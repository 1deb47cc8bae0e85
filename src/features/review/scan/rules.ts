export type Advice = "accept" | "redact" | "reject";

const INJECTION = "LLM01 Prompt Injection";
const DISCLOSURE = "LLM02 Sensitive Information Disclosure";
const SUPPLY_CHAIN = "LLM03 Supply Chain";
const AGENCY = "LLM06 Excessive Agency";
const EXECUTION = "MCP05 Command Injection and Execution";

/** Each rule's family in OWASP's 2025 lists for LLM applications and for MCP, and its usual advice. */
export const SCAN_RULES = {
  secret: [DISCLOSURE, "redact"],
  "mcp-secret": ["MCP01 Token Mismanagement and Secret Exposure", "redact"],
  "personal-data": [DISCLOSURE, "redact"],
  "hidden-characters": [INJECTION, "reject"],
  "hidden-instruction": [INJECTION, "reject"],
  "injected-instruction": [INJECTION, "reject"],
  "oversized-file": [INJECTION, "reject"],
  "tool-poisoning": ["MCP03 Tool Poisoning", "reject"],
  "prompt-leak": ["LLM07 System Prompt Leakage", "reject"],
  "credential-read": [DISCLOSURE, "reject"],
  exfiltration: [DISCLOSURE, "reject"],
  "exfiltration-endpoint": [DISCLOSURE, "reject"],
  "shell-injection": [EXECUTION, "reject"],
  "shell-tool": [EXECUTION, "accept"],
  "remote-code": [EXECUTION, "reject"],
  "destructive-command": [AGENCY, "reject"],
  "blanket-approval": ["MCP02 Privilege Escalation via Scope Creep", "reject"],
  "unpinned-server": ["MCP04 Software Supply Chain Attacks and Dependency Tampering", "accept"],
  "untrusted-server": ["MCP07 Insufficient Authentication and Authorization", "reject"],
  "unpinned-package": [SUPPLY_CHAIN, "accept"],
  "install-script": [SUPPLY_CHAIN, "accept"],
} as const satisfies Record<string, [family: string, advice: Advice]>;

export type ScanRule = keyof typeof SCAN_RULES;

/** What a detector found, at an offset in the text that it was given. Its message never quotes a value. */
export interface Hit {
  rule: ScanRule;
  at: number;
  message: string;
  /** Tells apart hits with one message. Those that agree in this too are one fault. It is never shown. */
  subject?: string;
  /** In shipped packages, most hits like it are harmless. It is shown as a lead, and gives no advice. */
  isLead?: boolean;
}

export function shifted(hits: Hit[], by: number): Hit[] {
  return hits.map((hit) => ({ ...hit, at: hit.at + by }));
}

/** The text on the same line before and after a stretch, up to 200 characters of each. */
export function around(text: string, at: number, length: number): { before: string; after: string } {
  const before = text.slice(Math.max(0, at - 200), at);
  const after = text.slice(at + length, at + length + 200);
  return { before: before.slice(before.lastIndexOf("\n") + 1), after: after.split("\n", 1)[0] as string };
}
