import { afterAll, beforeAll } from "vitest";
import { startPgBouncer, startPostgres } from "../../infra/postgres/server.mjs";

/** A real server, and PgBouncer before it, for one file's tests. They fail if either cannot start. */
export function usePostgres() {
  const servers = {
    /** The address of a new, empty database. */
    newUrl: async (via = "postgres") => servers[via].url(await servers.postgres.createDatabase()),
  };
  beforeAll(async () => {
    servers.postgres = await startPostgres();
    servers.pgbouncer = await startPgBouncer(servers.postgres);
  });
  afterAll(() => Promise.all([servers.pgbouncer?.remove(), servers.postgres?.remove()]));
  return servers;
}
