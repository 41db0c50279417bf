import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { messageOf, refuse } from "../domain/errors.js";
import type { Block } from "../projections/blocks.js";
import type { Study } from "../research/study/figures.js";
import type { StudyOptions, WhatIfPolicy } from "../research/study/options.js";
import { blocksOf } from "../research/study/present/blocks.js";
import { study as studyLog } from "../research/study/study.js";
import type { VerbOptions } from "./define.js";
import { reading } from "./ledger.js";
import { print, printJson, progress, tell } from "./output.js";
import { readPolicy } from "./policy.js";
import { forTerminal } from "./terminal.js";

interface Options extends VerbOptions, Pick<StudyOptions, "by" | "forks" | "compare"> {
  readonly tag?: Record<string, string>;
  readonly policy?: string;
  readonly report?: string;
}

/** A blank line stands before each table, since several follow one another. */
const forPeople = (blocks: readonly Block[]): string =>
  blocks.map((block) => `${block.kind === "table" ? "\n" : ""}${forTerminal([block])}`).join("\n");

async function writeReport(file: string, result: Study): Promise<void> {
  const page = await (await import("../research/study/present/page.js")).pageOf(result);
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, page);
  } catch (error) {
    refuse("INVALID_INPUT", `Cannot write the report to ${file} (${messageOf(error)}). Name another file.`);
  }
  tell(`The report is in ${file}.`);
}

export const study = (options: Options): Promise<void> =>
  reading(options, async (storage) => {
    const { by, tag: tags, forks, compare, report } = options;
    // A slip of the hand must not put a page in place of a ledger or a table.
    if (report !== undefined && !/\.html?$/i.test(report) && existsSync(report)) {
      refuse("INVALID_USAGE", `${report} exists and is no .html file. Name another file for the report.`);
    }
    const policy = options.policy === undefined ? undefined : ((await readPolicy(options.policy)) as WhatIfPolicy);
    const result = await studyLog(storage, { by, tags, forks, compare, policy }, progress("Studying", "events"));
    if (report !== undefined) await writeReport(report, result);
    await (options.json ? printJson(result) : print(forPeople(blocksOf(result))));
  });
