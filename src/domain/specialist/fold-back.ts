import { checked } from "../check.js";
import { listed, quoted, refuse } from "../errors.js";
import type { OpenThread } from "../protocol.js";
import { said } from "../thread.js";
import type { Data } from "../vocabulary.js";
import { currentArtifact, disputedIds, dueItems, itemsOf, reviewsOf } from "./items.js";
import { type Brief, type Specialist, synthesisSchema } from "./schemas.js";

function refuseAny(ids: readonly string[], fault: string, path: string): void {
  if (ids.length > 0) refuse("UNACCOUNTED_ITEMS", `${fault}: ${listed(ids.map(quoted))}.`, path);
}

function repeated(ids: readonly string[]): string[] {
  const seen = new Set<string>();
  return ids.filter((id) => seen.size === seen.add(id).size);
}

/** Models rarely echo line ends and outer spaces faithfully, and such a difference must not clear a blocker. */
const substance = (text: string): string => text.replaceAll("\r\n", "\n").trim();

export function foldBack({ thread, transcript, step }: OpenThread<Specialist>, data: Data): Specialist["synthesis"] {
  const { artifact, applied, deferred, conflicts, materiallyChanged } = checked(synthesisSchema, data);
  const due = dueItems(thread, step.round).map(({ id }) => id);
  const accounted = [...(applied ?? []), ...(deferred ?? []).map(({ id }) => id)];
  const resolved = (conflicts ?? []).map(({ id }) => id);
  const outside = (ids: readonly string[], others: readonly string[]): string[] => {
    const known = new Set(others);
    return ids.filter((id) => !known.has(id));
  };
  const disputed = disputedIds(thread);
  const everyItem = reviewsOf(thread).flatMap((review) => [
    ...itemsOf(review, "fix"),
    ...itemsOf(review, "suggestion"),
  ]);

  refuseAny(outside(accounted, due), "Remove these ids, which are not among the items due", "data.applied");
  refuseAny(repeated(accounted), "Apply or defer each item once; these appear more often", "data.applied");
  refuseAny(outside(due, accounted), "Apply or defer each of these items", "data.applied");
  refuseAny(
    outside(
      resolved,
      everyItem.map(({ id }) => id),
    ),
    "Remove these conflicts, which name no item",
    "data.conflicts",
  );
  refuseAny(repeated(resolved), "Resolve each conflict once; these appear more often", "data.conflicts");
  refuseAny(
    outside(
      due.filter((id) => disputed.has(id)),
      resolved,
    ),
    "A peer disagreed with these items; give each a resolution in conflicts",
    "data.conflicts",
  );

  const changed = substance(artifact) !== substance(currentArtifact(thread, transcript) ?? "");
  const reverted = changed && substance(artifact) === substance(said<Brief>(transcript, 0).draft ?? "");
  return {
    foldBack: {
      applied: changed ? (applied ?? []) : [],
      changed,
      material: changed && materiallyChanged,
      reverted: reverted || undefined,
    },
  };
}
