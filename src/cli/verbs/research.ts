import type { Command } from "commander";
import { importFormats } from "../../research/import/options.js";
import { choice, commander, defineVerb, wholeNumber } from "../define.js";
import { addStudyVerbs } from "./study.js";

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

  addStudyVerbs(program);

  defineVerb(program, "fork <thread>", "start a new thread from the beginning of another")
    .option("--at <seq>", "the last event to copy (default: the last one before the thread closed)", wholeNumber)
    .option("--as <thread>", "the new thread's id (default: THREAD-fork-1, -2, …)")
    .option("--replace <member=model>", "give a seat, or the chair, to another model (repeatable)", pairs)
    .option("--policy <json|file>", "other thresholds, earlyStop or maxRounds")
    .action(async (thread, options) => (await import("../fork.js")).fork(thread, options));
}
