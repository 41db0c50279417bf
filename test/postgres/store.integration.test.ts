import { execFileSync } from "node:child_process";
import { chownSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { PASSWORD, sql } from "../../infra/postgres/server.mjs";
import { openLedger } from "../../src/index.js";
import { tables } from "../../src/projections/tables.js";
import { openPostgres } from "../../src/stores/postgres/open.js";
import { stdioAgent } from "../mcp/support.js";
import { runnerCli } from "../runner/support.js";
import { batch, scan, sealedEvent } from "../stores/conformance.js";
import { testCli } from "../support/cli.js";
import { convene, inThread, propose, wholeCouncil } from "../support/commands.js";
import { forecastFiles, parseLines } from "../support/files.js";
import { usePostgres } from "./support.js";

const servers = usePostgres();

async function postgresCli(via = "postgres") {
  const url = await servers.newUrl(via);
  const cli = testCli({ COUNCIL_STORE: url, COUNCIL_SIGNING_KEY: "signing.key" });
  cli.env.XDG_CACHE_HOME = join(cli.dir, "cache");
  return { ...cli, url };
}

async function succeeds(cli, args, input) {
  const { status, stdout, stderr } = await cli.run(args, input);
  expect(status, `${args}: ${stderr}${stdout}`).toBe(0);
  expect(stdout + stderr).not.toContain(PASSWORD);
  return stdout;
}

async function opened(open) {
  const ledger = await open;
  onTestFinished(ledger.close ?? ledger.store.close);
  return ledger;
}

async function ledgerWith(store, commands) {
  const ledger = await opened(openLedger({ store }));
  const replies = await Promise.all(commands.map((command) => ledger.send(command)));
  expect(replies.flatMap(({ error }) => error ?? [])).toEqual([]);
  return ledger;
}

describe("the command line", () => {
  test("every verb works through PgBouncer", async () => {
    const cli = await postgresCli("pgbouncer");
    await succeeds(cli, ["demo", "--store", cli.url]);
    await cli.send(...wholeCouncil(undefined, { riskTier: "T3", context: "Xylophone." }));
    await cli.send({ ...convene(), threadId: "open" });
    writeFileSync(join(cli.dir, "panel.csv"), "thread,member,answer\nq1,a,yes\nq1,b,no\n");
    for (const args of [
      ["next", "open"],
      ["rule", "t", "approve", "--reason", "Checked."],
      ["resolve", "t", "Red"],
      ["show", "t"],
      ["replay", "t"],
      ["export", "--format", "csv"],
      ["fork", "t", "--at", "3"],
      ["import", "--format", "table", "panel.csv"],
      ["study"],
      ["bundle", "t", "--out", "t.json"],
      ["verify", "--bundle", "t.json", "--key", (await cli.json("checkpoint")).key],
      ["rebuild"],
      ["verify"],
    ])
      await succeeds(cli, args);
    expect(await cli.lines("list", "--search", "xyloph*")).toHaveLength(2);

    const erased = await cli.run(["erase", "t", "--reason", "privacy", "--yes"]);
    expect([erased.status, erased.stdout + erased.stderr]).toEqual([0, expect.stringContaining("write-ahead log")]);
    await sql(cli.url, "ANALYZE");
    const holding = `SELECT schemaname, tablename FROM pg_tables WHERE (schemaname LIKE 'council%' OR tablename = 'pg_statistic')
      AND query_to_xml(format('SELECT t::text FROM %I.%I t', schemaname, tablename), true, false, '')::text ILIKE '%xylophone%'`;
    expect(await sql(cli.url, holding)).toEqual([]);
    await sql(cli.url, "VACUUM FULL council_log.events, council_projections.thread_rows");
    const [{ oid }] = await sql(cli.url, "CHECKPOINT; SELECT oid FROM pg_database WHERE datname = current_database()");
    const folder = join(servers.postgres.dir, "data/base", String(oid));
    expect(readdirSync(folder).filter((file) => readFileSync(join(folder, file)).includes("ylophone"))).toEqual([]);
    await succeeds(cli, ["verify"]);
  });

  test("so do the verbs that call models, and an agent's server", async (context) => {
    const { env, url } = await postgresCli("pgbouncer");
    const { COUNCIL_STORE, COUNCIL_SIGNING_KEY, XDG_CACHE_HOME } = env;
    const members = ["ash", "birch", "cedar"];
    const { cli } = await runnerCli(undefined, { members }, { COUNCIL_STORE, COUNCIL_SIGNING_KEY, XDG_CACHE_HOME });
    const run = ["run", "Ship?", "--options", "yes,no", "--action", "ship it", "--json"];
    const { threadId } = JSON.parse(await succeeds(cli, run));
    await succeeds(cli, ["redeem", threadId, "--action", "ship it"]);
    await cli.send(convene({ options: ["yes", "no"] }));
    await succeeds(cli, ["resume", "t"]);
    await succeeds(cli, ["ask", "Why ship?"]);
    const agent = await stdioAgent(cli);
    expect(await agent.call("show", { threadId })).toMatchObject({ threadId, status: "decided" });
    expect(await sql(url, "SELECT count(*)::int FROM council_log.events WHERE seq = 0")).toEqual([{ count: 3 }]);
    await succeeds(cli, ["send", forecastFiles(context)[0]]);
    await succeeds(cli, ["calibrate", "--max-error", "40%"]);
  });

  test("TLS checks the server's certificate, also by its IP address", async () => {
    const { dir } = servers.postgres;
    const [key, certificate] = ["key", "crt"].map((end) => join(dir, `data/server.${end}`));
    const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(" ");
    execFileSync("openssl", [...request, "-keyout", key, "-out", certificate], { stdio: "ignore" });
    chownSync(key, statSync(dir).uid, statSync(dir).gid);
    const url = await servers.newUrl();
    await sql(url, "ALTER SYSTEM SET ssl = on");
    await sql(url, "SELECT pg_reload_conf()");
    onTestFinished(() => sql(url, "ALTER SYSTEM RESET ssl").then(() => sql(url, "SELECT pg_reload_conf()")));
    await vi.waitUntil(async () => (await sql(url, "SHOW ssl"))[0].ssl === "on", 60_000);
    await expect(openPostgres(`${url}?sslmode=verify-full`, "create")).rejects.toThrow(/self-signed.*sslrootcert/);
    await opened(openPostgres(`${url}?sslmode=verify-full&sslrootcert=${certificate}`, "create"));
    expect(await sql(url, "SELECT FROM pg_stat_ssl WHERE ssl")).toHaveLength(1);
  });

  test("log | restore moves a ledger in and out, and every answer is the same in both stores", async (context) => {
    const [file, server, back] = [testCli(), await postgresCli(), testCli()];
    await succeeds(file, ["demo"]);
    await succeeds(file, ["send", forecastFiles(context)[0]]);
    await file.send(...wholeCouncil());
    await succeeds(file, ["erase", "t", "--reason", "privacy", "--yes"]);
    const backup = await succeeds(file, ["log"]);
    await succeeds(server, ["restore"], backup);
    await succeeds(back, ["restore"], await succeeds(server, ["log"]));
    expect((await succeeds(back, ["log"])) === backup).toBe(true);
    await succeeds(server, ["verify"]);

    for (const args of [
      ["list"],
      ["list", "--gate", "escalate", "--search", "will elect*"],
      ["export", "--format", "csv"],
    ])
      expect(await succeeds(server, [...args, "--json"]), String(args)).toBe(await succeeds(file, [...args, "--json"]));
    for (const table of Object.keys(tables)) {
      const rowsIn = async (cli) =>
        (await succeeds(cli, ["sql", `SELECT * FROM ${table}`, "--json"])).split("\n").sort();
      expect(await rowsIn(server), table).toEqual(await rowsIn(file));
    }
  });

  test("a store that cannot be used is named with the cause, and never with its password", async () => {
    const url = await servers.newUrl();
    const latin = servers.postgres.url(await servers.postgres.createDatabase("ENCODING LATIN1 TEMPLATE template0"));
    for (const [verb, store, code, cause] of [
      ["list", url, "STORE_UNAVAILABLE", /There is no ledger at postgres:\/\/127/],
      ["demo", url.replace(PASSWORD, `${PASSWORD}x`), "INVALID_CONFIG", /password authentication failed/],
      ["demo", url.replace(`:${PASSWORD}`, ""), "INVALID_CONFIG", /PGPASSWORD/],
      ["demo", `${url}x`, "INVALID_CONFIG", /createdb/],
      ["demo", `${url}?sslmode=verify-full&password=${PASSWORD}`, "INVALID_CONFIG", /sslmode/],
      ["demo", latin, "INVALID_CONFIG", /encoding LATIN1/],
    ]) {
      const { stdout, stderr } = await testCli().run([verb, "--store", store, "--json"]);
      expect(parseLines(stdout)[0].error).toMatchObject({ code, message: expect.stringMatching(cause) });
      expect(stdout + stderr).not.toContain(PASSWORD);
    }
  });

  test.for([
    ["an event's text", "UPDATE council_log.events SET data = replace(data, 'Red', 'Tan') WHERE seq = 1", false],
    ["the log's end", "DELETE FROM council_log.events WHERE seq = 7", false],
    ["a row", "UPDATE council_projections.thread_rows SET summary = replace(summary, 'Red', 'Tan')", true],
    [
      "a view",
      "CREATE OR REPLACE VIEW council.tags AS SELECT thread_id, '' AS key, '' AS value FROM council.threads",
      true,
    ],
  ])("verify notices a change to %s", async ([, change, derived]) => {
    const cli = await postgresCli();
    await cli.send(...wholeCouncil());
    for (const verb of ["list", "checkpoint", "verify"]) await succeeds(cli, [verb]);
    await sql(cli.url, change);
    expect((await cli.json("verify")).ok).toBe(false);
    if (derived) for (const verb of ["rebuild", "verify"]) await succeeds(cli, [verb]);
  });

  test("two machines sign one tree, and one that has no key still writes and reads", async () => {
    const [one, other] = [await postgresCli(), await postgresCli()];
    Object.assign(other.env, { COUNCIL_STORE: one.url, COUNCIL_SIGNING_KEY: "" });
    await one.send(...wholeCouncil());
    const early = await succeeds(one, ["checkpoint", "--json"]);
    writeFileSync(join(other.dir, "early.json"), early);
    await other.send(...inThread("later", wholeCouncil()));
    await succeeds(other, ["verify"]);
    other.env.COUNCIL_SIGNING_KEY = join(one.dir, "signing.key");
    expect(await other.json("checkpoint")).toMatchObject({ size: 16 });
    await succeeds(other, ["verify", "--checkpoint", "early.json", "--key", JSON.parse(early).key]);
  });
});

describe("the log", () => {
  test("no event is seen while one before it is still to commit", async () => {
    const url = await servers.newUrl();
    const { store } = await opened(openPostgres(url, "create"));
    const slow = new pg.Client(url);
    await slow.connect();
    onTestFinished(() => slow.end());
    await slow.query("BEGIN; SELECT council_log.append('a', '0', 'a', '0', 'h', '{}', '', '', '')");
    const later = store.append(batch(sealedEvent("b", 0)));
    await vi.waitUntil(async () => (await sql(url, "SELECT FROM pg_locks WHERE NOT granted")).length, 60_000);
    expect(await scan(store)).toEqual([]);
    await slow.query("COMMIT");
    await later;
    expect((await scan(store)).map(({ threadId, position }) => threadId + position)).toEqual(["a1", "b2"]);
  });

  test("servers that start at once share one ledger, even where transactions are serializable", async () => {
    const url = await servers.newUrl();
    await sql(url, `ALTER DATABASE ${url.split("/").at(-1)} SET default_transaction_isolation = serializable`);
    const ledgers = await Promise.all(["a", "b", "c"].map((id) => ledgerWith(url, inThread(id, wholeCouncil()))));
    for (const listed of await Promise.all(ledgers.map((ledger) => ledger.list()))) expect(listed).toHaveLength(3);
  });

  test("a newer format is refused", async () => {
    const url = await servers.newUrl();
    await opened(openPostgres(url, "create"));
    await sql(url, "UPDATE council_log.ledger SET format = format + 1");
    await expect(openPostgres(url, "create")).rejects.toThrow(/Upgrade council-ledger/);
  });
});

describe("the projections", () => {
  test("text that PostgreSQL cannot hold, and more words than a tsvector can, break no table", async () => {
    const odd = 'NUL \0, half \ud83d, \\u0000 \\\\ "{a,b}" NULL';
    const long = "ж".repeat(1900);
    const many = (from) => Array.from({ length: 60_000 }, (_, n) => `w${from + n}`).join(" ");
    const ledger = await ledgerWith(
      await servers.newUrl(),
      inThread("t", [
        convene({ question: odd.toWellFormed(), context: `${long} ${many(0)}` }),
        propose("ash", "Red", { rationale: odd.toWellFormed() }),
        propose("birch", "Red", { rationale: many(100_000) }),
        propose("cedar", "Red", { rationale: many(200_000) }),
      ]),
    );
    const shown = odd.toWellFormed().replace("\0", "\ufffd");
    expect(await ledger.sql("SELECT question, rationale FROM threads, turns WHERE seq = ?", [1])).toEqual([
      { question: shown, rationale: shown },
    ]);
    expect((await ledger.list())[0].question).toBe(odd.toWellFormed());
    for (const [filter, found] of [
      [{ search: `null w7 w259999 ${long}` }, 1],
      [{ search: "w2599*" }, 1],
      [{ search: `${long}x` }, 0],
      [{ member: "\0" }, 0],
    ])
      expect(await ledger.list(filter)).toHaveLength(found);
  });

  test("a list finds matches that are far apart", async () => {
    const ids = Array.from({ length: 6000 }, (_, n) => `t${n}`);
    const rare = ["t3", "t2999", "t5990"];
    const brief = (threadId) => ({ ...convene({ context: rare.includes(threadId) ? "rare" : "usual" }), threadId });
    const ledger = await ledgerWith(await servers.newUrl(), ids.map(brief));
    const found = async (filter) => (await ledger.list(filter)).map(({ threadId }) => threadId);
    expect(await found({ search: "rare", since: "2000-01-01" })).toEqual(rare);
    expect(await found({ search: "usual" })).toEqual(ids.filter((id) => !rare.includes(id)));
  });

  test("an auditor's role and own view outlast a rebuild, and reach no text outside the tables", async () => {
    const cli = await postgresCli();
    await cli.send(...wholeCouncil());
    await succeeds(cli, ["list"]);
    await sql(
      cli.url,
      `CREATE ROLE auditor LOGIN PASSWORD '${PASSWORD}'; GRANT USAGE ON SCHEMA council TO auditor;
       GRANT SELECT ON ALL TABLES IN SCHEMA council TO auditor;
       CREATE VIEW public.cleared AS SELECT thread_id FROM council.threads WHERE clearance = 'go'`,
    );
    await succeeds(cli, ["rebuild"]);
    const auditor = cli.url.replace("//council:", "//auditor:");
    expect(await sql(cli.url, "SELECT * FROM public.cleared")).toEqual([{ thread_id: "t" }]);
    expect(await sql(auditor, "SELECT count(*)::int FROM council.turns")).toEqual([{ count: 7 }]);
    await expect(sql(auditor, "SELECT data FROM council_log.events")).rejects.toThrow(/permission denied/);
  });

  test("those of an older version are built again, and those of a newer one are left alone", async () => {
    const url = await servers.newUrl();
    const ledger = await ledgerWith(url, inThread("t", wholeCouncil()));
    await ledger.list();
    await sql(
      url,
      "UPDATE council_projections.progress SET layout = 'old'; DELETE FROM council_projections.thread_rows",
    );
    expect(await ledger.list()).toHaveLength(1);
    await sql(url, "UPDATE council_projections.progress SET layout = 'new', version = version + 1");
    await expect(ledger.list()).rejects.toThrow(/Upgrade council-ledger/);
  });

  test("sql only reads them, even for a superuser", async () => {
    const ledger = await ledgerWith(await servers.newUrl(), inThread("t", wholeCouncil()));
    for (const statement of [
      "UPDATE threads SET clearance = 'go'",
      "WITH gone AS (DELETE FROM threads RETURNING 1) SELECT * FROM gone",
      "SELECT 1; COMMIT",
      "SELECT * INTO copied FROM threads",
      "SELECT * FROM threads FOR UPDATE",
      "SET default_transaction_read_only = off",
      "SELECT data FROM council_log.events",
      "SELECT council_log.append('', '', '', '', '', '', '', '', '')",
      "SELECT * FROM pg_settings",
      "SELECT set_config('work_mem', '8MB', false)",
      "SELECT pg_catalog.pg_advisory_lock(1)",
      "SELECT (1::bigint).pg_advisory_lock",
      "SELECT table_to_xml('council_log.events', true, true, '')",
      "SELECT nothing FROM threads",
      "SELECT 1 / 0",
      "-- only a comment",
    ])
      await expect(ledger.sql(statement), statement).rejects.toMatchObject({ code: "INVALID_INPUT" });
    const allowed = `SELECT 'pg_sleep?' AS text, t.awaiting_ruling, now() > closed_at::timestamptz AS past, 2 ^ 60 > ? AS big,
      9007199254740993 AS exact, dissenters FROM council.threads t;`;
    expect(await ledger.sql(allowed, [1])).toEqual([
      { text: "pg_sleep?", awaiting_ruling: 0, past: 1, big: 1, exact: 9007199254740993n, dissenters: "[]" },
    ]);
  });
});
