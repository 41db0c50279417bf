import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { problemOf } from "../domain/errors.js";
import { failure, json } from "./respond.js";
import { routes, type Services } from "./routes.js";
import type { Authenticate, Caller } from "./tokens.js";
import { viewerFiles } from "./viewer.js";

type Env = { Bindings: HttpBindings };
type Answer = Response | Promise<Response>;

const unauthorized = (): Response =>
  failure(
    { code: "FORBIDDEN", message: "The token is missing or wrong. Send the header Authorization: Bearer TOKEN." },
    401,
    { "www-authenticate": "Bearer" },
  );

/**
 * A token counts only in the Authorization header, and no answer allows another origin. So a foreign page can neither
 * borrow a visitor's sign-in nor read a reply.
 */
export async function createApp(services: Services, authenticate: Authenticate): Promise<Hono<Env>> {
  const guarded =
    (handle: (services: Services, context: Context<Env>, caller: Caller) => Answer) =>
    (context: Context<Env>): Answer => {
      const caller = authenticate(context.env.incoming.headers.authorization);
      return caller ? handle(services, context, caller) : unauthorized();
    };

  const app = new Hono<Env>();
  // Anyone may ask, so the cause is not told.
  async function health(ready: boolean): Promise<Response> {
    const ok = ready && (await services.engine.store.head().catch(() => null)) !== null;
    return json({ ok }, ok ? 200 : 503);
  }
  app.get("/healthz", () => health(true));
  app.get("/readyz", () => health(services.isReady()));
  for (const [path, file] of await viewerFiles()) app.get(path, file);
  for (const { method, path, handle } of routes) app[method](path, guarded(handle));
  app.notFound(
    guarded((_, { req }) => {
      const allow = routes.find(({ path }) => path === req.path)?.method.toUpperCase();
      return allow
        ? failure({ code: "INVALID_USAGE", message: `This route takes ${allow}.` }, 405, { allow })
        : failure({ code: "INVALID_USAGE", message: "There is no such route. See /v1/openapi.json." }, 404);
    }),
  );
  app.onError((error) => {
    const problem = problemOf(error);
    if (problem.code === "INTERNAL") services.log("error", `A request failed: ${problem.message}`);
    return failure(problem);
  });
  return app;
}
