import { verify as verifyLog } from "../handlers/verify.js";
import { counted } from "../projections/blocks.js";
import type { VerbOptions } from "./define.js";
import { printFindings } from "./findings.js";
import { reading } from "./ledger.js";
import { progress } from "./output.js";

export const verify = (options: VerbOptions): Promise<void> =>
  reading(options, async (storage) => {
    const result = await verifyLog(storage, progress("Verifying", "events"));
    const findings = result.problems.map(
      ({ threadId, seq, code, message }) => `${threadId}, event ${seq}: ${code}: ${message}`,
    );
    await printFindings(
      result,
      findings,
      `${counted(result.events, "event")} in ${counted(result.threads, "thread")} checked, with ${counted(findings.length, "problem")}.`,
      options,
    );
  });
