// A scripted program for a council's seat. usage: node member.mjs [OPTION_INDEX] [DELAY_MS]
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { scriptedText } from "./scripted-reply.mjs";

const [choice = 0, delay = 0] = process.argv.slice(2).map(Number);
const prompt = await text(process.stdin);
await sleep(delay);
console.log(scriptedText(prompt, choice));
