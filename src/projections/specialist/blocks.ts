import { type Block, ERASED, fact, items, percent, quote, section, table } from "../blocks.js";
import type { CommonRecord } from "../common-schema.js";
import type { SpecialistFields } from "./schema.js";

type Shown = CommonRecord & SpecialistFields;
type Fix = Shown["consulted"][number]["must_fix"][number];

export const stanceWords = { agree: "agrees", disagree: "disagrees", refine: "refines it" } as const;

const fixWords = ({ issue, why, evidence }: Fix): string =>
  [issue ?? ERASED, why && `Why: ${why}`, evidence && `Evidence: ${evidence}`].filter(Boolean).join("\n");

function verdicts({ members, consulted, adversary }: Shown): Block[] {
  const rounds = [...new Set(consulted.map(({ round }) => round))];
  const rows = members
    .filter((member) => !member.adversary && rounds.length > 0)
    .map(({ id, disconfirming }) => [
      disconfirming ? `${id} (disconfirming)` : id,
      ...rounds.map((round) => {
        const turn = consulted.find((entry) => entry.specialist === id && entry.round === round);
        return turn
          ? `${turn.verdict} (${percent(turn.confidence)})${turn.cooperation === "rejected" ? ", cut off" : ""}`
          : "(no answer)";
      }),
    ]);
  return [
    ...table(["specialist", ...rounds.map((round) => `round ${round}`)], rows),
    ...fact("Adversary", adversary && `${adversary.verdict} (${percent(adversary.confidence)})`),
    ...(adversary?.must_fix.flatMap((fix) => quote(fix.id, fixWords(fix))) ?? []),
  ];
}

export function blocks(record: Shown): Block[] {
  const { consulted } = record;
  const applied = new Set(record.applied);
  const afterwards = new Map<string, string[]>();
  const add = (id: string, words: string): unknown => afterwards.get(id)?.push(words) ?? afterwards.set(id, [words]);
  for (const { specialist, addresses } of consulted) {
    for (const { id, stance, response } of addresses)
      add(id, `${specialist} ${stanceWords[stance]}: ${response ?? ERASED}`);
  }
  for (const { id, resolution } of record.conflicts ?? []) add(id, `The owner resolved it: ${resolution}`);
  for (const { id, reason } of record.deferred ?? []) add(id, `The owner deferred it: ${reason}`);

  const itemBlocks = (id: string, label: string, words: string): Block[] => [
    ...quote(label, words),
    ...items(afterwards.get(id) ?? []),
  ];
  const fixes = consulted.flatMap(({ must_fix }) => must_fix);
  const fixBlocks = (done: boolean): Block[] =>
    fixes.filter(({ id }) => applied.has(id) === done).flatMap((fix) => itemBlocks(fix.id, fix.id, fixWords(fix)));
  const suggestions = consulted.flatMap(({ suggestions, cooperation }) =>
    suggestions.flatMap(({ id, change }) =>
      itemBlocks(
        id,
        `${id} (${applied.has(id) ? "applied" : cooperation === "rejected" ? "set aside" : "not applied"})`,
        change ?? ERASED,
      ),
    ),
  );
  return [
    ...fact("Owner", record.owner),
    ...section("Who held what", verdicts(record)),
    ...section("Must be fixed, and still open", fixBlocks(false)),
    ...section("Fixed", fixBlocks(true)),
    ...section("Suggestions", suggestions),
    ...section(record.artifact === record.draft ? "The draft, unchanged" : "The artifact", quote("", record.artifact)),
  ];
}
