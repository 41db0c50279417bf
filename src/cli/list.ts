import { listThreads, sampleThreads } from "../handlers/queries/list.js";
import { counted, ERASED } from "../projections/blocks.js";
import type { Summary } from "../projections/summary.js";
import { gist } from "../projections/visible.js";
import { actionText } from "../projections/wording.js";
import { filterOf, type VerbOptions } from "./define.js";
import { reading } from "./ledger.js";
import { print, printJsonLines, progress, tell } from "./output.js";
import { colours, screenWidth } from "./terminal.js";

// Columns of fixed width, so that a list of any length prints as it is read.
const COLUMNS = { thread: 0, status: 9, gate: 13, clearance: 9, cost: 8, question: 0 };

function row(idWidth: number, cells: readonly string[]): string {
  const widths = Object.values({ ...COLUMNS, thread: idWidth });
  const start = cells
    .slice(0, -1)
    .map((cell, place) => `${cell.padEnd(widths[place] ?? 0)}  `)
    .join("");
  return start + gist(cells.at(-1) ?? "", Math.max(30, screenWidth() - start.length));
}

/** A `+` says that more was spent than is known. */
const costCell = ({ usd, partial }: Summary["cost"]): string =>
  usd === null ? "-" : `$${usd.toFixed(usd < 10 ? 4 : 2)}${partial ? "+" : ""}`;

/** A `go` that can no longer be used must not read as one. */
function clearanceCell({ clearance, redeemed, expiresAt, erased, action }: Summary): string {
  // Under rules 1 the members never saw the action, and such a `go` has no expiry.
  if (clearance === "go" && (erased || (action !== null && !expiresAt && !redeemed))) return "history";
  if (redeemed) return "redeemed";
  return expiresAt !== null && expiresAt < new Date().toISOString() ? "expired" : clearance;
}

function cellsOf(thread: Summary): string[] {
  const { threadId, status, gate, cost, question, action, erased } = thread;
  const subject =
    action === null ? (question ?? (erased ? ERASED : "")) : `[${gist(actionText(action), 40)}] ${question}`;
  return [threadId, status, gate?.action ?? "-", clearanceCell(thread), costCell(cost), subject];
}

export const list = (options: VerbOptions & { readonly sample?: number }): Promise<void> =>
  reading(options, async (storage) => {
    const [filter, onProgress] = [filterOf(options), progress("Catching up", "events")];
    const pages =
      options.sample === undefined
        ? listThreads(storage, filter, onProgress)
        : [await sampleThreads(storage, filter, options.sample, onProgress)];
    let [shown, awaiting, idWidth] = [0, 0, "thread".length];
    for await (const threads of pages) {
      if (threads.length === 0) continue;
      idWidth = threads.reduce((widest, { threadId }) => Math.max(widest, threadId.length), idWidth);
      const head = shown === 0 ? [colours.dim(row(idWidth, Object.keys(COLUMNS)))] : [];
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
