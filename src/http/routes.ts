import type { HttpBindings } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { Context } from "hono";
import type { z } from "zod";
import { makeBundle } from "../audit/bundles/bundle.js";
import { latestCheckpoint } from "../audit/checkpoints/signing.js";
import { refuse } from "../domain/errors.js";
import type { Engine } from "../handlers/commands/engine.js";
import { readPage } from "../handlers/queries/list.js";
import { readRecord } from "../handlers/queries/records.js";
import { readTasks } from "../handlers/queries/tasks.js";
import { requireEvents } from "../handlers/storage.js";
import { runState } from "../runner/run-state.js";
import type { Metrics } from "../service/metrics.js";
import type { Service } from "../service/service.js";
import { postCommands } from "./commands.js";
import { type Operation, openApiDocument } from "./openapi.js";
import {
  headQuery,
  listQuery,
  listRequest,
  momentQuery,
  noQuery,
  numberOf,
  readQuery,
  recordQuery,
  streamQuery,
} from "./parameters.js";
import { endOf, json, privateHeaders } from "./respond.js";
import { readSeen } from "./seen.js";
import type { Streams } from "./stream.js";
import { readThreadView } from "./thread-view.js";
import type { Caller } from "./tokens.js";

export interface Services extends Service {
  readonly streams: Streams;
  /** Aborts when the server begins to stop. */
  readonly stopping: AbortSignal;
}

/** One entry gives both the handler and its part of the OpenAPI document, so that the two cannot drift apart. */
interface Route extends Operation {
  handle(services: Services, context: Context<{ Bindings: HttpBindings }>, caller: Caller): Promise<Response>;
}

interface Asked<Query> {
  readonly query: Query;
  readonly params: { readonly id: string; readonly seq: string };
  readonly caller: Caller;
}

const reading = <Schema extends z.ZodObject>(
  operation: Omit<Operation, "method"> & { query: Schema },
  read: (engine: Engine, asked: Asked<z.input<Schema>>) => unknown,
): Route => ({
  method: "get",
  ...operation,
  async handle({ engine }, { req }, caller) {
    const params = req.param() as Asked<never>["params"];
    return json(await read(engine, { query: readQuery(operation.query, req.queries()), params, caller }));
  },
});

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
  reading(
    { path: "/v1/threads", name: "listThreads", summary: "A page of summaries.", query: listQuery, gives: "Page" },
    async (engine, { query }) => {
      const page = await readPage(engine, ...listRequest(query));
      return { ...page, cursor: page.cursor?.toString() ?? null };
    },
  ),
  {
    method: "get",
    path: "/v1/threads/:id",
    name: "getRecord",
    summary: "The record.",
    query: recordQuery,
    gives: "Record",
    async handle({ engine, awaitClearance, stopping }, { req, env }) {
      const threadId = req.param("id") as string;
      const { at, wait } = readQuery(recordQuery, req.queries());
      if (wait === undefined) return json(await readRecord(engine, threadId, numberOf(at)));
      if (at !== undefined) refuse("INVALID_USAGE", "The past does not change. Give at or wait, not both.", "wait");
      const ending = endOf(env.outgoing, stopping);
      const timer = setTimeout(() => ending.abort(), Number(wait) * 1000);
      return json(await awaitClearance(threadId, ending.signal).finally(() => clearTimeout(timer)));
    },
  },
  reading(
    { path: "/v1/threads/:id/tasks", name: "getTasks", summary: "The turns owed.", query: momentQuery, gives: "Tasks" },
    (engine, { params, query }) => readTasks(engine, params.id, numberOf(query.at)),
  ),
  reading(
    { path: "/v1/threads/:id/events", name: "getEvents", summary: "The events.", query: noQuery, gives: "Events" },
    async ({ store }, { params }) => ({ threadId: params.id, events: await requireEvents(store, params.id) }),
  ),
  reading(
    {
      path: "/v1/threads/:id/events/:seq/task",
      name: "getSeen",
      summary: "What the author of this turn was shown.",
      query: noQuery,
      gives: "Seen",
    },
    (engine, { params: { id, seq } }) =>
      /^\d{1,9}$/.test(seq)
        ? readSeen(engine, id, Number(seq))
        : refuse("INVALID_USAGE", "seq must be a whole number.", "seq"),
  ),
  reading(
    {
      path: "/v1/threads/:id/run",
      name: "getRun",
      summary: "Whether a runner is at work on it.",
      query: noQuery,
      gives: "Run",
    },
    async (engine, { params: { id } }) => ({
      threadId: id,
      ...(await runState(engine.store, await requireEvents(engine.store, id))),
    }),
  ),
  reading(
    {
      path: "/v1/threads/:id/view",
      name: "getView",
      summary: "The events, and the check of those very events.",
      query: noQuery,
      gives: "View",
    },
    (engine, { params }) => readThreadView(engine, params.id),
  ),
  reading(
    {
      path: "/v1/head",
      name: "getHead",
      summary: "A string that changes whenever the log, or one thread, grows.",
      query: headQuery,
      gives: "Head",
    },
    async ({ store }, { query: { thread } }) => ({
      head: (thread === undefined ? await store.head() : (await store.readThread(thread)).at(-1)?.hash) ?? null,
    }),
  ),
  reading(
    {
      path: "/v1/threads/:id/verify",
      name: "verifyThread",
      summary: "Check this thread.",
      query: noQuery,
      gives: "Check",
    },
    async (engine, { params }) => (await import("../audit/verify/verify-thread.js")).verifyThread(engine, params.id),
  ),
  reading(
    {
      path: "/v1/threads/:id/bundle",
      name: "getBundle",
      summary: "Its evidence bundle.",
      query: noQuery,
      gives: "Bundle",
    },
    (engine, { params }) => makeBundle(engine, params.id),
  ),
  reading(
    {
      path: "/v1/checkpoint",
      name: "getCheckpoint",
      summary: "The latest signed checkpoint.",
      query: noQuery,
      gives: "Checkpoint",
    },
    (engine) => latestCheckpoint(engine),
  ),
  {
    method: "get",
    path: "/v1/events",
    name: "streamEvents",
    summary: "New events from every writer, without their text, as server-sent events. Resume with Last-Event-ID.",
    query: streamQuery,
    gives: "text/event-stream",
    async handle({ streams }, { req, env }) {
      const { after, thread, drafts } = readQuery(streamQuery, req.queries());
      if (drafts === "true" && thread === undefined) refuse("INVALID_USAGE", "drafts needs thread.", "drafts");
      if (req.method === "HEAD") return new Response(null, { headers: { "content-type": "text/event-stream" } });
      await streams.open(env.outgoing, req.header("last-event-id") || after, thread, drafts === "true");
      return RESPONSE_ALREADY_SENT;
    },
  },
  {
    method: "get",
    path: "/v1/models",
    name: "getModels",
    summary: "Whether this server runs councils, and the models that it has configured.",
    query: noQuery,
    gives: "Models",
    handle: async ({ offer }) => json({ runs: offer !== undefined, models: [], members: [], chair: null, ...offer }),
  },
  {
    method: "get",
    path: "/metrics",
    name: "getMetrics",
    summary: "Metrics for Prometheus.",
    query: noQuery,
    gives: "text/plain",
    async handle({ metrics }) {
      const { contentType, text } = await (metrics as Metrics).scrape();
      return new Response(text, { headers: privateHeaders(contentType) });
    },
  },
  reading(
    { path: "/v1/me", name: "getCaller", summary: "The token's name and role.", query: noQuery, gives: "Caller" },
    (_, { caller }) => caller,
  ),
  reading(
    { path: "/v1/openapi.json", name: "getOpenApi", summary: "This document.", query: noQuery, gives: "Document" },
    () => openApiDocument(routes),
  ),
];
