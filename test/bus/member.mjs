// A scripted member: it always picks its first argument. Each call is noted in calls.log, and waits while `hold` exists.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const answer = process.argv[2];
const critiques = readFileSync(0, "utf8").includes("revisedAnswer");
appendFileSync("calls.log", critiques ? "critique\n" : "propose\n");
while (critiques && existsSync("hold")) await sleep(50);
console.log(
  JSON.stringify(
    critiques
      ? { revisedAnswer: answer, changedMind: false, critiques: [] }
      : { answer, rationale: "Scripted.", confidence: 0.9 },
  ),
);
