import { type Block, fact, items, percent, quote, section, table } from "../blocks.js";
import type { CommonRecord } from "../common-schema.js";
import type { CrossModelFields } from "./schema.js";

type Shown = CommonRecord & CrossModelFields;
type Held = Shown["history"][number];

export const answerWords = ({ position, answer }: Held): string =>
  position === null ? "abstains" : (answer ?? `position ${position + 1}`);

export function agreementWords({
  convergence,
  convergenceSource,
  positions,
  members,
  minorityReport,
}: Shown): string | null {
  if (convergence === null || members.length === 1) return null;
  const answered = positions.length;
  if (answered < 2) return `${answered} of ${members.length} answered: no quorum.`;
  const agreeing = answered - (minorityReport?.raisedBy.length ?? 0);
  if (convergenceSource === "signed") return `${agreeing} of ${members.length} members signed it off.`;
  const present = positions.filter(
    ({ member, carried }) => !carried && members.some(({ id, state }) => id === member && state === "seated"),
  );
  if (convergence === "unanimous" && present.length < members.length) {
    return `Only ${present.length} of ${members.length} members took part to the end. Those who answered agree${convergenceSource === "declared" ? ", as the chair judged it" : ""}.`;
  }
  const words = {
    unanimous: `Unanimous, ${answered} of ${answered}`,
    majority: `A majority, ${agreeing} of ${answered}`,
    split: "Split between two positions, with no majority",
    "no-consensus": "No position has a majority",
    unknown: "Never assessed",
  }[convergence];
  const absent = answered < members.length ? ` Only ${answered} of ${members.length} members answered.` : "";
  return `${words}${convergenceSource === "declared" && convergence !== "unknown" ? ", as the chair judged it" : ""}.${absent}`;
}

function whoHeldWhat({ members, history, status }: Shown): Block[] {
  const rounds = [...new Set(history.map(({ round }) => round))];
  if (rounds.length === 0) return [];
  const rows = members.map(({ id, state }) => {
    const own = history.filter(({ member }) => member === id);
    const cells = rounds.map((round) => {
      const turn = own.findLast((held) => held.round <= round);
      if (turn?.round === round)
        return `${answerWords(turn)}${turn.confidence === null ? "" : ` (${percent(turn.confidence)})`}`;
      if (status === "open" && state === "seated") return "(no turn yet)";
      return turn ? `(carried) ${answerWords(turn)}` : "(no answer)";
    });
    return [id, ...cells];
  });
  return table(["member", ...rounds.map((round) => `round ${round}`)], rows);
}

function dissent({ minorityReport, positions, convergence }: Shown): Block[] {
  const outside = minorityReport?.verbatim ?? [];
  const words = outside.flatMap(({ member, rationale, residualDissent }) => {
    const held = positions.find((position) => position.member === member) as Held;
    return [
      ...(held.position === null ? fact(member, "abstains") : quote(`${member} holds`, answerWords(held))),
      ...quote("because", rationale),
      ...quote("and still disputes", residualDissent),
    ];
  });
  const doubts = positions.filter(({ member }) => !minorityReport?.raisedBy.includes(member));
  return section(
    convergence === "majority" || outside.length === 0
      ? "Dissent, in its authors' words"
      : "Each position, in its author's words",
    words,
    doubts.flatMap(({ member, residualDissent }) => quote(`${member} still disputes`, residualDissent)),
  );
}

/** A learned gate's estimate and promise, in sentences. */
export function learnedGateWords({ learnedGate: gate }: Pick<Shown, "learnedGate">): string | undefined {
  if (!gate) return undefined;
  if (!gate.calibrated) return `None: gate ${gate.id} was not learned on councils like this one.`;
  const estimate = gate.estimate === null ? "" : `${percent(Math.min(gate.estimate, 0.999))} likely to be right. `;
  return `${estimate}Gate ${gate.id} promises that at most ${percent(gate.maxError)} of what it lets through is wrong, on questions like those it was learned on.`;
}

export const blocks = (record: Shown): Block[] => [
  ...fact("Agreement", agreementWords(record)),
  ...fact("Estimate", learnedGateWords(record)),
  ...section(
    "Who held what",
    whoHeldWhat(record),
    items(Object.entries(record.labels).map(([label, id]) => `${id} appears below as ${label}.`)),
  ),
  ...dissent(record),
  ...section(
    record.decision === null ? "The chair's account" : "The case for the decision",
    quote("", record.majorityRationale),
  ),
  ...section(
    "Given up after round 1",
    record.abandoned.flatMap(({ member, answer, rationale }) => [
      ...quote(`${member} had held`, answer),
      ...quote("because", rationale),
    ]),
  ),
];
