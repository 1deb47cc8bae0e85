import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createRedactor, isSecretVariable } from "../../src/base/secrets/index.ts";

const redact = createRedactor({ DEPLOY_TOKEN: "plain words only", HOME: "/home/someone" });
const body = (length) => "q7Zt4Lm9Xw2Rb8Kd".repeat(8).slice(0, length);

const TOKENS = [
  `sk-ant-oat01-${body(60)}`,
  `sk-or-v1-${body(64)}`,
  `sk-${body(48)}`,
  `ghp_${body(36)}`,
  `github_pat_${body(70)}`,
  `npm_${body(36)}`,
  `xoxb-${body(40)}`,
  `AIza${body(35)}`,
  `AKIA${body(16).toUpperCase()}`,
  `eyJ${body(20)}.${body(30)}.${body(30)}`,
  `-----BEGIN OPENSSH PRIVATE KEY-----\n${body(64)}\n-----END OPENSSH PRIVATE KEY-----`,
  "plain words only",
];

test("a token is masked whatever surrounds it", async () => {
  const edge = fc.constantFrom(" ", "\n", '"', "'", "=", "(", ":");
  await fc.assert(
    fc.property(fc.constantFrom(...TOKENS), fc.string(), edge, fc.string(), (token, before, mark, after) => {
      expect(redact(`${before}${mark}${token} ${after}`)).not.toContain(token.slice(4));
    }),
  );
});

test.each([
  ["export API_KEY=hunter2hunter2 && run", "export API_KEY=[redacted] && run"],
  [`AWS_SECRET_ACCESS_KEY=${body(20)}/+${body(18)} aws s3 ls`, "AWS_SECRET_ACCESS_KEY=[redacted] aws s3 ls"],
  [`aws_secret_access_key = ${body(40)}`, "aws_secret_access_key = [redacted]"],
  ['{"password": "open sesame"}', '{"password": "[redacted]"}'],
  ["DB_PASS=letmein STRIPE_KEY='abcd' run", "DB_PASS=[redacted] STRIPE_KEY='[redacted]' run"],
  ["mysql -u app -pletmein shop", "mysql -u app -p[redacted] shop"],
  ["redis-cli -a letmein ping", "redis-cli -a [redacted] ping"],
  ["db_password: s3cr3tvalue", "db_password: [redacted]"],
  ["psql postgres://app:s3cret@db/shop", "psql postgres://app:[redacted]@db/shop"],
  ['curl -H "Authorization: Bearer abcdefgh" x', 'curl -H "Authorization: Bearer [redacted]" x'],
  ["curl -s -u admin:letmein x", "curl -s -u admin:[redacted] x"],
  ["login --password letmein --fast", "login --password [redacted] --fast"],
  ["get 'x?access_token=abcd1234&page=2'", "get 'x?access_token=[redacted]&page=2'"],
])("masks %s", (text, expected) => {
  expect(redact(text)).toBe(expected);
  expect(redact(expected)).toBe(expected);
});

test.each([
  "git checkout 3f786850e387550fdab836ed7e6dc881de23001b",
  "cd /home/someone/sk-learn-experiments-2026",
  'curl -H "Authorization: Bearer $TOKEN" http://localhost:3000/a@b',
  "API_KEY=$API_KEY npm start",
  "SyntaxError: Unexpected token: identifier",
  "max_tokens=4096",
])("leaves alone: %s", (text) => expect(redact(text)).toBe(text));

test("finishes on megabytes of near misses", () => {
  for (const piece of ["sk-", "eyJ", "://a:", "token", "curl ", "--", "Bearer ", "password: a", "-----BEGIN "]) {
    expect(redact(piece.repeat(100_000)).length).toBeGreaterThan(0);
  }
});

test("no repeated text makes masking slow", async () => {
  const pieces = `sk- eyJ aaaaaaaa . :// a : @ token TOKEN= _KEY= password curl -u mysql -p redis-cli -a sshpass
    -- - Bearer authorization -----BEGIN PRIVATE KEY----- -----END " ' = 1 $ xoxb- ghp_ SG.`.split(/\s+/);
  const piece = fc.array(fc.constantFrom(...pieces, " ", " ", "\n"), { minLength: 1, maxLength: 5 });
  await fc.assert(
    fc.property(piece, (parts) => {
      const text = parts.join("");
      const before = process.cpuUsage();
      redact(text.repeat(200_000 / text.length));
      expect(process.cpuUsage(before).user / 1e6).toBeLessThan(2);
    }),
    { endOnFailure: true },
  );
});

test.each([
  ["ANTHROPIC_API_KEY", "x", true],
  ["GH_TOKEN", "x", true],
  ["npm_config__authToken", "x", true],
  ["DATABASE_URL", "postgres://app:s3cret@db/shop", true],
  ["DATABASE_URL", "postgres://localhost/shop", false],
  ["PWD", "/home", false],
  ["TOKENIZERS_PARALLELISM", "false", false],
  ["GIT_AUTHOR_NAME", "x", false],
])("%s=%s is a secret variable: %s", (name, value, expected) => {
  expect(isSecretVariable(name, value)).toBe(expected);
});
