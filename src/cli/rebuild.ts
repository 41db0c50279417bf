import { rebuild as rebuildProjections } from "../handlers/projections.js";
import { counted } from "../projections/blocks.js";
import type { VerbOptions } from "./define.js";
import { printFindings } from "./findings.js";
import { reading } from "./ledger.js";
import { progress } from "./output.js";

export const rebuild = (options: VerbOptions): Promise<void> =>
  reading(options, async (storage) => {
    const result = await rebuildProjections(storage, progress("Rebuilding", "events"));
    await printFindings(
      result,
      [],
      `rebuilt the projections of ${counted(result.threads, "thread")} from ${counted(result.events, "event")}.`,
      options,
    );
  });
