import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inThread, wholeCouncil } from "../support/commands.js";
import { scratch } from "../support/files.js";
import { openTestLedger } from "../support/ledger.js";
import { idsOf, sendAll } from "./support.js";

export const names = (count, prefix = "t") => Array.from({ length: count }, (_, n) => prefix + n);
export const councils = (ids) => ids.flatMap((id) => inThread(id, wholeCouncil()));

/** The path of a ledger whose views are up to date, and which nobody has open. */
export async function closedLedger(ids, store = join(scratch(), "ledger.db")) {
  const ledger = await openTestLedger({ store });
  await sendAll(ledger, councils(ids));
  await idsOf(ledger.engine);
  await ledger.engine.close();
  return store;
}

export function overwrite(path, from) {
  writeFileSync(path, readFileSync(path).fill(0xab, from));
}
