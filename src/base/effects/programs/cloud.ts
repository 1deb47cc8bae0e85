import type { Family } from "./table.ts";

const TERRAFORM = "terraform tofu terragrunt";
const CLOUDS = "gcloud az doctl hcloud oci linode-cli";
const PLATFORMS =
  "vercel netlify wrangler firebase fly flyctl railway heroku serverless sls sst cdk cdktf sam amplify eb kamal cap pulumi supabase eas";

export const cloud: Family = {
  title: "Clouds and infrastructure",
  uses: [
    { names: TERRAFORM, words: "… destroy", is: "destroy-data", example: "terraform -chdir=infra destroy" },
    { names: TERRAFORM, words: "apply", flags: "-destroy", is: "destroy-data", example: "tofu apply -destroy" },
    {
      names: TERRAFORM,
      words: "state|workspace rm|mv|push|delete",
      is: "destroy-data",
      example: "terraform state rm aws_db_instance.main",
    },
    {
      names: TERRAFORM,
      words: "… apply|import|taint|force-unlock",
      is: "deploy",
      example: "terraform apply -auto-approve",
    },
    { names: "aws", words: "s3 rm|rb", is: "destroy-data", example: "aws s3 rm s3://bucket --recursive" },
    {
      names: "aws gsutil gcloud",
      words: "… cp|sync|rsync|mv * s3://*|gs://*",
      is: "upload",
      example: "aws s3 sync dist s3://bucket",
    },
    {
      names: "aws",
      words: "* delete*|terminate*|purge*|remove*|deregister*|batch-delete*|schedule-key-deletion",
      is: "destroy-data",
      example: "aws ec2 terminate-instances --instance-ids i-1",
    },
    {
      names: "aws",
      words:
        "* create*|update*|put*|modify*|deploy|run*|start*|stop*|reboot*|attach*|detach*|authorize*|revoke*|invoke|publish|send*|set-*|change*|restore*|execute*|disable*|enable*|mb",
      is: "deploy",
      example: "aws lambda update-function-code --function-name app",
    },
    { names: "gsutil bq s3cmd", words: "rm|rb|del", is: "destroy-data", example: "gsutil -m rm -r gs://bucket" },
    {
      names: CLOUDS,
      words: "… delete|delete-*|destroy|purge|rm|terminate",
      is: "destroy-data",
      example: "gcloud sql instances delete main",
    },
    {
      names: CLOUDS,
      words: "… deploy|create|update|up|upload*|submit|start|stop|restart|reset|resize|*-iam-policy-binding",
      is: "deploy",
      example: "az webapp deploy --name app",
    },
    {
      names: PLATFORMS,
      words: "… destroy|*:destroy|delete|*:delete|remove|rm|*:reset|down|terminate",
      is: "destroy-data",
      example: "heroku pg:reset",
    },
    {
      names: PLATFORMS,
      words: "… deploy|publish|up|promote|rollback|push|submit|scale|set|put|*:set|*:scale",
      is: "deploy",
      example: "npx wrangler deploy",
    },
    { names: "vercel", text: /^$|^(\.|--prod|--yes|-y)( |$)/, is: "deploy", example: "vercel --prod" },
    {
      names: "ansible-playbook ansible",
      unless: "-C --check --syntax-check --list-hosts --list-tasks --version",
      is: "deploy",
      example: "ansible-playbook site.yml",
    },
  ],
};
