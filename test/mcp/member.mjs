// A scripted model. It notes each call in the folder that it is given, and waits while a file there says `hold`.
import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as pause } from "node:timers/promises";

const [folder, name] = process.argv.slice(2);
const prompt = await text(process.stdin);
appendFileSync(join(folder, "calls"), `${JSON.stringify({ name, pid: process.pid, host: process.ppid })}\n`);
while (existsSync(join(folder, "hold"))) await pause(20);
const reply = prompt.includes('"changedMind":{') ? { revisedAnswer: "Red", changedMind: false } : { answer: "Red" };
console.log(
  name === "mute" ? "I would rather not." : JSON.stringify({ ...reply, rationale: "It shows.", confidence: 0.9 }),
);
