import { freeTextKey } from "../../domain/cross-model/answers.js";
import { labelsOf } from "../../domain/cross-model/labels.js";
import type { Brief, Synthesis } from "../../domain/cross-model/schemas.js";
import {
  answerOf,
  type Council,
  dissentOf,
  hasMajority,
  rationaleOf,
  standings,
  type Turn,
  turnsOf,
} from "../../domain/cross-model/standing.js";
import { kinOf } from "../../domain/families.js";
import { inRosterOrder, isSeated, said, type Transcript } from "../../domain/thread.js";
import { hasRepeats, holding, sharesModel } from "../members.js";
import type { Particulars } from "../projection.js";
import type { CrossModelFields } from "./schema.js";

type Chairs = Council["syntheses"][number];

const written = (text: string | null | undefined): string | null => (text?.trim() ? text : null);

/** What one of the chair's turns decided. The chair never breaks a tie, and cannot respell an option. */
export function decisionOf(thread: Council, transcript: Transcript, { seq, facts }: Chairs): string | null {
  if (!hasMajority(facts.convergence) && facts.convergence !== "unknown") return null;
  const holder =
    facts.position === null
      ? undefined
      : standings(thread, facts.round).find((turn) => turn.facts.position === facts.position);
  const counted = holder ? answerOf(thread, transcript, holder) : null;
  return thread.brief.options > 0 ? counted : (written(said<Synthesis>(transcript, seq).decision) ?? counted);
}

function minorityReport(
  thread: Council,
  transcript: Transcript,
  outside: readonly Turn[],
  closing: Chairs,
): CrossModelFields["minorityReport"] {
  const verbatim = outside.map((turn) => ({
    member: turn.actor,
    answer: answerOf(thread, transcript, turn),
    rationale: rationaleOf(thread, transcript, turn),
    residualDissent: dissentOf(transcript, turn),
  }));
  const chairs = said<Synthesis>(transcript, closing.seq).minorityReport;
  const counted =
    transcript[0]?.data &&
    verbatim
      .map(({ member, answer }) => (answer === null ? `${member} abstains` : `${member} holds: ${answer}`))
      .join("; ");
  const points = [...verbatim.map((words) => words.residualDissent), ...verbatim.map((words) => words.rationale)];
  return {
    summary: written(chairs?.summary) ?? counted ?? null,
    raisedBy: closing.facts.dissenters,
    strongestPoint: written(chairs?.strongestPoint) ?? points.find(Boolean) ?? null,
    verbatim,
  };
}

function gaveUp(thread: Council, first: Turn): boolean {
  const turns = turnsOf(thread, first.actor);
  return (
    first.facts.position !== null &&
    turns.at(-1)?.facts.position !== first.facts.position &&
    turns.some(({ facts }) => facts.changed)
  );
}

/** Only those that are used, since labels follow the seed and equal councils should have equal records. */
function labelsIn(
  thread: Council,
  { majorityRationale, minorityReport, positions }: Omit<CrossModelFields, "labels">,
): CrossModelFields["labels"] {
  const texts = [
    majorityRationale,
    minorityReport?.summary,
    minorityReport?.strongestPoint,
    ...positions.map(({ residualDissent }) => residualDissent),
    ...(minorityReport?.verbatim ?? []).map(({ rationale }) => rationale),
  ];
  const used = texts.flatMap((text) => text?.match(/\bMember [A-P]\b/g) ?? []);
  return used.length === 0
    ? {}
    : Object.fromEntries([...labelsOf(thread)].flatMap(([id, label]) => (used.includes(label) ? [[label, id]] : [])));
}

export function fields(thread: Council, transcript: Transcript): Particulars & CrossModelFields {
  const { question = null, options } = said<Brief>(transcript, 0);
  const closing = thread.syntheses.find(({ facts }) => facts.gate);
  const convergence = closing?.facts.convergence ?? null;
  const turns = inRosterOrder<Turn>(thread, [...thread.proposals, ...thread.critiques]);
  const standing = standings(thread);
  const outside = standing.filter(({ actor }) => closing?.facts.dissenters.includes(actor));
  const majority = convergence && hasMajority(convergence) ? standing.filter((turn) => !outside.includes(turn)) : [];
  const surest = majority.sort((a, b) => (b.facts.confidence ?? 0) - (a.facts.confidence ?? 0));
  const lastRound = turns.at(-1)?.facts.round ?? 0;
  const held = (turn: Turn): CrossModelFields["history"][number] => {
    const { round, position, confidence } = turn.facts;
    return { member: turn.actor, round, position, answer: answerOf(thread, transcript, turn), confidence };
  };
  const abandoned = turns
    .filter((turn) => turn.facts.round === 1 && gaveUp(thread, turn))
    .map((turn) => ({
      member: turn.actor,
      answer: answerOf(thread, transcript, turn),
      rationale: rationaleOf(thread, transcript, turn),
    }));
  const decision = closing ? decisionOf(thread, transcript, closing) : null;
  const counted = closing?.facts.source === "computed" && majority[0] && answerOf(thread, transcript, majority[0]);
  const heard = thread.brief.roster.filter(
    ({ id }) => isSeated(thread, id) || standing.some(({ actor }) => actor === id),
  );

  const own = {
    question,
    decision,
    confidence: closing?.facts.confidence ?? null,
    notes: holding({
      "same-family": hasRepeats(heard.map(kinOf)),
      "same-model": sharesModel(thread),
      "converted-unanimity": convergence === "unanimous" && abandoned.length > 0,
      "chair-reworded": counted && decision && freeTextKey(counted) !== freeTextKey(decision),
    }),
    options: options ?? null,
    convergence,
    convergenceSource: closing?.facts.source ?? null,
    majorityRationale:
      written(said<Synthesis>(transcript, closing?.seq).majorityRationale) ??
      surest.map((turn) => rationaleOf(thread, transcript, turn)).find(Boolean) ??
      null,
    positions: standing.map((turn) =>
      Object.assign(held(turn), {
        residualDissent: dissentOf(transcript, turn),
        carried: turn.facts.round < lastRound,
      }),
    ),
    history: turns.map(held),
    minorityReport:
      closing && convergence !== "unanimous" && convergence !== "unknown"
        ? minorityReport(thread, transcript, outside, closing)
        : null,
    abandoned,
  };
  return Object.assign(own, { labels: labelsIn(thread, own) });
}
