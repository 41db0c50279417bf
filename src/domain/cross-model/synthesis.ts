import { checked } from "../check.js";
import { listed, quoted, refuse } from "../errors.js";
import type { Gate } from "../facts.js";
import { gateFrom, type Sitting } from "../protocol.js";
import { seatWasLost } from "../thread.js";
import { type Data, ENGINE } from "../vocabulary.js";
import { optionIndex, optionKey } from "./answers.js";
import { labelsOf } from "./labels.js";
import { type CrossModel, type Synthesis, synthesisSchema } from "./schemas.js";
import { answerOf, type Council, hasMajority, isCountable, standings, type Turn, tally } from "./standing.js";

// These messages go back to the chair, who must not learn who is who. So they name members by label.

type Facts = CrossModel["synthesis"];
type Finding = Pick<Facts, "convergence" | "source" | "position"> & { readonly outside: readonly Turn[] };

const RAISED_BY = "data.minorityReport.raisedBy";

function labelled(thread: Council, turns: readonly Turn[]): string {
  const labels = labelsOf(thread);
  return listed(turns.map(({ actor }) => labels.get(actor) ?? "").sort()) || "no one";
}

/** The standing turns of those whom the chair names as dissenting. */
function namedDissenters(thread: Council, turns: readonly Turn[], { minorityReport }: Synthesis): Turn[] {
  if (!minorityReport?.raisedBy?.length) return [];
  const labels = [...labelsOf(thread)];
  const ids = minorityReport.raisedBy.map((name) => {
    const [id] =
      labels.find(([member, label]) => member === name || optionKey(label) === optionKey(name)) ??
      refuse(
        "UNKNOWN_MEMBER",
        `${quoted(name)} is no member's id or label. Choose from ${labelled(thread, turns)}.`,
        RAISED_BY,
      );
    if (turns.some(({ actor }) => actor === id)) return id;
    return refuse(
      "CONVERGENCE_MISMATCH",
      `${quoted(name)} gave no answer, so it cannot dissent. Leave it out.`,
      RAISED_BY,
    );
  });
  return turns.filter(({ actor }) => ids.includes(actor));
}

function count({ thread, transcript }: Sitting<CrossModel>, turns: readonly Turn[], synthesis: Synthesis): Finding {
  const { convergence, position } = tally(turns);
  const named = namedDissenters(thread, turns, synthesis);
  if (synthesis.convergence != null && synthesis.convergence !== convergence) {
    refuse(
      "CONVERGENCE_MISMATCH",
      `The count gives ${convergence}, not ${synthesis.convergence}. Correct it, or leave it out.`,
      "data.convergence",
    );
  }
  if (position === null) return { convergence, source: "computed", position, outside: turns };

  const outside = turns.filter(({ facts }) => facts.position !== position);
  if (named.length > 0 && (named.length !== outside.length || named.some((turn) => !outside.includes(turn)))) {
    refuse(
      "CONVERGENCE_MISMATCH",
      `Outside the majority by the count: ${labelled(thread, outside)}. Correct raisedBy, or leave it out.`,
      RAISED_BY,
    );
  }
  if (
    thread.brief.options > 0 &&
    synthesis.decision?.trim() &&
    optionIndex(transcript, synthesis.decision) !== position
  ) {
    const held = answerOf(thread, transcript, turns.find((turn) => !outside.includes(turn)) as Turn) ?? "";
    refuse(
      "DECISION_MISMATCH",
      `The majority holds ${quoted(held)}. The decision must be that, or be left out.`,
      "data.decision",
    );
  }
  return { convergence, source: "computed", position, outside };
}

function takeAsDeclared(thread: Council, turns: readonly Turn[], synthesis: Synthesis): Finding {
  const named = namedDissenters(thread, turns, synthesis);
  const convergence =
    synthesis.convergence ??
    refuse(
      "INVALID_COMMAND",
      "In free text the engine counts only where all give one answer and none abstains, so the chair must declare their convergence.",
      "data.convergence",
    );
  const finding = { convergence, source: "declared", position: null } as const;
  if (!synthesis.decision?.trim() && (hasMajority(convergence) || convergence === "unknown")) {
    refuse("INVALID_COMMAND", "data.decision is missing. State what the council decided.", "data.decision");
  }
  if (convergence === "unknown") return { ...finding, outside: [] };
  if (convergence !== "unanimous" && named.length === 0) {
    refuse(
      "MINORITY_REPORT_REQUIRED",
      `With ${convergence} someone dissents. Add a minorityReport whose raisedBy names them.`,
      "data.minorityReport",
    );
  }
  if (!hasMajority(convergence)) return { ...finding, outside: turns };

  if (convergence === "unanimous" ? named.length > 0 : named.length * 2 >= turns.length) {
    refuse(
      "CONVERGENCE_MISMATCH",
      `With ${named.length} of ${turns.length} dissenting the convergence is not ${convergence}. Correct one or the other.`,
      "data.convergence",
    );
  }
  const abstainers = turns.filter((turn) => turn.facts.position === null && !named.includes(turn));
  if (abstainers.length > 0) {
    refuse(
      "CONVERGENCE_MISMATCH",
      `${labelled(thread, abstainers)} abstained and cannot count as agreeing. Name them in raisedBy.`,
      RAISED_BY,
    );
  }
  return { ...finding, outside: named };
}

function membersConfidence(turns: readonly Turn[], { convergence, outside }: Finding): number | null {
  const values = turns.map((turn) => (outside.includes(turn) ? 0 : turn.facts.confidence));
  if (convergence === "unknown" || values.includes(null)) return null;
  const sorted = (values as number[]).sort((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  const [low = 0, high = 0] = [sorted[Math.floor(middle)], sorted[Math.ceil(middle)]];
  // Rounded, so that binary fractions cannot put the mean of two just under a threshold.
  return low === high ? low : Number(((low + high) / 2).toFixed(12));
}

export function synthesize(sitting: Sitting<CrossModel>, data: Data): Facts {
  const synthesis = checked(synthesisSchema, data);
  const turns = standings(sitting.thread);
  const finding = isCountable(sitting.thread, turns)
    ? count(sitting, turns, synthesis)
    : takeAsDeclared(sitting.thread, turns, synthesis);
  const members = membersConfidence(turns, finding);
  return {
    convergence: finding.convergence,
    source: finding.source,
    position: finding.position,
    dissenters: finding.outside.map(({ actor }) => actor),
    confidence: synthesis.confidence ?? members,
    membersConfidence: members,
    final: synthesis.final ?? true,
  };
}

export function gate(thread: Council, { convergence, source, dissenters, confidence, membersConfidence }: Facts): Gate {
  const { adoptAt, escalateBelow, strongShare } = thread.brief.policy;
  const turns = standings(thread);
  const majority = turns.filter(({ actor }) => !dissenters.includes(actor));
  const below = (value: number | null, threshold: number): boolean => value !== null && value < threshold;
  const stoppedEarly = thread.skips.some(({ actor, facts }) => actor === ENGINE && facts.reason === "early-stop");
  return gateFrom(
    {
      "no-quorum": turns.length < 2,
      split: convergence === "split",
      "no-consensus": convergence === "no-consensus",
      "not-assessed": convergence === "unknown",
      "unknown-confidence": confidence === null,
      "low-confidence": below(confidence, escalateBelow),
      "members-unsure":
        hasMajority(convergence) && !below(confidence, escalateBelow) && below(membersConfidence, escalateBelow),
    },
    {
      "moderate-confidence": below(confidence, adoptAt),
      "weak-majority": majority.length / turns.length < strongShare,
      "seat-lost": seatWasLost(thread),
      "no-critique": thread.critiques.length === 0 && !stoppedEarly,
      "residual-dissent": source === "declared" && majority.some(({ facts }) => facts.dissents),
    },
  );
}
