// `council ask` on members that take 1 s, so that all beyond three seconds is overhead.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { scriptedText } from "../../test/runner/scripted-reply.mjs";
import { bin, freshFile, percentile, report, scratch } from "../support.mjs";

const RUNS = 5;
const WORDS = 50;

let firstCall = 0;
const sentAt = new Map();

/** Every reply ends 1 s after its request. The chair's comes word by word. */
const server = createServer(async (request, response) => {
  const start = performance.now();
  firstCall ||= start;
  const { messages, stream } = await json(request);
  const prompt = messages.at(-1).content;
  const words = prompt.includes("You chair this panel")
    ? Array.from({ length: WORDS }, (_, n) => `word${n}x `)
    : [scriptedText(prompt)];
  const send = (choice) => response.write(`data: ${JSON.stringify({ choices: [choice] })}\n\n`);
  response.writeHead(200, { "content-type": stream ? "text/event-stream" : "application/json" });
  for (const [n, content] of words.entries()) {
    await sleep(start + (1000 * (n + 1)) / words.length - performance.now());
    if (!stream) return response.end(JSON.stringify({ choices: [{ message: { content }, finish_reason: "stop" }] }));
    sentAt.set(content, performance.now());
    send({ delta: { content } });
  }
  send({ delta: {}, finish_reason: "stop" });
  response.end();
});
await once(server.listen(0, "127.0.0.1"), "listening");

const seat = (model) => [
  model,
  { provider: "openai-compatible", baseURL: `http://127.0.0.1:${server.address().port}`, model },
];
const members = ["ash", "birch", "cedar"];
writeFileSync(join(scratch, "ask.json"), JSON.stringify({ models: Object.fromEntries(members.map(seat)), members }));

const [wholes, panels, delays] = [[], [], []];
for (let run = 0; run < RUNS; run++) {
  firstCall = 0;
  const command = [process.execPath, bin, "ask", "Shard?", "--config", "ask.json", "--store", freshFile()];
  const env = { ...process.env, COUNCIL_HARD_STOP: join(scratch, "HARD_STOP"), TERM: "xterm" };
  const start = performance.now();
  // util-linux's script gives it a terminal.
  const child = spawn("script", ["-qec", command.map((word) => `'${word}'`).join(" "), "/dev/null"], {
    cwd: scratch,
    env,
  });
  let shownAt = 0;
  child.stdout.setEncoding("utf8").on("data", (text) => {
    for (const word of text.match(/word\d+x /g) ?? []) delays.push(performance.now() - sentAt.get(word));
    if (text.includes("Answered by")) shownAt = performance.now();
  });
  assert.equal((await once(child, "close"))[0], 0);
  wholes.push(performance.now() - start - 3000);
  panels.push(shownAt - firstCall - 3000);
}
assert.equal(delays.length, RUNS * WORDS);
report("council ask, 3 waves of 1 s: overhead from the first call to the cost line", percentile(panels, 0.5), "ms");
report("council ask, 3 waves of 1 s: overhead from start to exit", percentile(wholes, 0.5), "ms");
report("council ask: a streamed word from the provider to the terminal, p99", percentile(delays, 0.99), "ms");
server.close();
