import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { schemaIn, scriptedText } from "./scripted-reply.mjs";
import { conversationIn, formatAt } from "./wire-formats.mjs";

function respond(response, call, format, script = {}) {
  if (script.reset) return response.socket.resetAndDestroy();
  if (script.body !== undefined) {
    response.writeHead(script.status ?? 200, { "content-type": "application/json", ...script.headers });
    return response.end(typeof script.body === "string" ? script.body : JSON.stringify(script.body));
  }
  const text = "text" in script ? script.text : scriptedText(call.text, script.choice, script.fields);
  // A fixed count would make a long prompt look cut short.
  const input = Math.ceil(call.text.length / 4);
  const usage =
    input > 2000
      ? { prompt_tokens: input, prompt_eval_count: input, completion_tokens: 300, eval_count: 300 }
      : undefined;
  const reply = { usage, ...script, text, model: `${call.model}-0001` };
  response.writeHead(200, { "content-type": call.streams ? "text/event-stream" : "application/json" });
  if (!call.streams) return response.end(JSON.stringify(format.whole(reply)));
  for (const event of (script.events ?? ((all) => all))(format.stream(reply)))
    response.write(
      format.lines
        ? `${JSON.stringify(event)}\n`
        : `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
    );
  response.end();
}

/**
 * A server on loopback that speaks the four providers' formats. `behave(call)` may resolve to nothing, for a valid
 * reply, or to `{choice}`, `{fields}`, `{text, cut, usage}`, `{status, headers, body}`, `{events}` or `{reset}`.
 */
export async function startMockProvider(behave = () => {}) {
  const mock = { calls: [], active: 0, mostActive: 0, behave };
  const counts = new Map();
  const server = createServer(async (request, response) => {
    const url = new URL(request.url, "http://mock");
    const body = await json(request).catch(() => undefined);
    if (!body) return response.destroy();
    if (url.pathname.endsWith("/api/show"))
      return response.end(JSON.stringify({ model_info: { "general.architecture": "m", "m.context_length": 32_768 } }));
    const messages = conversationIn(body);
    const text = messages.map((message) => message.text).join("\n");
    const model = body.model ?? /models\/(.*):/.exec(url.pathname)[1];
    const streams = body.stream === true || /:stream|\/api\/chat/.test(url.pathname);
    const nth = counts.set(model, (counts.get(model) ?? 0) + 1).get(model);
    const asks = Object.keys(schemaIn(text).properties);
    const call = {
      url,
      headers: request.headers,
      body,
      messages,
      text,
      model,
      streams,
      nth,
      asks,
      at: performance.now(),
    };
    mock.calls.push(call);
    mock.mostActive = Math.max(mock.mostActive, ++mock.active);
    const script = await Promise.race([mock.behave(call), once(response, "close").then(() => ({ gone: true }))]);
    mock.active--;
    if (!script?.gone) respond(response, call, formatAt(url.pathname), script || undefined);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(mock, {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  });
}
