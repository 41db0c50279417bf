import { exportText } from "../handlers/queries/export.js";
import type { ExportFormat } from "../projections/exports/formats.js";
import { visibleLines } from "../projections/visible.js";
import { filterOf, type VerbOptions } from "./define.js";
import { asMissingThread, reading } from "./ledger.js";
import { print, progress } from "./output.js";

/** Text goes to a file or a pipe exactly as it is. Only a terminal gets its control characters escaped. */
export const printData = (text: string): Promise<boolean> =>
  print(process.stdout.isTTY ? visibleLines(text).join("\n") : text);

export function exportThreads(
  threadId: string | undefined,
  options: VerbOptions & { readonly format: ExportFormat },
): Promise<void> {
  const exported = reading(options, async (storage) => {
    const filter = { ...filterOf(options), threadId };
    for await (const chunk of exportText(storage, options.format, filter, progress("Catching up", "events")))
      if (!(await printData(chunk.slice(0, -1)))) return;
  });
  return threadId === undefined ? exported : exported.catch(asMissingThread);
}
