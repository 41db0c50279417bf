import { hash } from "node:crypto";
import { z } from "zod";
import { checked } from "../../domain/check.js";
import { kindOf } from "../../domain/cross-model/learned-gate.js";
import { refuse } from "../../domain/errors.js";
import type { LearnedGate } from "../../domain/policy.js";
import type { OnProgress, Storage } from "../../handlers/storage.js";
import { canonicalJson } from "../../integrity/canonical.js";
import { type Passage, passageOf } from "../study/gates.js";
import type { Evidence } from "../study/observation.js";
import { checkedOptions, type StudyOptions, UNTAGGED } from "../study/options.js";
import { isVoted, type Voted } from "../study/protocols.js";
import { drawOf, oneOfEachUnit } from "../study/statistics.js";
import { collectAll } from "../study/study.js";
import { type Explained, explained } from "../study/unknown.js";
import { certify, heldOutNeeded, RISK, type Scored, sequenceOf } from "./certify.js";
import { commonIn, type Example, FEWEST_ITEMS, fitModel, scorerOf } from "./model.js";

export interface CalibrateOptions extends Pick<StudyOptions, "tags" | "by"> {
  /** The most that may be wrong of what goes ahead without a person, such as 0.05. */
  readonly maxError: number;
}

interface Figures {
  /** Whether a gate could be certified. */
  ok: boolean;
  maxError: number;
  /** How sure the promise is. */
  assurance: number;
  /** Closed cross-model threads: all, and those with an outcome. */
  threads: number;
  resolved: number;
  /** Items, each counted once: those that the model was fitted to, and those held out to certify it. */
  fitted: number;
  heldOut: number;
  /** Items of a rare kind of council or value of the tag; and erased threads, where the options that they chose are needed. */
  leftOut: Record<"uncalibrated" | "erased", number>;
  /** On the held-out items. */
  learned?: Passage;
  byDefault: Passage;
  /** About how many more outcomes would certify a gate. Absent if more like these would not. */
  moreOutcomes?: number | undefined;
}

export type Calibrated = Explained<Figures> & { readonly gate?: LearnedGate };

/** The model gains little from more, and whatever it does not use certifies a looser threshold. */
const MOST_FITTED = 5000;

/** Each item's thread, in a random order that is the same on every run: trying other splits would void the promise. */
const shuffled = (cases: readonly Voted[]): Voted[] =>
  oneOfEachUnit(cases)
    .map((found) => ({ found, draw: drawOf(found.unit) }))
    .sort((a, b) => a.draw - b.draw)
    .map(({ found }) => found);

const evidenceIn = ({ detail }: Voted): Evidence => detail.evidence as Evidence;

/** Learns a gate from cases that were collected with their evidence. */
export function learn(cases: readonly Voted[], maxError: number, by: string | undefined): Calibrated {
  const resolved = cases.filter(({ detail }) => detail.right !== undefined);
  // An erased thread no longer says which option it chose. A few are left out; with many, no option is weighed.
  const readable = resolved.filter(({ detail }) => !detail.evidence?.erased);
  const weighsOptions = readable.length >= resolved.length * 0.9;
  const items = shuffled(weighsOptions ? readable : resolved);
  // A thread that no gate could let through teaches nothing, so it makes no council known.
  const eligible = items.filter(({ detail }) => detail.eligible);
  const councils = commonIn(eligible.map(evidenceIn), kindOf);
  const groups = commonIn(eligible, ({ group }) => (group === UNTAGGED ? undefined : group));
  if (by && groups.size === 0 && eligible.length >= FEWEST_ITEMS)
    refuse(
      "INVALID_INPUT",
      `No value of the tag ${by} has ${FEWEST_ITEMS} resolved items. Choose another tag, or leave out --by.`,
    );
  const isKnown = (found: Voted): boolean => councils.has(kindOf(evidenceIn(found))) && groups.has(found.group);
  const known = new Set(items.filter(isKnown));
  const isScorable = (found: Voted): boolean => found.detail.eligible && known.has(found);
  function exampleOf(found: Voted): Example {
    const { models, freeText, seats, option } = evidenceIn(found);
    const right = found.detail.right === true;
    return { models, freeText, seats, option: weighsOptions ? option : undefined, group: found.group, right };
  }

  const cut = Math.min(MOST_FITTED, Math.floor(items.length / 3));
  const [fitting, heldOut] = [items.slice(0, cut).filter(isScorable), items.slice(cut)];
  const model = fitModel(fitting.map(exampleOf), [...councils.values()], [...groups.keys()], by);
  const scoreOf = scorerOf(model);
  const scored = (found: Voted): Scored => ({ score: scoreOf(exampleOf(found)), right: found.detail.right === true });
  const testable = heldOut.filter(isScorable);
  const tested = testable.map(scored);
  const threshold = certify(sequenceOf(fitting.map(scored), tested.length, maxError), tested, maxError);

  const figures = {
    ok: threshold !== undefined,
    maxError,
    assurance: 1 - RISK,
    threads: cases.length,
    resolved: resolved.length,
    fitted: cut,
    heldOut: heldOut.length,
    leftOut: {
      uncalibrated: items.length - known.size,
      erased: weighsOptions ? resolved.length - readable.length : 0,
    },
    byDefault: passageOf(heldOut, ({ detail }) => detail.passesByDefault),
  };
  if (threshold === undefined) {
    const needed = heldOutNeeded(tested, maxError);
    const itemsEach = tested.length > 0 ? items.length / tested.length : 1.5;
    const more = needed && Math.max(needed * itemsEach - items.length, items.length / 4);
    return explained<Figures>({ ...figures, moreOutcomes: more && Number(Math.ceil(more).toPrecision(2)) });
  }
  const learnedAt = resolved.reduce(
    (latest, { detail: { resolvedAt = "" } }) => (resolvedAt > latest ? resolvedAt : latest),
    "",
  );
  const content = { maxError, learnedAt, threshold, ...model };
  const passing = new Set(testable.filter((_, place) => (tested[place] as Scored).score >= threshold));
  const learned = passageOf(heldOut, (found) => passing.has(found));
  const id = `gate-${hash("sha256", canonicalJson(content)).slice(0, 12)}`;
  return { ...explained<Figures>({ ...figures, learned }), gate: { format: 1, id, ...content } };
}

const SHARE = "must be above 0 and below 1, such as 0.05 for 5%";
const optionsSchema = z.strictObject({
  maxError: z.number(SHARE).gt(0, SHARE).lt(1, SHARE),
  tags: z.unknown().optional(),
  by: z.unknown().optional(),
});

/** Reads the log alone, and writes nothing. */
export async function calibrate(
  storage: Storage,
  asked: CalibrateOptions,
  onProgress?: OnProgress,
): Promise<Calibrated> {
  const { maxError } = checked(optionsSchema, asked, "options", "INVALID_USAGE");
  const options = await checkedOptions({ tags: asked.tags, by: asked.by });
  const { cases } = await collectAll(storage, { ...options, withEvidence: true }, onProgress);
  return learn(cases.filter(isVoted), maxError, options.by);
}
