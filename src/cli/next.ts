import type { Tasks } from "../domain/task.js";
import { hardStopFile } from "../handlers/hard-stop.js";
import { readTasks } from "../handlers/queries/tasks.js";
import { counted } from "../projections/blocks.js";
import { visible, visibleLines } from "../projections/visible.js";
import type { VerbOptions } from "./define.js";
import { asMissingThread, reading } from "./ledger.js";
import { print, printJson } from "./output.js";
import { colours } from "./terminal.js";

export function tasksInWords({ threadId, status, tasks, hardStop }: Tasks): string {
  if (hardStop) return `The kill switch is on, so no task is handed out. Remove ${visible(hardStopFile())} to go on.`;
  if (tasks.length === 0) return `Thread ${threadId} is ${status}. No turn is owed.`;
  const each = tasks.map(({ type, actor, key, label, phase, prompt }) =>
    [
      `\n${colours.bold(label)} ${colours.dim(`(${phase})`)}`,
      ...visibleLines(prompt).map((line) => `  ${colours.dim("│")} ${line}`),
      `  Answer with council send: ${JSON.stringify({ type, threadId, actor, task: key, data: {} }).replace("{}", "{…}")}`,
    ].join("\n"),
  );
  return [
    `Thread ${threadId} waits for ${counted(tasks.length, "turn")}: ${tasks.map(({ actor }) => actor).join(", ")}.`,
    ...each,
  ].join("\n");
}

export const next = (threadId: string, options: VerbOptions & { at?: number }): Promise<void> =>
  reading(options, async (storage) => {
    const tasks = await readTasks(storage, threadId, options.at);
    await (options.json ? printJson(tasks) : print(tasksInWords(tasks)));
  }).catch(asMissingThread);
