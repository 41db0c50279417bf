import { logLines } from "../handlers/queries/log.js";
import type { VerbOptions } from "./define.js";
import { reading } from "./ledger.js";
import { printJsonLines, progress } from "./output.js";

export const log = (threadId: string | undefined, options: VerbOptions): Promise<void> =>
  reading(options, async (storage) => {
    const onProgress = process.stdout.isTTY ? undefined : progress("Writing", "events");
    let done = 0;
    for await (const lines of logLines(storage, threadId)) {
      if (!(await printJsonLines(lines))) return;
      done += lines.length;
      onProgress?.(done);
    }
  });
