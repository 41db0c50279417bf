import { z } from "zod";
import { checked } from "../../domain/check.js";
import { messageOf, refuse } from "../../domain/errors.js";
import { count, threadId } from "../../domain/fields.js";
import { headText, openCheckpoint } from "../../integrity/checkpoint.js";
import { fromBase64, openNote, type Verifier } from "../../integrity/note.js";
import { extendsTree, provesInclusion, type TreeHead } from "../../integrity/proofs.js";
import { type SealedEvent, unseal } from "../../integrity/seal.js";
import { recordOf } from "../../projections/record.js";
import type { ConsultationRecord } from "../../projections/record-schema.js";
import { BUNDLE_FORMAT } from "./bundle.js";
import { foreignEvent } from "./event-checks.js";
import { type Fault, fault, type Verified } from "./problems.js";
import { auditThread } from "./verify-thread.js";
import { verifierFrom, type Witness, witnessedTree } from "./witness.js";

const hashes = z.array(z.string().max(64)).max(128);

const bundleSchema = z.strictObject({
  format: z.literal(BUNDLE_FORMAT),
  threadId,
  events: z.array(z.unknown()).min(1),
  checkpoint: z.string(),
  proof: z.strictObject({ index: count, hashes }),
  head: z.string(),
  consistency: z.strictObject({ size: count, hashes }).optional(),
});

type Outline = z.infer<typeof bundleSchema>;

function outlineOf(value: unknown): Outline {
  if ((value as Partial<Outline> | null | undefined)?.format !== BUNDLE_FORMAT)
    refuse("INVALID_INPUT", "That is not a bundle that this version reads. Give a file that council bundle wrote.");
  try {
    return checked(bundleSchema, value, "", "INVALID_INPUT");
  } catch (error) {
    // A value that is nested deeper than the stack goes cannot even be described.
    const fault = error instanceof RangeError ? "It is nested too deep." : messageOf(error);
    return refuse("INVALID_INPUT", `The bundle is malformed, so ask for it again. ${fault}`);
  }
}

export interface VerifiedBundle extends Verified {
  /** Only from a bundle that holds. */
  readonly record: ConsultationRecord | null;
}

const inHex = (proof: readonly string[]): string[] => proof.map((hash) => fromBase64(hash)?.toString("hex") ?? "");

function signatureFaults(bundle: Outline, last: SealedEvent, tree: TreeHead, verifier: Verifier): Fault[] {
  const faults: Fault[] = [];
  if (!provesInclusion(inHex(bundle.proof.hashes), last.hash, bundle.proof.index, tree))
    faults.push(fault("PROOF_INVALID", bundle.threadId, last.seq));
  if (openNote(bundle.head, verifier) !== headText(verifier.name, tree, last))
    faults.push(fault("HEAD_MISMATCH", bundle.threadId, last.seq));
  return faults;
}

function historyFaults({ consistency }: Outline, tree: TreeHead, kept: TreeHead | undefined): Fault[] {
  if (!kept) return [fault("CHECKPOINT_INVALID", null, null, "Your checkpoint is not one that this key signed.")];
  const proof = consistency?.size === kept.size ? inHex(consistency.hashes) : [];
  if (extendsTree(proof, kept, tree)) return [];
  const advice = "Ask for a new one, made with council bundle --checkpoint and your checkpoint.";
  return [
    fault("CHECKPOINT_MISMATCH", null, null, `The bundle does not prove that it extends your checkpoint. ${advice}`),
  ];
}

/** Checks a bundle with no store. With `checkpoint`, also that it comes from the history which the auditor has seen. */
export function verifyBundle(value: unknown, { checkpoint, key }: Witness = {}): VerifiedBundle {
  const verifier = verifierFrom(key);
  const bundle = outlineOf(value);
  const events = bundle.events.map(foreignEvent);
  const stray = events.findIndex((event) => event?.threadId !== bundle.threadId);
  const tree = openCheckpoint(bundle.checkpoint, verifier);

  const problems = tree ? [] : [fault("CHECKPOINT_INVALID")];
  if (stray >= 0) problems.push(fault(events[stray] ? "CHAIN_BROKEN" : "UNREADABLE", bundle.threadId, stray));
  const thread = stray < 0 ? (events as SealedEvent[]) : [];
  const last = thread.at(-1);
  if (last) problems.push(...auditThread(thread));
  if (last && tree) problems.push(...signatureFaults(bundle, last, tree, verifier));
  if (tree && checkpoint !== undefined) problems.push(...historyFaults(bundle, tree, witnessedTree(checkpoint, key)));

  const ok = problems.length === 0;
  const record = ok ? recordFrom(thread) : null;
  return { ok, threads: 1, events: events.length, sealed: ok ? events.length : 0, problems, record };
}

/** An erased thread's record has no text, even where someone has kept it and put it back. */
function recordFrom(sealed: readonly SealedEvent[]): ConsultationRecord {
  const events = sealed.map(unseal);
  return recordOf(events.at(-1)?.kind === "council_erased" ? events.map(({ data, salt, ...event }) => event) : events);
}
