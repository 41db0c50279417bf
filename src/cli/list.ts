import { listThreads } from "../handlers/queries/list.js";
import { counted, ERASED } from "../projections/blocks.js";
import type { Summary } from "../projections/summary.js";
import { gist } from "../projections/visible.js";
import { filterOf, type VerbOptions } from "./define.js";
import { reading } from "./ledger.js";
import { print, printJsonLines, progress, tell } from "./output.js";
import { colours, screenWidth } from "./terminal.js";

// Columns of fixed width, so that a list of any length prints as it is read.
const row = (
  idWidth: number,
  [id = "", status = "", gate = "", clearance = "", question = ""]: readonly string[],
): string =>
  `${id.padEnd(idWidth)}  ${status.padEnd(9)}  ${gate.padEnd(13)}  ${clearance.padEnd(9)}  ${gist(question, Math.max(30, screenWidth() - idWidth - 39))}`;

const cellsOf = ({ threadId, status, gate, clearance, question, erased }: Summary): string[] => [
  threadId,
  status,
  gate?.action ?? "-",
  clearance,
  question ?? (erased ? ERASED : ""),
];

export const list = (options: VerbOptions): Promise<void> =>
  reading(options, async (storage) => {
    let [shown, awaiting, idWidth] = [0, 0, "thread".length];
    for await (const threads of listThreads(storage, filterOf(options), progress("Catching up", "events"))) {
      if (threads.length === 0) continue;
      idWidth = Math.max(idWidth, ...threads.map(({ threadId }) => threadId.length));
      const head =
        shown === 0 ? [colours.dim(row(idWidth, ["thread", "status", "gate", "clearance", "question"]))] : [];
      const stillRead = options.json
        ? await printJsonLines(threads.map((thread) => JSON.stringify(thread)))
        : await print([...head, ...threads.map((thread) => row(idWidth, cellsOf(thread)))].join("\n"));
      if (!stillRead) return;
      shown += threads.length;
      awaiting += threads.filter(({ awaitingRuling }) => awaitingRuling).length;
    }
    if (!options.json)
      tell(shown === 0 ? "No thread fits." : `${counted(shown, "thread")}, ${awaiting} awaiting a ruling.`);
  });
