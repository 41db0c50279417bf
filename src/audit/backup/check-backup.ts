import { LedgerError, refuse } from "../../domain/errors.js";
import { replayThread } from "../../handlers/queries/replay.js";
import type { OnProgress } from "../../handlers/storage.js";
import { unseal } from "../../integrity/seal.js";
import type { Room } from "../../stores/scratch/database.js";
import { openHeads } from "../../stores/scratch/heads.js";
import { openStaging, type Staging } from "../../stores/scratch/staging.js";
import { type Witness, witnessedTree } from "../checkpoints/witness.js";
import { eventChecker, foreignEvent } from "../verify/event-checks.js";
import { fault, faultInWords } from "../verify/problems.js";
import { treeCheck } from "../verify/tree-check.js";

export interface BackupLine {
  readonly line: number;
  readonly value: unknown;
}

/** A backup that has passed every check. Whoever is given it disposes of its `staging`. */
export interface CheckedBackup {
  readonly staging: Staging;
  readonly threads: number;
  readonly events: number;
  /** How many of the events the auditor's checkpoint covers. */
  readonly covered: number;
}

export class DamagedBackupError extends LedgerError {
  constructor(
    readonly line: number,
    what: string,
  ) {
    super("INVALID_INPUT", `The backup is damaged at line ${line}: ${what} Nothing was restored. Use another copy.`);
  }
}

/** A command's events stand together, so only the very last command can have lost some. It would leave its thread stuck. */
function checkEnding(staging: Staging, threadId: string, line: number): void {
  const events = staging.thread(threadId).map(unseal);
  if (events.at(-1)?.facts.status !== "open") return;
  let lacksEvents = true;
  try {
    lacksEvents = replayThread(events)?.seq === events.length;
  } catch {
    // No engine wrote such a thread.
  }
  if (lacksEvents) throw new DamagedBackupError(line, "it ends in the middle of a command, so it was cut short.");
}

/** Reads a whole backup, and refuses it at its first fault. It touches no store. */
export async function checkBackup(
  lines: AsyncIterable<Iterable<BackupLine>>,
  { checkpoint, key }: Witness,
  room: Room,
  onProgress?: OnProgress,
): Promise<CheckedBackup> {
  if (checkpoint === undefined && key !== undefined)
    refuse("INVALID_USAGE", "A backup holds no signature, so --key needs --checkpoint.");
  const signed =
    checkpoint === undefined
      ? undefined
      : (witnessedTree(checkpoint, key) ??
        refuse("INVALID_INPUT", "The checkpoint is not one that this key signed. Nothing was restored."));
  const tree = treeCheck(signed ? [signed] : []);
  using heads = openHeads(room);
  using unlessChecked = new DisposableStack();
  const staging = unlessChecked.use(openStaging(room));
  let [line, events, threadId] = [0, 0, ""];
  const checker = eventChecker(heads, (found) => {
    throw new DamagedBackupError(line, faultInWords(found));
  });
  for await (const batch of lines) {
    for (const given of batch) {
      line = given.line;
      const sealed = foreignEvent(given.value);
      if (!sealed) throw new DamagedBackupError(line, "this is not an event as council log prints them.");
      const { hash, event } = checker.check(sealed);
      tree.add(hash);
      staging.add(sealed, line, event?.kind === "council_erased");
      threadId = sealed.threadId;
      events++;
    }
    onProgress?.(events);
  }
  if (events === 0) refuse("INVALID_INPUT", "The backup holds no events. Give what council log printed.");
  for (const head of heads.withWrongText()) {
    if (head.erased) continue;
    const at = staging.thread(head.threadId)[head.firstWithoutText]?.line ?? line;
    throw new DamagedBackupError(at, faultInWords(fault("TEXT_MISSING", head.threadId, head.firstWithoutText)));
  }
  checkEnding(staging, threadId, line);
  if (signed && events < signed.size)
    throw new DamagedBackupError(line, `it ends after ${events} events, and the checkpoint covers ${signed.size}.`);
  if (signed && !tree.holds(signed))
    refuse(
      "INVALID_INPUT",
      `The backup's first ${signed.size} events are not those that the checkpoint covers. Nothing was restored.`,
    );
  unlessChecked.move();
  return { staging, threads: checker.threads, events, covered: signed?.size ?? 0 };
}
