// A scripted member: it always picks its first argument. Each call is noted in calls.log, and a critique waits while `hold` exists.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { schemaIn } from "../runner/scripted-reply.mjs";

const answer = process.argv[2];
const asked = schemaIn(readFileSync(0, "utf8")).properties;
const replies = {
  propose: { answer, rationale: "Scripted.", confidence: 0.9 },
  critique: { revisedAnswer: answer, changedMind: false, critiques: [] },
  "sign-off": { endorse: true, confidence: 0.9, proceed: true },
};
const kind = asked.revisedAnswer ? "critique" : asked.endorse ? "sign-off" : "propose";
appendFileSync("calls.log", `${kind}\n`);
while (kind === "critique" && existsSync("hold")) await sleep(50);
console.log(JSON.stringify(replies[kind]));
