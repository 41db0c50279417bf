import type { Command } from "commander";
import { confidenceOf } from "../../research/import/numbers.js";
import { importFormats } from "../../research/import/options.js";
import { choice, commander, defineVerb, tagPairs, wholeNumber } from "../define.js";

/** Gathers `A,B`, which may be repeated. A JSON array can hold items with commas in them. */
function list(text: string, earlier: string[] = []): string[] {
  try {
    const items: unknown[] = /^\s*\[\s*"/.test(text) ? JSON.parse(text) : text.split(",");
    return [...earlier, ...items.map((item) => String(item).trim())];
  } catch {
    throw new commander.InvalidArgumentError("Write it as A,B or as a JSON array.");
  }
}

/** Gathers `A=B,C=D`, which may be repeated. */
function pairs(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const all = new Map(Object.entries(earlier));
  for (const pair of text.split(/,(?=[^,=]+=)/)) {
    const [, name, value] = /^([^=]+)=(.+)$/.exec(pair)?.map((part) => part.trim()) ?? [];
    if (!name || !value) throw new commander.InvalidArgumentError("Write it as NAME=VALUE.");
    if ((all.get(name) ?? value) !== value) throw new commander.InvalidArgumentError(`It gives ${name} twice.`);
    all.set(name, value);
  }
  return Object.fromEntries(all);
}

function share(text: string): number {
  const value = confidenceOf(text.trim(), 1);
  if (value !== undefined && value > 0 && value < 1) return value;
  throw new commander.InvalidArgumentError("Write it as a share above 0 and below 1, such as 0.05, or as 5%.");
}

export function addResearchVerbs(program: Command): void {
  program.commandsGroup("Research:");
  defineVerb(program, "import <files...>", "take in councils that were recorded elsewhere, as history")
    .addOption(choice("--format <format>", "what the files are", importFormats).makeOptionMandatory())
    .option("--dry-run", "show how the files are read, and write nothing")
    .option("--prefix <text>", "put this before every thread's id")
    .option("--tags <columns>", "table: keep these columns as tags, as in condition,dataset", list)
    .option("--map <field=column>", "table: read a field from another column, as in answer=prediction", pairs)
    .option("--options <answers>", "table: the possible answers, as in yes,no (default: each thread's own)", list)
    .option("--missing <texts>", "table: what stands for an empty cell, as in NA,NaN", list)
    .addOption(choice("--confidence-scale <top>", "table: 100 where 85 means 85%", ["1", "100"]))
    .addOption(choice("--decimal <mark>", "table: the decimal mark, if the file does not show it", ["point", "comma"]))
    .action(async (files, options) => (await import("../import.js")).importFiles(files, options));

  defineVerb(program, "study", "whether deliberation helped, what it cost and whom it silenced")
    .option("--by <tag>", "one group for each value of this tag")
    .option("--tag <key=value>", "only threads with this tag (repeatable)", tagPairs)
    .option("--forks", "count forks too")
    .option("--compare <a,b>", "pair two groups' threads by their item tag", (text) => text.split(/\s*,\s*/))
    .option("--policy <json|file>", "what if: replay under other thresholds, earlyStop, maxRounds or a gate")
    .option("--report <file.html>", "also write one self-contained page with plots")
    .action(async (options) => (await import("../study.js")).study(options));

  defineVerb(program, "calibrate", "learn a gate with a promised error rate from the outcomes")
    .requiredOption("--max-error <share>", "the most that may be wrong of what goes ahead, as in 0.05 or 5%", share)
    .option("--tag <key=value>", "learn only from threads with this tag (repeatable)", tagPairs)
    .option("--by <tag>", "weigh this tag's value too; a value never seen then escalates")
    .option("--out <file>", "write the gate here, for policy.gate")
    .action(async (options) => (await import("../calibrate.js")).calibrate(options));

  defineVerb(program, "fork <thread>", "start a new thread from the beginning of another")
    .option("--at <seq>", "the last event to copy (default: the last one before the thread closed)", wholeNumber)
    .option("--as <thread>", "the new thread's id (default: THREAD-fork-1, -2, …)")
    .option("--replace <member=model>", "give a seat, or the chair, to another model (repeatable)", pairs)
    .option("--policy <json|file>", "other thresholds, earlyStop or maxRounds")
    .action(async (thread, options) => (await import("../fork.js")).fork(thread, options));
}
