import { listed, quoted, refuse } from "../../domain/errors.js";
import { soughtName, soughtTag, tagKeyFor } from "../../projections/names.js";
import { type StudyOptions, UNTAGGED, type WhatIfPolicy } from "./question.js";

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const isName = (value: unknown): boolean => typeof value === "string" && value.trim() !== "";

const groupFor = (name: string): string => (name === UNTAGGED ? name : soughtName(name));

/** Loads the schemas only for a what-if, as they would slow every other study's start. */
async function checkedPolicy(policy: unknown): Promise<WhatIfPolicy> {
  const [{ checked }, { briefSchema }, { policySchema }] = await Promise.all([
    import("../../domain/check.js"),
    import("../../domain/cross-model/schemas.js"),
    import("../../domain/policy.js"),
  ]);
  const schema = policySchema.omit({ decisionClasses: true }).extend({ maxRounds: briefSchema.shape.maxRounds });
  const given = Object.entries(checked(schema, policy, "policy", "INVALID_USAGE"));
  return Object.fromEntries(given.filter(([, value]) => value != null));
}

export async function checkedOptions(options: StudyOptions): Promise<StudyOptions> {
  const misuse = (message: string): never => refuse("INVALID_USAGE", message);
  if (!isRecord(options as unknown)) misuse("The options of a study are an object, such as {by: 'condition'}.");
  const { by, tags, forks, compare, policy, ...others } = options;
  const strays = Object.keys(others).map(quoted);
  if (strays.length > 0) misuse(`Unknown option ${listed(strays)}. A study takes by, tags, forks, compare and policy.`);
  if (by !== undefined && !isName(by)) misuse("Group by the key of one tag, such as condition.");
  if (tags !== undefined && !(isRecord(tags) && Object.entries(tags).flat().every(isName))) {
    misuse("A tag's key and value are each a name, as in arm=council.");
  }
  if (forks !== undefined && typeof forks !== "boolean") misuse("forks is true or false.");
  if (compare !== undefined) {
    const two = Array.isArray(compare) && compare.length === 2 && compare.every(isName);
    if (!two || groupFor(compare[0]) === groupFor(compare[1]))
      misuse("Compare two different groups, such as --compare council,solo.");
    if (by === undefined) misuse("A comparison needs groups. Name the tag that tells them apart with --by.");
  }
  const sought = tags && Object.fromEntries(Object.entries(tags).map(soughtTag));
  if (Object.keys(sought ?? {}).length < Object.keys(tags ?? {}).length)
    misuse("Two of these tags have one key. Give one.");
  return {
    by: by && tagKeyFor(by),
    tags: sought,
    forks,
    compare: compare && [groupFor(compare[0]), groupFor(compare[1])],
    policy: policy === undefined ? undefined : await checkedPolicy(policy),
  };
}
