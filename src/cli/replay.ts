import { replay as replayLog } from "../handlers/queries/replay.js";
import { counted } from "../projections/blocks.js";
import type { VerbOptions } from "./define.js";
import { printFindings } from "./findings.js";
import { reading } from "./ledger.js";
import { progress } from "./output.js";

export const replay = (threadId: string | undefined, options: VerbOptions): Promise<void> =>
  reading(options, async (storage) => {
    const result = await replayLog(storage, threadId, progress("Replaying", "events"));
    const findings = result.divergences.map(({ threadId, seq, message }) => `${threadId}, event ${seq}: ${message}`);
    const erased = result.erased > 0 ? ` (${result.erased} erased, and so not replayed)` : "";
    const summary = `${counted(result.events, "event")} in ${counted(result.threads, "thread")} decided again${erased}, with ${counted(findings.length, "divergence")}.`;
    await printFindings(result, findings, summary, options);
  });
