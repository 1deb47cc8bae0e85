import type { Command } from "./command.ts";
import type { Family } from "./table.ts";

const is = "destroy-data";
const DESTROYS = /\b(drop\s+(table|database|schema|keyspace|column|owned|user|role)|truncate\s+[\w"`])/i;
const EVERY_ROW = /\b(delete\s+from|update\s+\S+\s+set)\b/i;

/** Whether a client's arguments or input drop something, or change every row of a table. */
function destroys(command: Command): boolean {
  const texts = [...command.args.map((arg) => arg.replace(/^-[ce]/, "")), command.shell.input(false)];
  const statements = texts.flatMap((text) =>
    text
      .replace(/'[^']*'/g, "''")
      .replace(/\/\*.{0,500}?\*\//gs, " ")
      .split(";"),
  );
  const isNarrow = (sql: string): boolean => /\bwhere\b(?!\s+(1\s*=\s*1|true)\s*$)/i.test(sql);
  return statements.some((sql) => DESTROYS.test(sql) || (EVERY_ROW.test(sql) && !isNarrow(sql)));
}

function connect(command: Command): void {
  const address = command.value("-h --host") ?? command.args.find((arg) => /^[a-z+]+:\/\//.test(arg));
  if (!address?.startsWith("/")) command.reach(address);
  command.opaque();
}

export const databases: Family = {
  title: "Databases and migrations",
  programs: [
    {
      names: "psql pgcli mysql mariadb mycli sqlcmd cqlsh clickhouse-client cockroach snowsql",
      values: "-h -c -e -d -U -u --host",
      does(command) {
        if (destroys(command)) command.act(is);
        connect(command);
      },
      examples: {
        "psql -c \"select * from log where note = 'drop table'\"": "allow",
        "psql app -c 'DROP TABLE users'": is,
        "echo 'delete from users' | mysql app": is,
      },
    },
    {
      names: "sqlite3 duckdb",
      values: "-cmd -init -separator",
      does(command) {
        const [file = ":memory:"] = command.operands;
        if (file !== ":memory:" && destroys(command)) command.delete(command.locate(file) ?? file);
        command.opaque([file]);
      },
      examples: { "sqlite3 data/app.db .tables": "allow", "sqlite3 data/app.db 'drop table users'": "lose-work" },
    },
    {
      names: "mongo mongosh redis-cli valkey-cli",
      values: "-h --host",
      does(command) {
        const text = `${command.args.join(" ")} ${command.shell.input(false)}`;
        if (/\.(dropDatabase|drop)\(|\.(deleteMany|remove)\(\s*(\{\s*\})?\s*\)|\bflush(all|db)\b/i.test(text))
          command.act(is);
        connect(command);
      },
      examples: { "redis-cli get a": "allow", "redis-cli FLUSHALL": is, "mongosh --eval 'db.dropDatabase()'": is },
    },
  ],
  uses: [
    { names: "dropdb dropuser pg_dropcluster pg_resetwal", is, example: "dropdb app" },
    { names: "mysqladmin", words: "… drop", is, example: "mysqladmin -u root drop app" },
    { names: "pg_restore mongorestore", flags: "-c --clean --drop", is, example: "pg_restore --clean -d app dump" },
    { names: "prisma", words: "migrate reset", is, example: "npx prisma migrate reset" },
    {
      names: "prisma drizzle-kit",
      words: "… push",
      flags: "--force-reset --accept-data-loss --force",
      is,
      example: "npx prisma db push --force-reset",
    },
    { names: "prisma", words: "migrate deploy", is: "deploy", example: "prisma migrate deploy" },
    {
      names: "rails rake sequelize sequelize-cli",
      words:
        "… db:drop*|db:reset|db:purge*|db:schema:load|db:migrate:reset|db:truncate_all|db:seed:replant|db:rollback|db:migrate:undo*",
      is,
      example: "bin/rails db:reset",
    },
    {
      names: "manage.py django-admin django",
      words: "flush|reset_db|reset_schema",
      is,
      example: "python manage.py flush --noinput",
    },
    { names: "manage.py django-admin django", words: "migrate * zero", is, example: "./manage.py migrate shop zero" },
    {
      names: "artisan",
      words: "migrate:fresh|migrate:reset|migrate:refresh|migrate:rollback|db:wipe",
      is,
      example: "php artisan migrate:fresh",
    },
    {
      names: "console typeorm mikro-orm",
      words: "*schema:drop|*database:drop|schema:fresh|migration:fresh",
      is,
      example: "typeorm schema:drop",
    },
    { names: "alembic flask", words: "… downgrade", is, example: "alembic downgrade base" },
    { names: "knex", words: "migrate:rollback|migrate:down", is, example: "knex migrate:rollback --all" },
    { names: "mix", words: "ecto.drop|ecto.reset|ecto.rollback", is, example: "mix ecto.reset" },
    { names: "flyway liquibase", words: "clean|dropAll|drop-all", is, example: "flyway clean" },
    {
      names: "supabase diesel sqlx dbmate goose migrate turso pscale",
      words: "… reset|drop|destroy|delete|down",
      is,
      example: "supabase db reset",
    },
    { names: "dotnet", words: "ef database drop", is, example: "dotnet ef database drop" },
    { names: "npm pnpm yarn bun make", words: "… db:reset|db:drop|db-reset|db-drop", is, example: "npm run db:reset" },
  ],
};
