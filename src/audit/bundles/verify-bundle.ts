import { z } from "zod";
import { quoted } from "../../domain/errors.js";
import { count, threadId } from "../../domain/fields.js";
import { headText, openCheckpoint } from "../../integrity/checkpoint.js";
import { fromBase64, openNote, type Verifier } from "../../integrity/note.js";
import { extendsTree, provesInclusion, type TreeHead } from "../../integrity/proofs.js";
import { type SealedEvent, unsealThread } from "../../integrity/seal.js";
import { recordOf } from "../../projections/record.js";
import type { ConsultationRecord } from "../../projections/record-schema.js";
import { verifierFrom, type Witness, witnessedTree } from "../checkpoints/witness.js";
import { foreignEvent } from "../verify/event-checks.js";
import { type Fault, fault, type Verified } from "../verify/problems.js";
import { auditThread } from "../verify/verify-thread.js";
import { BUNDLE_FORMAT } from "./bundle.js";

// The length comes first, so that a huge list is refused without a complaint about each item.
const hashes = z
  .array(z.unknown())
  .max(128)
  .pipe(z.array(z.string().max(64)));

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

function outlineFault(value: unknown): Fault {
  if ((value as Partial<Outline> | null | undefined)?.format !== BUNDLE_FORMAT) return fault("BUNDLE_MALFORMED");
  const [issue] = bundleSchema.safeParse(value).error?.issues ?? [];
  const what =
    issue?.code === "unrecognized_keys"
      ? `has a field ${quoted(issue.keys[0] ?? "")}, which no signature covers`
      : `has no valid ${issue?.path.join(".")}`;
  return fault("BUNDLE_MALFORMED", null, null, `The bundle ${what}. Ask for it again.`);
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
  if (!z.validate(bundleSchema, value))
    return { ok: false, threads: 0, events: 0, sealed: 0, problems: [outlineFault(value)], record: null };
  const bundle = value as Outline;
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
  // An erased thread's record has no text, even where someone has kept it and put it back.
  const record = ok ? recordOf(unsealThread(thread)) : null;
  return { ok, threads: 1, events: events.length, sealed: ok ? events.length : 0, problems, record };
}
