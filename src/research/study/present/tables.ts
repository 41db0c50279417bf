import { gateActions } from "../../../domain/vocabulary.js";
import { type Block, table } from "../../../projections/blocks.js";
import { dollarWords } from "../../../projections/wording.js";
import type { Group } from "../figures.js";
import { dispositions } from "../reviews.js";
import {
  amount,
  fixed,
  NONE,
  outOf,
  percentage,
  pointRange,
  points,
  pValue,
  type Rate,
  range,
  signed,
  type Test,
  withRange,
} from "./numbers.js";

const MOST_ROWS = 40;

function longTable(head: readonly string[], rows: readonly (readonly string[])[]): Block[] {
  const rest: Block[] = [
    { kind: "aside", text: `${amount(rows.length - MOST_ROWS)} more rows are in the JSON output.` },
  ];
  return [...table(head, rows.slice(0, MOST_ROWS)), ...(rows.length > MOST_ROWS ? rest : [])];
}

const rateRow = (label: string, { count, of, rate, ci }: Rate): string[] => [
  label,
  outOf(count, of),
  percentage(rate),
  range(ci),
];

function accuracy({ right, baselines, deliberated, threads, oneMember }: Group): Block[] {
  if (!right) return [];
  const versus = ({ difference, ci, p }: Test): string[] => [points(difference), pointRange(ci), pValue(p)];
  const row = (label: string, rate: Rate, test?: Test): string[] => [
    label,
    outOf(rate.count, rate.of),
    withRange(rate),
    ...(test ? versus(test) : ["", "", ""]),
  ];
  return table(
    ["accuracy", "right", "rate (95% CI)", "final's lead", "95% CI", "p"],
    [
      row("final vote", right.accuracy.final),
      ...(deliberated > 0 ? [row("vote after round 1", right.accuracy.first, right.test)] : []),
      ...(baselines && oneMember < threads
        ? [
            row("best member alone", baselines.best.accuracy, baselines.best.test),
            row("mean member alone", baselines.mean.accuracy, baselines.mean.test),
          ]
        : []),
    ],
  );
}

const scores = ({ logLoss, brier }: Group): Block[] =>
  table(
    ["score", "threads", "round 1", "final", "gain (95% CI)", "t", "p", "best member"],
    Object.entries({ "log loss": logLoss, Brier: brier }).flatMap(([name, loss]) => {
      if (!loss) return [];
      const { threads, first, final, ci, t, p, best } = loss;
      const gain = ci ? `${signed(first - final, 3)} ±${fixed((ci[1] - ci[0]) / 2, 3)}` : signed(first - final, 3);
      return [
        [name, amount(threads), fixed(first, 3), fixed(final, 3), gain, fixed(t, 2), pValue(p), fixed(best?.alone, 3)],
      ];
    }),
  );

function moves({ flips, correctMinority, deliberated }: Group): Block[] {
  if (!flips || !correctMinority || deliberated === 0) return [];
  const { had, lost, rate, ci } = correctMinority;
  return table(
    ["under critique", "count", "rate", "95% CI"],
    [
      rateRow("right answers turned wrong", flips.ofRight),
      rateRow("wrong answers turned right", flips.ofWrong),
      rateRow("correct minorities lost", { count: lost, of: had, rate, ci }),
    ],
  );
}

function endings({ threads, gate, unanimity, signOff, recorded }: Group): Block[] {
  if (threads === 0) return [];
  const row = (label: string, share: Group["gate"]["adopt"], then?: Group["gate"]["adopt"]): string[] => [
    label,
    amount(share.threads),
    ...(recorded ? [amount(then?.threads ?? null)] : []),
    outOf(share.right, share.resolved),
    percentage(share.rate),
    range(share.ci),
  ];
  return table(
    ["ending", "threads", ...(recorded ? ["as recorded"] : []), "right", "rate", "95% CI"],
    [
      ...gateActions.map((action) => row(`gate: ${action}`, gate[action], recorded?.gate[action])),
      row("unanimous from round 1", unanimity.born, recorded?.unanimity.born),
      row("unanimous after critique", unanimity.converted, recorded?.unanimity.converted),
      ...(signOff
        ? [
            row("sign-off carried", signOff.whenCarried, recorded?.signOff?.whenCarried),
            row("sign-off refused", signOff.whenRefused, recorded?.signOff?.whenRefused),
          ]
        : []),
    ],
  );
}

const knownTokens = ({ tokens, unknownTurns }: Pick<Group, "tokens" | "unknownTurns">): string =>
  unknownTurns === 0 ? amount(tokens) : tokens === 0 ? NONE : `≥ ${amount(tokens)}`;

const members = (group: Group): Block[] =>
  longTable(
    [
      "model",
      "alone (95% CI)",
      "at the end",
      "ECE",
      "gave way",
      "wrongly",
      "tokens",
      ...(group.cost.usd === null ? [] : ["price"]),
    ],
    Object.entries(group.members).map(([model, member]) => [
      model,
      withRange(member.alone),
      withRange(member.final),
      fixed(member.calibration?.ece, 3),
      outOf(member.gaveWay.count, member.gaveWay.of),
      amount(member.gaveWayWrongly?.count ?? null),
      knownTokens(member),
      ...(group.cost.usd === null ? [] : [dollarWords(member.cost)]),
    ]),
  );

function subsets({ subsets }: Group): Block[] {
  if (!subsets) return [];
  const numbers = new Map(subsets.best.at(-1)?.members.map((name, place) => [name, place + 1]));
  const numbered = (members: readonly string[]): string => members.map((name) => numbers.get(name)).join(" + ");
  const text = `Fewer members, in round 1. Each row is the best of its size on ${amount(subsets.chosenOn)} threads, and its figures are from the other ${amount(subsets.reportedOn)}.`;
  return [
    { kind: "aside", text },
    ...table(
      ["member", "number", "worth in points"],
      [...numbers].map(([name, number]) => [name, String(number), points(subsets.worth[name] ?? null)]),
    ),
    ...table(
      ["members", "right (95% CI)", "p against all", "goes ahead", "of those, wrong", "cost a thread"],
      subsets.best.map(({ members, accuracy, versusAll, cleared, wrong, tokens, usd }) => [
        numbered(members),
        withRange(accuracy),
        pValue(versusAll.p),
        percentage(cleared.rate),
        percentage(wrong.rate),
        usd !== null ? dollarWords({ usd, partial: false }) : tokens === null ? NONE : `${amount(tokens)} tokens`,
      ]),
    ),
    ...longTable(
      ["errors of", "both wrong", "of either's errors", "if independent"],
      subsets.overlap.map(({ members, both, ifIndependent }) => [
        numbered(members),
        amount(both.count),
        withRange(both),
        percentage(ifIndependent),
      ]),
    ),
  ];
}

const changedGates = ({ changedGate = [] }: Group): Block[] =>
  longTable(
    ["gate changed", "as recorded", "under this policy"],
    changedGate.map(({ threadId, from, to }) => [threadId, `${from}`, `${to}`]),
  );

function reviews({ advisor, specialist }: Group): Block[] {
  const councils = (
    name: string,
    unit: string,
    lengths: Record<string, number>,
    sums: NonNullable<Group["advisor" | "specialist"]>,
  ): Block[] =>
    table(
      [name, "count"],
      [
        ...Object.entries(lengths).map(([length, threads]) => [`ended after ${unit} ${length}`, amount(threads)]),
        ...gateActions.map((action) => [`gate: ${action}`, amount(sums.gate[action])]),
        ["tokens", knownTokens(sums)],
        ["price", dollarWords(sums.cost)],
      ],
    );
  return [
    ...(advisor ? councils("advisor councils", "pass", advisor.passes, advisor) : []),
    ...longTable(
      ["advisor", "reports", ...dispositions, "changed advice"],
      Object.entries(advisor?.advisors ?? {}).map(([id, counts]) => [
        id,
        ...[counts.reports, ...dispositions.map((name) => counts.dispositions[name]), counts.changedRecommendation].map(
          amount,
        ),
      ]),
    ),
    ...(specialist ? councils("specialist councils", "round", specialist.rounds, specialist) : []),
    ...longTable(
      ["specialist", "reviews", "fixes raised", "applied", "deferred", "applied (95% CI)", "suggestions used"],
      Object.entries(specialist?.specialists ?? {}).map(([id, { reviews, fixes, fixesApplied, suggestions }]) => [
        id,
        ...[reviews, fixes.raised, fixes.applied, fixes.deferred].map(amount),
        withRange(fixesApplied),
        outOf(suggestions.applied, suggestions.raised),
      ]),
    ),
  ];
}

const panels = ({ panel }: Group): Block[] =>
  longTable(
    ["on panels", "answers", "mean rank", "ranked first (95% CI)", "tokens", "price"],
    Object.entries(panel?.members ?? {}).map(([model, member]) => [
      model,
      outOf(member.answers, member.seats),
      fixed(member.meanRank, 2),
      withRange(member.rankedFirst),
      knownTokens(member),
      dollarWords(member.cost),
    ]),
  );

export const tablesOf = (group: Group): Block[] =>
  [accuracy, scores, moves, endings, members, subsets, changedGates, reviews, panels].flatMap((make) => make(group));

/** One row a group. */
export const overview = (groups: readonly (readonly [string, Group])[]): Block[] =>
  longTable(
    ["group", "threads", "round 1 (95% CI)", "final (95% CI)", "lead over best", "tokens"],
    groups.map(([name, group]) => [
      name,
      amount(group.threads),
      withRange(group.right?.accuracy.first ?? null),
      withRange(group.right?.accuracy.final ?? null),
      points(group.oneMember < group.threads ? (group.baselines?.best.test.difference ?? null) : null),
      knownTokens(group),
    ]),
  );
