import type { Command } from "commander";
import { defineVerb, tagPairs } from "../define.js";

export function addStudyVerbs(program: Command): void {
  defineVerb(program, "study", "whether deliberation helped, what it cost and whom it silenced")
    .option("--by <tag>", "one group for each value of this tag")
    .option("--tag <key=value>", "only threads with this tag (repeatable)", tagPairs)
    .option("--forks", "count forks too")
    .option("--compare <a,b>", "pair two groups' threads by their item tag", (text) => text.split(/\s*,\s*/))
    .option("--policy <json|file>", "what if: replay under other thresholds, earlyStop or maxRounds")
    .option("--report <file.html>", "also write one self-contained page with plots")
    .action(async (options) => (await import("../study.js")).study(options));
}
