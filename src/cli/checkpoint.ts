import { changeKey, latestCheckpoint } from "../audit/checkpoints/signing.js";
import type { VerbOptions } from "./define.js";
import { reading } from "./ledger.js";
import { print, printJson, tell } from "./output.js";

export const checkpoint = (options: VerbOptions & { newKey?: boolean }): Promise<void> =>
  reading(options, async (storage) => {
    const latest = options.newKey
      ? await changeKey(storage)
      : await latestCheckpoint(storage, (why) => tell(`Newer events are not signed yet. ${why}`));
    if (options.json) return printJson(latest);
    // Only the note goes to stdout, so that it can be saved as it is.
    await print(latest.note.trimEnd());
    return tell(`Keep this note away from the ledger, with its verifier key: ${latest.key}`);
  });
