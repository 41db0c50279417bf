import { checked } from "../check.js";
import { listed, quoted, refuse } from "../errors.js";
import { labelsOf } from "../labels.js";
import { caseless } from "../normalized.js";
import type { OpenThread } from "../protocol.js";
import { unsignedSupport } from "../support.js";
import { underRules1 } from "../thread.js";
import type { Data } from "../vocabulary.js";
import { knownPosition, optionIndex } from "./answers.js";
import { confidenceOf, confidenceUnderRules1, majorityOf } from "./gate.js";
import { type CrossModel, type Synthesis, synthesisSchema } from "./schemas.js";
import {
  answerOf,
  type Council,
  hasMajority,
  isCountable,
  isDecisive,
  standings,
  type Turn,
  tally,
} from "./standing.js";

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
      labels.find(([member, label]) => member === name || caseless(label) === caseless(name)) ??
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

function count({ thread, transcript }: OpenThread<CrossModel>, turns: readonly Turn[], synthesis: Synthesis): Finding {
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
  if (!synthesis.decision?.trim() && isDecisive(convergence)) {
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

export function synthesize(open: OpenThread<CrossModel>, data: Data): Facts {
  const { thread, transcript } = open;
  const synthesis = checked(synthesisSchema, data);
  const turns = standings(thread);
  const { outside, ...finding } = isCountable(thread, turns)
    ? count(open, turns, synthesis)
    : takeAsDeclared(thread, turns, synthesis);
  const found = { ...finding, dissenters: outside.map(({ actor }) => actor), final: synthesis.final ?? true };
  const chairs = synthesis.confidence ?? undefined;
  if (underRules1(thread)) return { ...found, ...confidenceUnderRules1(thread, found, chairs) };

  const written = synthesis.decision?.trim();
  const verbatim =
    thread.brief.options === 0 &&
    finding.position !== null &&
    (!written || knownPosition(thread, transcript, written, "data.decision") === finding.position);
  const support = unsignedSupport(thread, majorityOf(thread, found));
  return { ...found, ...confidenceOf(found, chairs, support), verbatim: verbatim || undefined };
}
