import { type Block, ERASED, fact, items, quote, section, table } from "../blocks.js";
import type { CommonRecord } from "../common-schema.js";
import type { PanelFields } from "./schema.js";

type Shown = CommonRecord & PanelFields;

/** What a reader must know before the answer: who is missing from it, and that the chair did not write it. */
export function cautions({ members, answers, answerBy, status, waitingFor }: Shown): string[] {
  const answered = (id: string): boolean => answers.some(({ member }) => member === id);
  const silent = members.filter(({ id }) => !answered(id) && !waitingFor.includes(id)).map(({ id }) => id);
  const unreviewing = members.filter(({ id, state }) => answered(id) && state === "skipped").map(({ id }) => id);
  const why = status === "skipped" ? "The panel was stopped" : "The chair gave no answer";
  return [
    silent.length > 0 && `Only ${answers.length} of ${members.length} members answered. Lost: ${silent.join(", ")}.`,
    unreviewing.length > 0 && `Lost after answering: ${unreviewing.join(", ")}.`,
    answerBy && members.length > 1 && `${why}, so this is the answer of ${answerBy} alone.`,
  ].filter((caution) => typeof caution === "string");
}

/** The reviewers' findings, by heading. They are listed whatever the chair wrote. */
export const findings = ({ onlyHere, errors }: Shown): [heading: string, points: string[]][] => [
  [
    "What only one member saw",
    onlyHere.map(({ member, text, reviewer }) => `${text} (${member}, as ${reviewer} noted)`),
  ],
  [
    "Errors that reviewers found",
    errors.map(({ member, text, reviewer }) => `${text} (in the answer of ${member}, says ${reviewer})`),
  ],
];

export function blocks(record: Shown): Block[] {
  const { answer, erased, ranking, answers, status } = record;
  const ranked = ranking.filter(({ meanRank }) => meanRank !== null);
  return [
    ...cautions(record).flatMap((caution) => fact("Note", caution, "caution")),
    ...fact("Follows", record.follows),
    ...fact("Waiting for", status === "open" && record.waitingFor.join(", ")),
    ...section("Answer", quote("", answer ?? (erased && ERASED))),
    ...findings(record).flatMap(([heading, points]) => section(heading, items(points))),
    ...section(
      "Ranking by peers",
      table(
        ["member", "mean rank", "ranked by"],
        ranked.map(({ member, meanRank, rankedBy }) => [member, (meanRank as number).toFixed(2), String(rankedBy)]),
      ),
    ),
    ...section(
      "Each member's answer",
      answers.flatMap((own) =>
        own.member === record.answerBy ? [] : quote(`${own.member} (${own.label})`, own.answer),
      ),
    ),
  ];
}
