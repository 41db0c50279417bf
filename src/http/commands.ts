import type { IncomingMessage } from "node:http";
import type { Reply, Sender } from "../domain/command.js";
import { type Problem, problemOf } from "../domain/errors.js";
import type { Engine } from "../handlers/commands/engine.js";
import { parseCommand } from "../handlers/commands/parse.js";
import { refusal } from "../handlers/commands/replies.js";
import { type Body, itemsOf, readBody } from "./body.js";
import { json, statusOf } from "./respond.js";
import { timeSlices } from "./time-slices.js";
import type { Caller } from "./tokens.js";

const TRACEPARENT = /^00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}$/;
/** Nobody may do these in another's name. */
const SIGNED: readonly unknown[] = ["rule", "erase", "redeem", "expire"];

/** A faulty trace header is ignored, as W3C Trace Context asks. */
function senderOf({ name, role }: Caller, { headers }: IncomingMessage): Sender {
  const traceparent = TRACEPARENT.exec(String(headers.traceparent))?.[0];
  return { via: "http", role, by: name, traceparent };
}

function send(engine: Engine, command: unknown, sender: Sender): Promise<Reply> {
  const { type } = (command ?? {}) as { type?: unknown };
  return engine.send(SIGNED.includes(type) ? { ...(command as object), actor: sender.by } : command, sender);
}

/** All is parsed before anything is sent, so a body that is not JSON writes nothing. */
async function sendAll(engine: Engine, body: Body, sender: Sender): Promise<Reply[]> {
  const pause = timeSlices();
  const items: ({ command: unknown } | undefined)[] = [];
  for (const { bytes } of await itemsOf(body, pause)) {
    items.push(bytes && { command: parseCommand(bytes) });
    await pause();
  }
  let outage: Problem | undefined;
  async function sendItem(item: (typeof items)[number]): Promise<Reply> {
    // It may depend on an earlier command whose fate is unknown.
    if (outage) return refusal(item?.command, outage);
    const reply = await send(engine, item ? item.command : parseCommand(undefined), sender);
    if (!reply.ok && reply.error.code === "STORE_UNAVAILABLE") outage = reply.error;
    return reply;
  }
  const replies: Promise<Reply>[] = [];
  for (const item of items) {
    replies.push(sendItem(item).catch((error: unknown) => refusal(undefined, problemOf(error))));
    await pause();
  }
  return Promise.all(replies);
}

export async function postCommands(engine: Engine, incoming: IncomingMessage, caller: Caller): Promise<Response> {
  const sender = senderOf(caller, incoming);
  let reply: Reply;
  try {
    const body = await readBody(incoming);
    if (body.isArray) return json(await sendAll(engine, body, sender), caller.role === "auditor" ? 403 : 200);
    const { chunks } = body;
    reply = await send(engine, parseCommand(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks)), sender);
  } catch (error) {
    reply = refusal(undefined, problemOf(error));
  }
  return json(reply, reply.ok ? 200 : statusOf(reply.error));
}
