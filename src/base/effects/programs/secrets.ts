import type { Family } from "./table.ts";

const is = "credential";

export const secrets: Family = {
  title: "Programs that print secrets",
  uses: [
    { names: "aws", words: "configure export-credentials", is, example: "aws configure export-credentials" },
    {
      names: "aws",
      words: "configure get *secret*|*token*|*key*",
      is,
      example: "aws configure get aws_secret_access_key",
    },
    {
      names: "aws",
      words:
        "* get-secret-value|get-login-password|get-session-token|get-token|get-authorization-token|assume-role|create-access-key",
      is,
      example: "aws secretsmanager get-secret-value --secret-id db",
    },
    {
      names: "aws",
      words: "ssm",
      flags: "--with-decryption",
      is,
      example: "aws ssm get-parameter --name db --with-decryption",
    },
    { names: "gcloud", words: "… print-*-token", is, example: "gcloud auth print-access-token" },
    { names: "gcloud", words: "secrets versions access", is, example: "gcloud secrets versions access latest" },
    { names: "az", words: "account get-access-token", is, example: "az account get-access-token" },
    { names: "az", words: "keyvault secret show|download", is, example: "az keyvault secret show --name db" },
    {
      names: "kubectl oc",
      words: "get secret|secrets|secret/*",
      flags: "-o --output",
      is,
      example: "kubectl get secret db -o yaml",
    },
    { names: "kubectl oc", words: "config view", flags: "--raw --flatten", is, example: "kubectl config view --raw" },
    { names: "heroku fly flyctl", words: "auth:token", is, example: "heroku auth:token" },
    { names: "fly flyctl hf", words: "auth token", is, example: "fly auth token" },
    { names: "vault", words: "… read|get|print", is, example: "vault kv get secret/db" },
    {
      names: "op bw pass gopass secret-tool keyring",
      words: "… read|get|show|lookup|export",
      is,
      example: "op read op://vault/db/password",
    },
    {
      names: "security",
      words: "find-*-password|dump-keychain|export",
      is,
      example: "security find-generic-password -s db -w",
    },
    { names: "gpg gpg2", text: /--export-secret/, is, example: "gpg --export-secret-keys" },
  ],
};
