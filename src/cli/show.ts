import { requireEvents } from "../handlers/storage.js";
import { recordAt } from "../projections/moment.js";
import { present } from "../projections/present.js";
import type { ConsultationRecord } from "../projections/record-schema.js";
import { visible } from "../projections/visible.js";
import type { VerbOptions } from "./define.js";
import { asMissingThread, reading } from "./ledger.js";
import { print, printJson, tell } from "./output.js";
import { forTerminal } from "./terminal.js";

/** What a person must add to a command for it to reach the same store. */
export function storeFlag({ store }: VerbOptions): string {
  if (!store) return "";
  if (store.includes("://")) return " --store …";
  return ` --store ${/^[\w./-]+$/.test(store) ? store : `'${store.replaceAll("'", "'\\''")}'`}`;
}

export async function printRecord(record: ConsultationRecord, options: VerbOptions): Promise<void> {
  if (options.json) return void (await printJson(record));
  await print(forTerminal(present(record)));
  if (!record.awaitingRuling) return;
  const verdict = record.decision === null && !record.gatesAction ? 'override --decision "…"' : "approve";
  await print(`To rule: council rule ${record.threadId} ${verdict} --reason "…"${storeFlag(options)}`);
}

export const show = (threadId: string, options: VerbOptions & { at?: number; out?: string }): Promise<void> =>
  reading(options, async (storage) => {
    const events = await requireEvents(storage.store, threadId);
    const record = recordAt(events, options.at);
    const written =
      options.out === undefined ? [] : await (await import("./write-record.js")).writeRecord(record, options.out);
    if (options.at === undefined || options.json) await printRecord(record, options);
    else
      await print(
        `This is the past, after event ${record.events - 1}. Do not act on it.\n\n${forTerminal(present(record))}`,
      );
    if (record.status === "open" && options.at === undefined) {
      const { runState } = await import("../runner/run-state.js");
      const { stopped } = await runState(storage.store, events, storeFlag(options));
      if (stopped) await (options.json ? tell : print)(visible(`${stopped.why} ${stopped.remedy}`));
    }
    for (const path of written) tell(`Wrote ${path}`);
  }).catch(asMissingThread);
