import type { Family } from "./table.ts";

const names = "gh glab";

export const forges: Family = {
  title: "GitHub and GitLab",
  uses: [
    { names, words: "auth token|git-credential", is: "credential", example: "gh auth token" },
    { names, words: "auth status", flags: "-t --show-token", is: "credential", example: "gh auth status --show-token" },
    { names, words: "config get *token", is: "credential", example: "gh config get -h example.com oauth_token" },
    {
      names,
      words: "api",
      text: /(-X|--method)[ =]?(GET|HEAD)\b/i,
      is: "harmless",
      example: "gh api -X GET search/issues -f q=bug",
    },
    {
      names,
      words: "api graphql",
      text: /^(?![\s\S]*(\bmutation\b|=@|\0|--input))/,
      is: "harmless",
      example: "gh api graphql -f query='{ viewer { login } }'",
    },
    {
      names,
      words: "api",
      flags: "-X -f -F --method --field --raw-field --input",
      is: "remote-change",
      example: "gh api -X DELETE repos/a/b",
    },
    {
      names,
      words: "api|search|status|browse|help|version|completion",
      is: "harmless",
      example: "gh api repos/a/b/pulls",
    },
    {
      names,
      words:
        "* list|ls|view|status|diff|checks|check|watch|download|clone|checkout|get|verify|trace|search|set-default|*-list",
      is: "harmless",
      example: "gh pr view 12 --comments",
    },
    { names, words: "release create|upload", is: "publish", example: "gh release create v1.0.0" },
    { names, words: "gist create", is: "upload", example: "gh gist create notes.txt" },
    { names, words: "* *", is: "remote-change", example: "gh pr merge 12 --squash" },
  ],
};
