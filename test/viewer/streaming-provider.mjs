import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { scriptedText } from "../runner/scripted-reply.mjs";

/**
 * A stand-in for an OpenAI-compatible server, whose streams stay open until the caller ends them. `streams` holds each
 * model's latest, as `{prompt, write(text), end()}`. A call that is not streamed gets a scripted reply at once.
 */
export async function startStreamingProvider() {
  const streams = {};
  const usage = { prompt_tokens: 1000, completion_tokens: 300 };
  const server = createServer(async (request, response) => {
    const { model, messages, stream } = await json(request);
    const prompt = messages.map(({ content }) => content).join("\n");
    if (!stream) {
      const choices = [{ index: 0, message: { content: scriptedText(prompt) }, finish_reason: "stop" }];
      return response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ choices, usage }));
    }
    const send = (choice) =>
      response.write(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }], usage })}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    const own = {
      prompt,
      write: (content) => send({ delta: { content } }),
      end() {
        delete streams[model];
        send({ delta: {}, finish_reason: "stop" });
        response.end();
      },
    };
    streams[model] = own;
    response.on("close", () => streams[model] === own && delete streams[model]);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const baseURL = `http://127.0.0.1:${server.address().port}/v1`;
  const seat = (model) => [model, { provider: "openai-compatible", baseURL, model }];
  return {
    streams,
    config: {
      models: Object.fromEntries(["ash", "birch", "cedar", "oak"].map(seat)),
      members: ["ash", "birch", "cedar"],
      chair: "oak",
    },
    close: () => server.close().closeAllConnections(),
  };
}
