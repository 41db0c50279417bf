import { checked } from "../check.js";
import { listed, quoted, refuse } from "../errors.js";
import type { Step } from "../facts.js";
import { labelsOf } from "../labels.js";
import { caseless } from "../normalized.js";
import type { OpenThread, Protocol, Sequel } from "../protocol.js";
import { chairStep, seatedIds, underRules1 } from "../thread.js";
import type { Data } from "../vocabulary.js";
import { knownPosition, positionOf } from "./answers.js";
import { affordsAnotherRound } from "./budget.js";
import { convene, settingsOf } from "./convene.js";
import { assess, backing } from "./gate.js";
import { gradesOf } from "./outcome.js";
import type { Critique, CrossModel } from "./schemas.js";
import * as schemas from "./schemas.js";
import {
  type Council,
  fewestToDebate,
  isDecisive,
  mayDebateOn,
  roundsRemain,
  standings,
  tally,
  turnsOf,
} from "./standing.js";
import { synthesize } from "./synthesis.js";
import { assign, shownBrief, toSign } from "./tasks.js";

const NO_DISSENT = /^(?:(?:none|n\/a)\.?)?$/i;

function propose({ thread, transcript }: OpenThread<CrossModel>, _member: string, data: Data): CrossModel["proposal"] {
  const { answer, confidence } = checked(schemas.proposalSchema, data);
  return { position: positionOf(thread, transcript, answer, "data.answer"), confidence: confidence ?? null };
}

function checkTargets(thread: Council, member: string, critiques: Critique["critiques"]): void {
  let peers: string[] | undefined;
  critiques?.forEach((remark, place) => {
    if (typeof remark === "string" || remark.target == null) return;
    peers ??= [...labelsOf(thread)]
      .filter(([id]) => id !== member && thread.proposals.some(({ actor }) => actor === id))
      .map(([, label]) => label);
    if (peers.includes(remark.target) || peers.map(caseless).includes(caseless(remark.target))) return;
    refuse(
      "INVALID_COMMAND",
      `${quoted(remark.target)} is no peer's label. Choose from ${listed(peers)}.`,
      `data.critiques[${place}].target`,
    );
  });
}

function critique({ thread, transcript }: OpenThread<CrossModel>, member: string, data: Data): CrossModel["critique"] {
  const { revisedAnswer, changedMind, confidence, critiques, residualDissent } = checked(schemas.critiqueSchema, data);
  checkTargets(thread, member, critiques);
  const position = positionOf(thread, transcript, revisedAnswer, "data.revisedAnswer");
  const before = turnsOf(thread, member).at(-1)?.facts;
  // Free text can be reworded without being given up, so there the member's own word counts.
  const reworded = thread.brief.options === 0 && position !== null && before?.position !== null;
  const changed = reworded && changedMind != null ? changedMind : position !== before?.position;
  // A confidence that is left out stays as it was. One given as null could not be read, and may have been lower.
  const carries = underRules1(thread) ? !changed : confidence !== null && position === before?.position;
  return {
    position,
    confidence: confidence ?? (carries ? (before?.confidence ?? null) : null),
    changed,
    dissents: !NO_DISSENT.test(residualDissent?.trim() ?? ""),
  };
}

function openCritique(thread: Council, { round }: Step): Sequel {
  if (!affordsAnotherRound(thread)) return { skips: [{ scope: "round", reason: "budget" }], opens: chairStep(round) };
  return { opens: { type: "critique", round: round + 1, actors: seatedIds(thread) } };
}

function afterMembers(thread: Council, step: Step): Sequel {
  const opens = chairStep(step.round);
  if (step.type !== "propose" || !roundsRemain(thread, step) || thread.proposals.length < fewestToDebate(thread))
    return { opens };
  if (thread.brief.policy.earlyStop && tally(standings(thread)).convergence === "unanimous") {
    return { skips: [{ scope: "round", reason: "early-stop" }], opens };
  }
  return seatedIds(thread).length > 0 ? openCritique(thread, step) : { opens };
}

function afterChair(thread: Council, step: Step): Sequel {
  const facts = thread.syntheses.at(-1)?.facts as CrossModel["synthesis"];
  const interim = (!isDecisive(facts.convergence) || !facts.final) && mayDebateOn(thread, step);
  return interim ? openCritique(thread, step) : { ends: true };
}

export const crossModel: Protocol<CrossModel> = {
  schemas,
  rosterField: "modelBindings",
  convene,
  propose,
  critique,
  synthesize,
  afterMembers,
  afterChair,
  gate: { backing, assess, toSign },
  shownBrief,
  assign,
  settingsOf,
  positionOf: knownPosition,
  gradesOf,
};
