import { verdictOf } from "../../domain/cross-model/learned-gate.js";
import type { Brief, Synthesis } from "../../domain/cross-model/schemas.js";
import {
  answerOf,
  type Council,
  decisionOf,
  dissentOf,
  hasMajority,
  rationaleOf,
  standings,
  type Turn,
  turnsOf,
} from "../../domain/cross-model/standing.js";
import { kinOf } from "../../domain/families.js";
import { labelsOf } from "../../domain/labels.js";
import { spaceless } from "../../domain/normalized.js";
import type { SignOff } from "../../domain/sign-off.js";
import { inRosterOrder, isSeated, said, type Transcript } from "../../domain/thread.js";
import { hasRepeats, holding, sharesModel } from "../members.js";
import type { Particulars } from "../projection.js";
import type { CrossModelFields } from "./schema.js";

type Chairs = Council["syntheses"][number];

const written = (text: string | null | undefined): string | null => (text?.trim() ? text : null);

function minorityReport(
  thread: Council,
  transcript: Transcript,
  outside: readonly Turn[],
  chairsTurn: Chairs,
): CrossModelFields["minorityReport"] {
  const objectionOf = ({ actor }: Turn): string | null =>
    written(said<SignOff>(transcript, thread.signOffs.find((word) => word.actor === actor)?.seq).reason);
  const verbatim = outside.map((turn) => ({
    member: turn.actor,
    answer: answerOf(thread, transcript, turn),
    rationale: rationaleOf(thread, transcript, turn),
    residualDissent: objectionOf(turn) ?? dissentOf(transcript, turn),
  }));
  const chairs = said<Synthesis>(transcript, chairsTurn.seq).minorityReport;
  const counted =
    transcript[0]?.data &&
    verbatim
      .map(({ member, answer }) => (answer === null ? `${member} abstains` : `${member} holds: ${answer}`))
      .join("; ");
  const points = [...verbatim.map((words) => words.residualDissent), ...verbatim.map((words) => words.rationale)];
  return {
    summary: written(chairs?.summary) ?? counted ?? null,
    raisedBy: outside.map(({ actor }) => actor),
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
  const { closing } = thread;
  const chairs = closing && thread.syntheses.at(-1);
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
  const decision = chairs ? decisionOf(thread, transcript, chairs) : null;
  const counted = chairs?.facts.source === "computed" && majority[0] && answerOf(thread, transcript, majority[0]);
  const heard = thread.brief.roster.filter(
    ({ id }) => isSeated(thread, id) || standing.some(({ actor }) => actor === id),
  );

  const own = {
    question,
    decision,
    confidence: closing?.facts.confidence ?? null,
    learnedGate: verdictOf(thread),
    notes: holding({
      baseline: thread.brief.baseline,
      "same-family": hasRepeats(heard.map(kinOf)),
      "same-model": sharesModel(thread),
      "converted-unanimity": convergence === "unanimous" && abandoned.length > 0,
      "chair-reworded": counted && decision && spaceless(counted) !== spaceless(decision),
    }),
    options: options ?? null,
    convergence,
    convergenceSource: closing?.facts.source ?? null,
    majorityRationale:
      written(said<Synthesis>(transcript, chairs?.seq).majorityRationale) ??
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
      chairs && outside.length > 0 && convergence !== "unanimous" && convergence !== "unknown"
        ? minorityReport(thread, transcript, outside, chairs)
        : null,
    abandoned,
  };
  return Object.assign(own, { labels: labelsIn(thread, own) });
}
