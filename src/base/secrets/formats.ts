/** Words that make a variable, an option or a key the name of a secret. */
export const SECRET_NAME =
  "(?:secret|token|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|secret)[_-]?key)";

/** Words too common to mean a secret anywhere but at the end of a variable's name, as in DB_PASS. */
export const SECRET_ENDING = "(?:key|pass|pwd|pat|auth|cookie|dsn)";

/**
 * Formats of secrets. The part of a match in the group `keep` stays, and the rest is masked. Every pattern starts with
 * a literal or a word boundary, and no two unbounded repeats compete, so a scan takes time in proportion to the text.
 */
export const SECRET_FORMATS: readonly RegExp[] = [
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----[\s\S]*?(?:-----END [A-Z ]{0,40}-----|$)/g,
  // Anthropic, OpenAI, OpenRouter and DeepSeek. A name made of words, such as sk-learn-experiments, is not a key.
  /\bsk-(?=ant-|proj-|or-|[\w-]{0,40}[A-Za-z0-9]{16})[\w-]{16,}/g,
  // Stripe, Groq, xAI, Hugging Face and npm.
  /\b(?:[sr]k_(?:live|test)_\w{16,}|(?:gsk_|xai-|hf_|npm_)[A-Za-z0-9]{30,})/g,
  // GitHub, GitLab, Slack, PyPI and SendGrid.
  /\b(?:gh[pousr]_\w{30,}|github_pat_\w{30,}|(?:glpat|xox[abeprs]|xapp)-[\w-]{16,}|pypi-[\w-]{40,}|SG\.[\w.-]{40,})/g,
  // AWS key ids, and Google's keys and OAuth tokens.
  /\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35}|ya29\.[\w.-]{20,})/g,
  // JSON web tokens.
  /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g,
  /(?<keep>hooks\.slack\.com\/services\/)[\w/]{20,}/g,
  // The password in a URL, in an HTTP header, or after curl's -u.
  /(?<keep>:\/\/[^\s:/@]{0,200}:)[^\s/@]{1,500}(?=@)/g,
  /(?<keep>\bauthorization["']?: ?["']?(?:bearer|basic|token) )[\w.~+/=-]{6,}/gi,
  /(?<keep>\bBearer )(?=[\w.~+/=-]{0,40}\d)[\w.~+/=-]{12,}/g,
  /(?<keep>\bcurl\b[^\n]{0,500}? (?:-u ?|--user[ =])["']?[^\s:"']{1,100}:)[^\s"'$][^\s"']*/g,
  // The password options of database clients and sshpass.
  /(?<keep>\b(?:(?:mysql\w*|mariadb)\b[^\n]{0,300}? -p|redis-cli\b[^\n]{0,300}? -a |sshpass -p ?)["']?)[^\s"'$[-][^\s"']*/g,
  new RegExp(`(?<keep>_${SECRET_ENDING.toUpperCase()}=["']?)[^\\s"'$=[(&;][^\\s"'&;]{3,}`, "g"),
  // A value given to a secret's name. `$NAME` only refers to a secret, so it stays.
  new RegExp(`(?<keep>${SECRET_NAME}["']? ?[=:] ?["'])[^"'$\\n][^"'\\n]{3,}`, "gi"),
  new RegExp(`(?<keep>${SECRET_NAME}(?:=|(?::| =) (?=[^\\s]{0,40}\\d)))[^\\s"'$=[(&;][^\\s"'&;]{3,}`, "gi"),
  new RegExp(`(?<keep>--[a-z-]{0,20}${SECRET_NAME} ["']?)[^\\s"'$[-][^\\s"']{3,}`, "gi"),
];
