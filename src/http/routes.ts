import type { HttpBindings } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { Context } from "hono";
import type { z } from "zod";
import { latestCheckpoint } from "../audit/checkpoints/signing.js";
import { refuse } from "../domain/errors.js";
import { readPage } from "../handlers/queries/list.js";
import type { Metrics } from "../service/metrics.js";
import type { Service } from "../service/service.js";
import { postCommands } from "./commands.js";
import { type Operation, openApiDocument } from "./openapi.js";
import {
  headQuery,
  listQuery,
  listRequest,
  noQuery,
  numberOf,
  readQuery,
  recordQuery,
  streamQuery,
  tasksQuery,
} from "./parameters.js";
import { encoded, endOf, json, privateHeaders } from "./respond.js";
import type { Streams } from "./stream.js";
import type { ThreadReader } from "./thread-reader.js";
import type { Caller } from "./tokens.js";

export interface Services extends Service {
  readonly threads: ThreadReader;
  readonly streams: Streams;
  /** Aborts when the server begins to stop. */
  readonly stopping: AbortSignal;
}

type HttpContext = Context<{ Bindings: HttpBindings }>;

/** One entry gives both the handler and its part of the OpenAPI document, so that the two cannot drift apart. */
interface Route extends Operation {
  handle(services: Services, context: HttpContext, caller: Caller): Promise<Response>;
}

interface Asked<Query> extends Pick<HttpContext, "req" | "env"> {
  readonly query: Query;
  /** The thread in the path. */
  readonly id: string;
  readonly caller: Caller;
}

type About = Pick<Operation, "name" | "summary" | "gives">;

const get = <Schema extends z.ZodObject = typeof noQuery>(
  path: string,
  operation: About & { query?: Schema },
  answer: (services: Services, asked: Asked<z.input<Schema>>) => Response | Promise<Response>,
): Route => ({
  method: "get",
  path,
  query: noQuery,
  ...operation,
  async handle(services, { req, env }, caller) {
    const query = readQuery(operation.query ?? noQuery, req.queries() as Record<string, string[]>) as z.input<Schema>;
    return answer(services, { query, id: req.param("id") as string, req, env, caller });
  },
});

const ofThread = (part: "events" | "run" | "view" | "verify" | "bundle", about: About): Route =>
  get(`/v1/threads/:id/${part}`, about, ({ threads }, { id }) => threads.read(part, id).then(encoded));

let openApi: object | undefined;

export const routes: readonly Route[] = [
  {
    method: "post",
    path: "/v1/commands",
    name: "sendCommands",
    summary: "Send one command, or an array of them. Each reply is durable.",
    query: noQuery,
    takes: "Commands",
    gives: "Replies",
    handle: ({ engine }, { env }, caller) => postCommands(engine, env.incoming, caller),
  },
  get(
    "/v1/threads",
    { name: "listThreads", summary: "A page of summaries.", query: listQuery, gives: "Page" },
    async ({ engine }, { query }) => {
      const page = await readPage(engine, ...listRequest(query));
      return json({ ...page, cursor: page.cursor?.toString() ?? null });
    },
  ),
  get(
    "/v1/threads/:id",
    { name: "getRecord", summary: "The record.", query: recordQuery, gives: "Record" },
    async ({ threads, awaitClearance, stopping }, { id, env, query: { at, wait } }) => {
      if (wait !== undefined) {
        if (at !== undefined) refuse("INVALID_USAGE", "The past does not change. Give at or wait, not both.", "wait");
        const ending = endOf(env.outgoing, stopping);
        using _timer = setTimeout(() => ending.abort(), Number(wait) * 1000);
        await awaitClearance(id, ending.signal);
      }
      return encoded(await threads.read("record", id, numberOf(at)));
    },
  ),
  get(
    "/v1/threads/:id/tasks",
    { name: "getTasks", summary: "The turns owed.", query: tasksQuery, gives: "Tasks" },
    ({ threads }, { id, query }) => threads.read("tasks", id, numberOf(query.at), query.actor).then(encoded),
  ),
  ofThread("events", { name: "getEvents", summary: "The events.", gives: "Events" }),
  get(
    "/v1/threads/:id/events/:seq/task",
    { name: "getSeen", summary: "What the author of this turn was shown.", gives: "Seen" },
    ({ threads }, { id, req }) => {
      const seq = req.param("seq") as string;
      if (!/^\d{1,9}$/.test(seq)) refuse("INVALID_USAGE", "seq must be a whole number.", "seq");
      return threads.read("seen", id, Number(seq)).then(encoded);
    },
  ),
  ofThread("run", {
    name: "getRun",
    summary: "Whether a runner is at work on it, and else why it stopped.",
    gives: "Run",
  }),
  ofThread("view", { name: "getView", summary: "The events, and the check of those very events.", gives: "View" }),
  ofThread("verify", { name: "verifyThread", summary: "Check this thread.", gives: "Check" }),
  ofThread("bundle", { name: "getBundle", summary: "Its evidence bundle.", gives: "Bundle" }),
  get(
    "/v1/head",
    {
      name: "getHead",
      summary: "A string that changes whenever the log, or one thread, grows.",
      query: headQuery,
      gives: "Head",
    },
    async ({ engine, threads }, { query: { thread } }) =>
      thread === undefined
        ? json({ head: (await engine.store.head()) ?? null })
        : encoded(await threads.read("head", thread)),
  ),
  get(
    "/v1/checkpoint",
    { name: "getCheckpoint", summary: "The latest signed checkpoint.", gives: "Checkpoint" },
    async ({ engine }) => json(await latestCheckpoint(engine)),
  ),
  get(
    "/v1/events",
    {
      name: "streamEvents",
      summary: "New events from every writer, without their text, as server-sent events. Resume with Last-Event-ID.",
      query: streamQuery,
      gives: "text/event-stream",
    },
    async ({ streams }, { req, env, query: { after, thread, drafts } }) => {
      if (drafts === "true" && thread === undefined) refuse("INVALID_USAGE", "drafts needs thread.", "drafts");
      if (req.method === "HEAD") return new Response(null, { headers: { "content-type": "text/event-stream" } });
      await streams.open(env.outgoing, { after: req.header("last-event-id") || after, thread, drafts });
      return RESPONSE_ALREADY_SENT;
    },
  ),
  get(
    "/v1/models",
    { name: "getModels", summary: "Whether this server runs councils, and with which models.", gives: "Models" },
    ({ offer }) => json({ runs: offer !== undefined, models: [], members: [], chair: null, ...offer }),
  ),
  get("/v1/me", { name: "getCaller", summary: "The token's name and role.", gives: "Caller" }, (_, { caller }) =>
    json(caller),
  ),
  get("/v1/openapi.json", { name: "getOpenApi", summary: "This document.", gives: "Document" }, () => {
    openApi ??= openApiDocument(routes);
    return json(openApi);
  }),
  get(
    "/metrics",
    { name: "getMetrics", summary: "Metrics for Prometheus.", gives: "text/plain" },
    async ({ metrics }) => {
      const { contentType, text } = await (metrics as Metrics).scrape();
      return new Response(text, { headers: privateHeaders(contentType) });
    },
  ),
];
