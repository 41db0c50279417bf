import { type JsonSchema, listKeyedBy, objectOf, oneOf, orNull, TEXT } from "../asked.js";
import { inReadersOrder, labelsOf } from "../labels.js";
import { namedFields } from "../prompts/named-fields.js";
import { membersWithholder, type Withhold } from "../prompts/withhold.js";
import type { OpenThread } from "../protocol.js";
import type { Assignment } from "../task.js";
import { said, type Transcript, underPrompts1 } from "../thread.js";
import { critiqueFields, proposalFields, rationales1, synthesisFields } from "./reply-fields.js";
import type { Brief, Critique, CrossModel, Proposal } from "./schemas.js";
import {
  answerOf,
  type Council,
  decisionOf,
  dissentOf,
  isCountable,
  mayDebateOn,
  rationaleOf,
  rationaleTurn,
  standingProposal,
  standings,
  type Turn,
  tally,
} from "./standing.js";

type Open = OpenThread<CrossModel>;

const verbatim: Withhold = (text) => text;

const answerField = (field: JsonSchema, options: Brief["options"]): JsonSchema =>
  orNull(options ? oneOf(field, options) : field);

function relayed({ thread, transcript }: Open): (author: string) => Withhold {
  const { question, context, options } = said<Brief>(transcript, 0);
  return membersWithholder(thread, transcript, [question, context, ...(options ?? [])]);
}

/** The turns that `present` takes words from. */
function sourcesOf({ thread, transcript }: Open, turn: Turn): (Turn | undefined)[] {
  const proposal = standingProposal(thread, turn);
  const { assumptions, risks } = said<Proposal>(transcript, proposal?.seq);
  return [turn, rationaleTurn(thread, transcript, turn), assumptions?.length || risks?.length ? proposal : undefined];
}

function present({ thread, transcript }: Open, turn: Turn, withhold: Withhold): Record<string, unknown> {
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
    critiques: namedFields(critiqueFields.critiques, critiques, withhold),
    residualDissent: shown(dissentOf(transcript, turn)) ?? undefined,
  };
}

function proposal(thread: Council, { options }: Partial<Brief>): Assignment {
  const prompts1 = underPrompts1(thread);
  const fields = prompts1 ? { ...proposalFields, rationale: rationales1.proposal } : proposalFields;
  return {
    material: {},
    instructions: [
      `Answer the question${prompts1 ? " in the brief," : ""} on your own. Other members are answering it separately, and each will then read the others' answers without names. Do not say which model you are.`,
      `Give ${prompts1 ? "the reasoning that decides it" : "a short explanation of your answer"}, the assumptions that it rests on, and the risks if you are wrong.`,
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

function critique(open: Open, member: string, table: readonly Relayed[], { options }: Partial<Brief>): Assignment {
  const own = table.find(({ turn }) => turn.actor === member) as Relayed;
  const others = table.filter((seat) => seat !== own);
  const peers = inReadersOrder(open.thread, member, others).map(({ label, shown }) => ({ label, ...shown }));
  const fields = underPrompts1(open.thread) ? { ...critiqueFields, rationale: rationales1.critique } : critiqueFields;
  return {
    material: { own: { label: own.label, ...present(open, own.turn, verbatim) }, peers },
    drewOn: table.flatMap(({ turn }) => sourcesOf(open, turn)),
    instructions: [
      'In the material, "own" is your last turn and "peers" are the other members, without names and in no meaningful order.',
      open.step.round > 2 &&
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

function synthesis(open: Open): Assignment {
  const { thread, transcript, step } = open;
  const labels = labelsOf(thread);
  const withhold = relayed(open);
  const labelOf = ({ actor }: Turn): string => labels.get(actor) as string;
  const turns = standings(thread).sort((a, b) => labelOf(a).localeCompare(labelOf(b), "en"));
  const members = turns.map((turn) => {
    const first = thread.proposals.find(({ actor }) => actor === turn.actor);
    const firstTurn = first && first !== turn ? present(open, first, withhold(turn.actor)) : undefined;
    return { label: labelOf(turn), ...present(open, turn, withhold(turn.actor)), firstTurn };
  });

  const drewOn = [...turns.flatMap((turn) => sourcesOf(open, turn)), ...thread.proposals];
  const { summary, raisedBy, confidence, final } = synthesisFields;
  const [majorityRationale, convergence, decision, strongestPoint] = [TEXT, TEXT, TEXT, TEXT];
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
      drewOn,
      instructions: [
        role,
        "Judge agreement by substance, not wording: unanimous if all hold one position, majority if more than half do, split if there are exactly two positions and no majority, and otherwise no-consensus. A member whose answer is null abstains and agrees with no one.",
        "With a majority, state its decision and its best reasons. Without one, the decision is null.",
        !underPrompts1(thread) &&
          "Each member will be asked whether it stands behind the decision as you word it, so add nothing that they did not say.",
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
        decision: holder && held ? (thread.brief.options > 0 ? held : withhold(holder.actor)(held)) : null,
        dissenters: outside.map(labelOf),
      },
    },
    drewOn,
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

export function shownBrief(transcript: Transcript): Record<string, unknown> {
  const { question, context, options } = said<Brief>(transcript, 0);
  return { question, context: context ?? undefined, options: options ?? undefined };
}

export function assign(open: Open): (actor: string) => Assignment {
  const { thread, transcript, step } = open;
  const brief = said<Brief>(transcript, 0);
  if (step.type === "propose") return () => proposal(thread, brief);
  if (step.type === "synthesize") return () => synthesis(open);
  const labels = labelsOf(thread);
  const withhold = relayed(open);
  const table = standings(thread, step.round - 1).map((turn) => ({
    turn,
    label: labels.get(turn.actor) as string,
    shown: present(open, turn, withhold(turn.actor)),
  }));
  return (member) => critique(open, member, table, brief);
}

export function toSign(open: Open, member: string): Pick<Assignment, "material" | "drewOn"> {
  const { thread, transcript } = open;
  const chairs = thread.syntheses.at(-1) as Council["syntheses"][number];
  const own = standings(thread).find(({ actor }) => actor === member) as Turn;
  return {
    material: { text: decisionOf(thread, transcript, chairs), own: present(open, own, verbatim) },
    drewOn: [chairs, ...sourcesOf(open, own)],
  };
}
