import { requireEvents } from "../../handlers/storage.js";
import { loadConfig } from "../../runner/config-file.js";
import { asMissingThread } from "../ledger.js";
import { watchPanel } from "./ask.js";
import type { RunFlags } from "./brief.js";
import { STOPPED, type Work, watchCouncil } from "./run.js";
import { withRunner } from "./session.js";

/** A panel ends as under `ask`, and any other council as under `run`. */
export async function resume(threadId: string, flags: RunFlags): Promise<void> {
  process.exitCode = STOPPED;
  await withRunner(flags, await loadConfig(flags.config), "existing", async (runner, options, { store }) => {
    const brief = (await requireEvents(store, threadId))[0]?.data ?? {};
    const work: Work = (onProgress) => runner.resume(threadId, { ...options, onProgress });
    await (brief.protocol === "panel" ? watchPanel(flags, brief, work) : watchCouncil(flags, work));
  }).catch(asMissingThread);
}
