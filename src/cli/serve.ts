import { refuse } from "../domain/errors.js";
import { roles } from "../domain/vocabulary.js";
import { updateProjections } from "../handlers/projections.js";
import { type Address, startServer } from "../http/server.js";
import { newToken, readGrants, variableOf } from "../http/tokens.js";
import { storeLocation } from "../open.js";
import { loadConfig } from "../runner/config-file.js";
import { CALLER } from "../runner/run.js";
import { logTo } from "../service/log.js";
import { createService } from "../service/service.js";
import { userName } from "./annotate.js";
import type { WriterOptions } from "./define.js";
import { writing } from "./ledger.js";
import { print, printJson, progress, tell } from "./output.js";

const GUESSABLE_BELOW = 16;

/** Resolves on the first signal. A later one ends the process at once, as it would by default. */
function signalled(): Promise<void> {
  return new Promise((resolve) => {
    const stop = (): void => {
      // Not yet: under npx, one Ctrl-C arrives twice.
      setTimeout(() => process.off("SIGTERM", stop).off("SIGINT", stop), 1000).unref();
      resolve();
    };
    process.on("SIGTERM", stop).on("SIGINT", stop);
  });
}

function announce(url: string, token: string | undefined, store: string, { json }: WriterOptions): Promise<boolean> {
  // A browser sends no fragment to a server, so the token reaches no proxy's log.
  const signIn = token && `${url}/#token=${token}`;
  if (json) return printJson({ url, token, signIn });
  const link = `\nSign in as a principal, until this server stops:\n\n  ${signIn}\n`;
  return print(`Serving ${store} at ${url}${signIn ? link : ""}`);
}

export async function serve(options: WriterOptions & Address & { readonly run?: boolean }): Promise<void> {
  if (options.port > 65_535) refuse("INVALID_USAGE", "--port must be from 0 to 65535.");
  // Node would take an empty host for every interface.
  if (options.host.trim() === "") refuse("INVALID_USAGE", "--host is empty. Give an address, such as 127.0.0.1.");
  const log = logTo(tell, options.json);
  const grants = readGrants(process.env);
  for (const role of roles) {
    if (grants.some((grant) => grant.role === role && grant.token.length < GUESSABLE_BELOW))
      log("warn", `A token in ${variableOf(role)} is short enough to guess. Make one with: openssl rand -hex 24`);
  }
  const token = grants.length === 0 ? newToken() : undefined;
  if (token) grants.push({ name: userName(), role: "principal", token });

  const config = await loadConfig(options.config);
  // Tokens from the environment are for other people, who should not spend this user's keys unless that was asked for.
  const runs = options.run ?? (token !== undefined && config.chair !== CALLER);
  await writing({ ...options, projectsItself: true }, "create", async (engine) => {
    const service = await createService(engine, config, {
      via: "http",
      runs,
      log,
      location: storeLocation(options.store),
    });
    const server = await startServer(service, grants, options);
    const stopping = signalled();
    try {
      // Now, so that the first list need not wait for all of it. A failure will show again there.
      updateProjections(engine, options.json ? undefined : progress("Catching up", "events")).catch(() => {});
      await service.start(server.url);
      await announce(server.url, token, engine.name, options);
      await stopping;
    } finally {
      await Promise.all([server.stop(), service.stop()]);
    }
  });
}
