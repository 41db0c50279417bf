import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fork } from "../../src/research/fork.js";
import { importFiles } from "../../src/research/import/import.js";
import { scratch } from "../support/files.js";
import { principal, testLedger } from "../support/ledger.js";

export function saved(content, name = "source.txt") {
  const path = join(scratch(), name);
  writeFileSync(path, content);
  return path;
}

export const importInto = (engine, files, options) =>
  importFiles({ engine, store: engine.store, sender: principal }, [files].flat(), options);

/** A test ledger that can import a text, and fork. */
export async function researchLedger(settings = {}) {
  const ledger = await testLedger(settings);
  return {
    ...ledger,
    import: (content, options = {}) => importInto(ledger.engine, saved(content), { format: "table", ...options }),
    fork: (options, parent = "t") => fork(ledger.engine, principal, parent, options),
    /** What was said in a thread, without hashes and times. */
    said: async (threadId = undefined) =>
      (await ledger.log(threadId)).map(({ threadId, kind, actor, tokens, data }) => ({
        threadId,
        kind,
        actor,
        tokens,
        data,
      })),
  };
}

export const lines = (...rows) => `${rows.join("\n")}\n`;
