import { type Block, counted, ERASED, fact, items, percent, quote, section, type Tone, table } from "./blocks.js";
import type { CommonRecord } from "./common-schema.js";
import { projectionOf } from "./projections.js";
import {
  actionText,
  actionVerdict,
  clearanceWords,
  dollarWords,
  gateWords,
  inPlainWords,
  objects,
  RELAYED_WORDS,
  signOffWords,
  skipInWords,
  tokenWords,
} from "./wording.js";

const tones: Readonly<Record<CommonRecord["clearance"], Tone>> = { go: "good", pending: "caution", "no-go": "bad" };

function decisionWords({ decision, confidence, status, erased }: CommonRecord): string {
  if (status === "open") return "None yet.";
  if (decision === null) return erased && status !== "skipped" ? ERASED : "None.";
  if (confidence === null) return decision;
  return `${decision} (${typeof confidence === "number" ? percent(confidence) : confidence.level} confidence)`;
}

export function outcomeWords({ outcome }: CommonRecord): string | null {
  if (!outcome) return null;
  const verdict = outcome.correct == null ? null : `The decision proved ${outcome.correct ? "right" : "wrong"}.`;
  return [outcome.answer && `It turned out to be: ${outcome.answer}`, verdict].filter(Boolean).join(" · ") || ERASED;
}

export function originWords({ origin, supplied }: CommonRecord): string | null {
  if (origin?.kind !== "import") return origin && `Forked from ${origin.parent} at event ${origin.seq}.`;
  const added =
    supplied.length > 0
      ? ` The importer supplied ${supplied.length > 1 ? "events" : "event"} ${supplied.join(", ")}.`
      : "";
  return `Imported from ${origin.source} (${origin.format})${origin.at ? `; it took place on ${origin.at.slice(0, 10)}` : ""}.${added}`;
}

export const costWords = (record: CommonRecord): string => `${tokenWords(record)} · ${dollarWords(record.cost)}`;

function actionBlocks(record: CommonRecord, now: string): Block[] {
  const verdict = actionVerdict(record, now);
  if (!verdict) return [];
  return [
    ...fact("Go ahead?", verdict.words, verdict.tone),
    ...fact("Action", record.action === null ? ERASED : actionText(record.action)),
  ];
}

function signOffBlocks({ signOff, erased }: CommonRecord): Block[] {
  return [
    ...section(
      "Objections, in their authors' words",
      signOff
        .filter(objects)
        .flatMap((word) =>
          quote(`${word.member} ${signOffWords(word)}`, word.reason || (erased ? ERASED : "(no reason given)")),
        ),
    ),
    ...section(
      "Sign-off",
      table(
        ["member", "says", "confidence"],
        signOff.map((word) => [word.member, signOffWords(word), percent(word.confidence)]),
      ),
    ),
  ];
}

function verdictBlocks(record: CommonRecord, now: string): Block[] {
  const { protocol, ruling, clearance } = record;
  // One member is never a quorum, so the gate says nothing about its answer.
  const gate = record.notes.includes("baseline") ? null : record.gate;
  return [
    ...actionBlocks(record, now),
    ...fact(gate?.reasons.includes("not-endorsed") ? "Proposed" : "Decision", decisionWords(record)),
    ...fact("Relayed", record.relayed && RELAYED_WORDS, "caution"),
    ...fact(
      "Clearance",
      record.erased ? clearanceWords(record, now) : `${clearance.toUpperCase()}. ${clearanceWords(record, now)}`,
      record.erased ? "bad" : tones[clearance],
    ),
    ...fact("Instead", ruling?.verdict === "override" && ruling.decision),
    ...fact("Ruling", ruling?.reason),
    ...fact("Gate", gate && gateWords[gate.action]),
    ...items(gate?.reasons.map((reason) => inPlainWords(protocol, reason)) ?? []),
    ...fact("Asked before", record.askedAgain),
  ];
}

/** A record for people: first what was decided and whether it may go ahead, then how the council got there. */
export function present(record: CommonRecord, now = new Date().toISOString()): Block[] {
  const { protocol } = record;
  const projection = protocol === null ? undefined : projectionOf(protocol);
  const heading = [
    record.threadId,
    projection?.advice ? protocol : `${protocol ?? "no"} council`,
    projection?.advice && record.status === "decided" ? "answered" : record.status,
    record.riskTier,
    record.convenedBy && `convened by ${record.convenedBy}`,
    ...Object.entries(record.tags).map((tag) => tag.join("=")),
  ];
  return [
    { kind: "title", text: record.question ?? (record.erased ? ERASED : "(no question recorded)") },
    { kind: "aside", text: heading.filter(Boolean).join(" · ") },
    ...(projection?.advice ? [] : verdictBlocks(record, now)),
    ...fact("Outcome", outcomeWords(record)),
    ...fact("Files", record.files?.join(", ")),
    ...(projection?.blocks(record) ?? []),
    ...signOffBlocks(record),
    ...section(
      "Notes",
      items(record.skipped.map(skipInWords)),
      items(record.notes.map((note) => inPlainWords(protocol, note))),
      items([originWords(record), record.erased && "This thread's text was erased."]),
    ),
    {
      kind: "aside",
      text: `${counted(record.rounds, "round")} · ${costWords(record)} · convened ${record.convenedAt} · head ${record.head.slice(0, 12)}`,
    },
  ];
}

/** The files of `show --out`, by name. */
export const filesOf = (record: CommonRecord): Record<string, string> => ({
  "consultation-record.json": `${JSON.stringify(record, null, 2)}\n`,
  ...(record.protocol !== null && projectionOf(record.protocol).files?.(record, present(record))),
});
