import type { IncomingMessage } from "node:http";
import type { Reply } from "../domain/command.js";
import { problemOf } from "../domain/errors.js";
import type { Engine } from "../handlers/commands/engine.js";
import { parseCommand } from "../handlers/commands/parse.js";
import { refusal } from "../handlers/commands/replies.js";
import { type Body, itemsOf, readBody } from "./body.js";
import { json, statusOf } from "./respond.js";
import type { Caller } from "./tokens.js";

function send(engine: Engine, command: unknown, { name, role }: Caller): Promise<Reply> {
  const { type } = (command ?? {}) as { type?: unknown };
  // Nobody may rule or erase in another's name.
  const signed = type === "rule" || type === "erase" ? { ...(command as object), actor: name } : command;
  return engine.send(signed, { via: "http", role });
}

/** All is parsed before anything is sent, so a body that is not JSON writes nothing. */
function sendAll(engine: Engine, body: Body, caller: Caller): Promise<Reply[]> {
  const items = itemsOf(body).map(({ bytes }) => bytes && { command: parseCommand(bytes) });
  return Promise.all(
    items.map(async (item) => {
      try {
        return await send(engine, item ? item.command : parseCommand(undefined), caller);
      } catch (error) {
        return refusal(undefined, problemOf(error));
      }
    }),
  );
}

export async function postCommands(engine: Engine, incoming: IncomingMessage, caller: Caller): Promise<Response> {
  let reply: Reply;
  try {
    const body = await readBody(incoming);
    if (body.isArray) return json(await sendAll(engine, body, caller), caller.role === "auditor" ? 403 : 200);
    const { chunks } = body;
    reply = await send(engine, parseCommand(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks)), caller);
  } catch (error) {
    reply = refusal(undefined, problemOf(error));
  }
  return json(reply, reply.ok ? 200 : statusOf(reply.error));
}
