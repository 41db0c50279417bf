import { askedFields, type JsonSchema, listKeyedBy, objectOf, oneOf, orNull } from "../asked.js";
import { namedFields } from "../named-fields.js";
import type { Sitting } from "../protocol.js";
import type { Assignment } from "../task.js";
import { said } from "../thread.js";
import { type Withhold, withholder } from "../withhold.js";
import { inReadersOrder, labelsOf } from "./labels.js";
import {
  type Brief,
  type Critique,
  type CrossModel,
  critiqueSchema,
  minoritySchema,
  type Proposal,
  proposalSchema,
  synthesisSchema,
} from "./schemas.js";
import {
  answerOf,
  dissentOf,
  isCountable,
  mayDebateOn,
  rationaleOf,
  standingProposal,
  standings,
  type Turn,
  tally,
} from "./standing.js";

type Session = Sitting<CrossModel>;
type Part = Omit<Assignment, "brief">;

const verbatim: Withhold = (text) => text;

const answerField = (field: JsonSchema, options: Brief["options"]): JsonSchema =>
  orNull(options ? oneOf(field, options) : field);

function relayed({ thread, transcript }: Session): Withhold {
  const { question, context, options } = said<Brief>(transcript, 0);
  return withholder(thread.brief.roster, [question, context, ...(options ?? [])], "[withheld]");
}

function present({ thread, transcript }: Session, turn: Turn, withhold: Withhold): Record<string, unknown> {
  const shown = (text: string | null): string | null => text && withhold(text);
  const answer = answerOf(thread, transcript, turn);
  const { assumptions, risks } = said<Proposal>(transcript, standingProposal(thread, turn)?.seq);
  const { critiques } = turn.facts.round > 1 ? said<Critique>(transcript, turn.seq) : {};
  return {
    answer: thread.brief.options > 0 ? answer : shown(answer),
    rationale: shown(rationaleOf(thread, transcript, turn)),
    confidence: turn.facts.confidence,
    assumptions: assumptions?.map(withhold),
    risks: risks?.map(withhold),
    critiques: namedFields(critiqueSchema.shape.critiques, critiques, withhold),
    residualDissent: shown(dissentOf(transcript, turn)) ?? undefined,
  };
}

function proposal({ options }: Partial<Brief>): Part {
  const fields = askedFields(proposalSchema);
  return {
    material: {},
    instructions: [
      "Answer the question in the brief, on your own. Other members are answering it separately, and each will then read the others' answers without names. Do not say which model you are.",
      "Give the reasoning that decides it, the assumptions that it rests on, and the risks if you are wrong.",
      options
        ? "Your answer must be exactly one of the options."
        : "State your answer in one or two sentences that can be acted on.",
      "If you cannot judge, answer null: that abstains, and is better than a guess.",
      "Your confidence is the probability that your answer is right. Low confidence sends the question to a person, so do not inflate it.",
    ],
    schema: objectOf({ ...fields, answer: answerField(fields.answer, options) }),
  };
}

/** A member's standing turn as its peers see it. */
interface Relayed {
  readonly turn: Turn;
  readonly label: string;
  readonly shown: Record<string, unknown>;
}

function critique(session: Session, member: string, table: readonly Relayed[], { options }: Partial<Brief>): Part {
  const own = table.find(({ turn }) => turn.actor === member) as Relayed;
  const others = table.filter((seat) => seat !== own);
  const peers = inReadersOrder(session.thread, member, others).map(({ label, shown }) => ({ label, ...shown }));
  const fields = askedFields(critiqueSchema);
  return {
    material: { own: { label: own.label, ...present(session, own.turn, verbatim) }, peers },
    instructions: [
      'In the material, "own" is your last turn and "peers" are the other members, without names and in no meaningful order.',
      session.step.round > 2 &&
        "The matter is not settled yet. Answer the objections in your peers' critiques that are aimed at your label.",
      "Write one critique for each peer: what it gets right, your strongest objection to it, and what would change your mind.",
      `Then give the answer that you now hold${options ? ", exactly as one of the options" : ""}, even if it is unchanged, and set changedMind if it differs in substance from your last.`,
      "Change it for a better argument or new evidence, never because you are outnumbered. A lone member is sometimes the one who is right, and your dissent is recorded in your own words.",
      "In residualDissent, say what you still dispute, or null if nothing. Do not say which model you are.",
    ],
    schema: objectOf({
      ...fields,
      critiques: listKeyedBy(
        fields.critiques,
        "target",
        peers.map(({ label }) => label),
      ),
      revisedAnswer: answerField(fields.revisedAnswer, options),
      residualDissent: orNull(fields.residualDissent),
    }),
  };
}

function synthesis(session: Session): Part {
  const { thread, transcript, step } = session;
  const labels = labelsOf(thread);
  const withhold = relayed(session);
  const labelOf = ({ actor }: Turn): string => labels.get(actor) as string;
  const turns = standings(thread).sort((a, b) => labelOf(a).localeCompare(labelOf(b), "en"));
  const members = turns.map((turn) => {
    const first = thread.proposals.find(({ actor }) => actor === turn.actor);
    const firstTurn = first && first !== turn ? present(session, first, withhold) : undefined;
    return { label: labelOf(turn), ...present(session, turn, withhold), firstTurn };
  });

  const { majorityRationale, convergence, decision, confidence, final } = askedFields(synthesisSchema);
  const { summary, raisedBy, strongestPoint } = askedFields(minoritySchema);
  const mayContinue = mayDebateOn(thread, step);
  const closing = { confidence: orNull(confidence), ...(mayContinue && { final }) };
  const role =
    "You chair this council. The material holds each member's standing position, by label. Report what the council found; you have no vote and never break a tie.";
  const advice = [
    "Your confidence is the probability that the decision is right. Give null to use the members' own.",
    mayContinue && "Set final to false only if one more round of critique could settle something that matters.",
  ];

  if (!isCountable(thread, turns)) {
    const dissent = objectOf({
      summary,
      raisedBy: { ...raisedBy, items: oneOf(undefined, turns.map(labelOf)) },
      strongestPoint,
    });
    return {
      material: { members },
      instructions: [
        role,
        "Judge agreement by substance, not wording: unanimous if all hold one position, majority if more than half do, split if there are exactly two positions and no majority, and otherwise no-consensus. A member whose answer is null abstains and agrees with no one.",
        "With a majority, state its decision and its best reasons. Without one, the decision is null.",
        "Unless it is unanimous, write a minorityReport that names every member outside the majority and puts their case at its strongest. If it is unanimous, the minorityReport is null.",
        ...advice,
      ],
      schema: objectOf({
        majorityRationale,
        convergence: oneOf(convergence, ["unanimous", "majority", "split", "no-consensus"]),
        decision: orNull(decision),
        minorityReport: orNull(dissent),
        ...closing,
      }),
      extras: { counted: false },
    };
  }

  const result = tally(turns);
  const holder = turns.find(({ facts }) => result.position !== null && facts.position === result.position);
  const held = holder && answerOf(thread, transcript, holder);
  const outside = turns.filter(({ facts }) => !holder || facts.position !== result.position);
  return {
    material: {
      members,
      count: {
        convergence: result.convergence,
        decision: held ? (thread.brief.options > 0 ? held : withhold(held)) : null,
        dissenters: outside.map(labelOf),
      },
    },
    instructions: [
      role,
      'The engine has counted the answers, and "count" is the result. You cannot change it.',
      holder
        ? "In majorityRationale, give the best reasons for the decision."
        : "There is no majority. In majorityRationale, say what the disagreement turns on.",
      outside.length > 0 && "In minorityReport, put the dissenters' case at its strongest, as they would put it.",
      ...(holder ? advice : []),
    ],
    schema: objectOf({
      majorityRationale,
      ...(outside.length > 0 && { minorityReport: objectOf({ summary, strongestPoint }) }),
      ...(holder && closing),
    }),
    extras: { counted: true },
  };
}

export function assign(session: Session): (actor: string) => Assignment {
  const { thread, transcript, step } = session;
  const data = said<Brief>(transcript, 0);
  const brief = { question: data.question, context: data.context ?? undefined, options: data.options ?? undefined };
  if (step.type === "propose") {
    const sameForAll = { brief, ...proposal(data) };
    return () => sameForAll;
  }
  if (step.type === "synthesize") return () => ({ brief, ...synthesis(session) });
  const labels = labelsOf(thread);
  const withhold = relayed(session);
  const table = standings(thread, step.round - 1).map((turn) => ({
    turn,
    label: labels.get(turn.actor) as string,
    shown: present(session, turn, withhold),
  }));
  return (member) => ({ brief, ...critique(session, member, table, data) });
}
