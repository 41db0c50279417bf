// What `serve --run` adds to its models' time, with a stand-in provider in this process.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { authorized, serving } from "../clients/http.mjs";
import { elapsed, freshFile, mustSucceed, percentile, report, scratch } from "../support.mjs";

const GATES = 100;
const WORDS = 200;
const YES = { answer: "yes", revisedAnswer: "yes", changedMind: false, rationale: "It is safe.", confidence: 0.9 };
const choice = (key, content, finish_reason) => ({
  choices: [{ index: 0, [key]: { role: "assistant", content }, finish_reason }],
});

let onWebhook = () => {};
/** A vote is answered at once. Each word of a streamed answer is the time at which it was written. */
const standIn = createServer(async (request, response) => {
  const body = await json(request);
  if (request.url === "/hook") return response.end(onWebhook());
  response.setHeader("content-type", body.stream ? "text/event-stream" : "application/json");
  if (!body.stream) return response.end(JSON.stringify(choice("message", JSON.stringify(YES), "stop")));
  for (let word = 1; word <= WORDS; word++) {
    await sleep(20);
    const piece = choice("delta", `at${performance.now().toFixed(1)} `, word === WORDS ? "stop" : null);
    response.write(`data: ${JSON.stringify(piece)}\n\n`);
  }
  response.end();
});
await once(standIn.listen(0, "127.0.0.1"), "listening");
const address = `http://127.0.0.1:${standIn.address().port}`;

const members = ["a", "b", "c"];
const models = Object.fromEntries(
  members.map((model) => [model, { provider: "openai-compatible", baseURL: address, model }]),
);
const config = join(scratch, "config.json");
const webhooks = [{ url: `${address}/hook`, format: "slack", on: ["thread.redeemed"] }];
writeFileSync(config, JSON.stringify({ models, members, webhooks }));

function reportSpread(name, times) {
  for (const share of [0.5, 0.99]) report(`${name}, p${share * 100}`, percentile(times, share), "ms");
}

async function measure(url) {
  const call = (path, init) => fetch(new URL(`/v1/${path}`, url), { ...init, headers: authorized });
  const send = async (command) =>
    mustSucceed(await (await call("commands", { method: "POST", body: JSON.stringify(command) })).json());

  const [gates, deliveries] = [[], []];
  for (let n = 0; n <= GATES; n++) {
    const [threadId, action] = [`gate-${n}`, `deploy ${n}`];
    const delivered = new Promise((resolve) => (onWebhook = resolve));
    const took = await elapsed(async () => {
      await send({
        type: "convene",
        threadId,
        data: { question: "Deploy?", options: ["yes", "no"], action, run: true },
      });
      await (await call(`threads/${threadId}?wait=60`)).json();
      await send({ type: "redeem", threadId, data: { action } });
    });
    gates.push(took);
    deliveries.push(await elapsed(() => delivered));
  }
  // The first also loads the provider's code.
  reportSpread("convene, wait and redeem, 3 members that answer at once", gates.slice(1));
  reportSpread("from a command's reply to its webhook", deliveries.slice(1));

  const stream = await call("events?thread=ask&drafts=true");
  await send({
    type: "convene",
    threadId: "ask",
    data: { protocol: "panel", question: "Why?", review: false, run: true },
  });
  const delays = [];
  for await (const text of stream.body.pipeThrough(new TextDecoderStream())) {
    for (const [, written] of text.matchAll(/at(\d+\.\d) /g)) delays.push(performance.now() - Number(written));
    if (text.includes('"status":"decided"')) break;
  }
  reportSpread("a streamed word, from the provider to the event stream", delays);
}

await serving(freshFile(), measure, ["--run", "--config", config]);
standIn.close();
