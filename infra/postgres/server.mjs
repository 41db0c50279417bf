// PostgreSQL and PgBouncer on loopback, for tests and benchmarks, from the programs installed on this machine.
import { execFile, execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chownSync, closeSync, existsSync, mkdtempSync, openSync, readdirSync, readFileSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import pg from "pg";
import { freePort } from "../kafka/broker.mjs";

export const PASSWORD = "only-for-this-test";
const START_MS = 120_000;

/** Debian keeps the server's programs off the PATH. */
function program(name) {
  const debian = "/usr/lib/postgresql";
  const versions = existsSync(debian) ? readdirSync(debian).sort((a, b) => b - a) : [];
  const folders = [...process.env.PATH.split(delimiter), "/usr/sbin", ...versions.map((v) => join(debian, v, "bin"))];
  const found = folders.map((folder) => join(folder, name)).find(existsSync);
  if (!found) throw new Error(`${name} is not installed. On Debian: apt-get install postgresql pgbouncer`);
  return found;
}

/** A folder, and how to start programs in it. Neither server will run as root. */
function workspace() {
  const dir = mkdtempSync(join(tmpdir(), "council-postgres-"));
  const options = { cwd: dir, env: { PATH: process.env.PATH, PGPASSWORD: PASSWORD } };
  if (process.getuid?.() === 0) {
    [options.uid, options.gid] = ["-u", "-g"].map((flag) => Number(execFileSync("id", [flag, "nobody"])));
    chownSync(dir, options.uid, options.gid);
  }
  return { dir, options, run: (name, ...args) => promisify(execFile)(program(name), args, options) };
}

const urlOf = (port, database) => `postgres://council:${PASSWORD}@127.0.0.1:${port}/${database}`;

/** Runs statements on a connection of their own, and gives the rows of the last. */
export async function sql(url, text, values) {
  const client = new pg.Client(url).on("error", () => {});
  try {
    await client.connect();
    return [await client.query(text, values)].flat().at(-1).rows;
  } finally {
    await client.end();
  }
}

const childrenOf = (pid) =>
  String(execFileSync("ps", ["-A", "-o", "pid=,ppid="]))
    .split("\n")
    .map((line) => line.trim().split(/\s+/).map(Number))
    .flatMap(([child, parent]) => (parent === pid ? [child] : []));

async function serve({ dir, options }, port, name, args) {
  const log = join(dir, "server.log");
  let child;
  let ended;
  const running = () => child.exitCode === null && child.signalCode === null;
  const abandon = () => child.kill(name === "postgres" ? "SIGQUIT" : "SIGKILL");
  const answers = () => sql(urlOf(port, "postgres"), "SELECT 1").catch(() => false);

  function launch() {
    const output = openSync(log, "a");
    child = spawn(program(name), args, { ...options, stdio: ["ignore", output, output] });
    closeSync(output);
    process.once("exit", abandon);
    ended = once(child, "exit").then(() => process.off("exit", abandon));
  }

  const server = {
    dir,
    port,
    url: (database = "postgres") => urlOf(port, database),
    async start() {
      launch();
      for (const deadline = Date.now() + START_MS; !(await answers()); await sleep(50)) {
        const said = readFileSync(log, "utf8").trim().split("\n").slice(-3).join("\n");
        // Killed processes may take a moment to let go of their shared memory.
        if (!running() && /still in use/.test(said)) launch();
        else if (!running() || Date.now() > deadline) throw new Error(`${name} did not start:\n${said}`);
      }
    },
    /** kill -9, for the server and each process that it started. */
    async kill() {
      if (!running()) return;
      child.kill("SIGSTOP");
      for (const pid of childrenOf(child.pid)) process.kill(pid, "SIGKILL");
      child.kill("SIGKILL");
      await ended;
    },
    async remove() {
      abandon();
      await ended;
      await rm(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  await server.start();
  return server;
}

async function servePostgres(space) {
  const port = await freePort();
  const args = ["-D", "data", "-p", port, "-h", "127.0.0.1", "-c", "unix_socket_directories="];
  const server = await serve(space, port, "postgres", args);
  return {
    ...server,
    async createDatabase(options = "") {
      const name = `ledger_${randomBytes(4).toString("hex")}`;
      await sql(server.url(), `CREATE DATABASE ${name} ${options}`);
      return name;
    },
  };
}

/** A new server with PostgreSQL's default settings, which asks for a password. */
export async function startPostgres() {
  const space = workspace();
  await writeFile(join(space.dir, "password"), PASSWORD, { mode: 0o644 });
  const login = ["-U", "council", "-A", "scram-sha-256", "--pwfile", "password"];
  await space.run("initdb", "-D", "data", "-E", "UTF8", "--no-locale", "--no-sync", ...login);
  return servePostgres(space);
}

/** Resolves once no commit on the primary returns before this standby has it. */
export async function startSynchronousStandby(primary) {
  const space = workspace();
  await space.run("pg_basebackup", "-d", primary.url(), "-D", "data", "-R", "--checkpoint=fast", "--no-sync");
  const standby = await servePostgres(space);
  await sql(primary.url(), "ALTER SYSTEM SET synchronous_standby_names = '*'");
  await sql(primary.url(), "SELECT pg_reload_conf()");
  while ((await sql(primary.url(), "SELECT FROM pg_stat_replication WHERE sync_state = 'sync'")).length === 0)
    await sleep(50);
  return { ...standby, promote: () => sql(standby.url(), "SELECT pg_promote()") };
}

/** In transaction mode, with so few connections to the server that clients must share them. */
export async function startPgBouncer(server) {
  const [space, port] = [workspace(), await freePort()];
  const settings = `[databases]
* = host=127.0.0.1 port=${server.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = 4
max_user_connections = 20
server_round_robin = 1
server_login_retry = 1
`;
  await writeFile(join(space.dir, "users"), `"council" "${PASSWORD}"\n`, { mode: 0o644 });
  await writeFile(join(space.dir, "pgbouncer.ini"), settings, { mode: 0o644 });
  return serve(space, port, "pgbouncer", ["pgbouncer.ini"]);
}
