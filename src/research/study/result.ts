import { type Comparison, compareGroups } from "./compare.js";
import { type CouncilFigures, councilFigures } from "./council-figures.js";
import { EVERYTHING, type StudyOptions, type WhatIfPolicy } from "./question.js";
import { type AdvisorFigures, advisorFigures, type SpecialistFigures, specialistFigures } from "./reviews.js";
import type { Sources } from "./sources.js";
import { type Contrast, contrast } from "./statistics.js";
import { byName } from "./sums.js";
import type { Totals, WhatIfSums } from "./totals.js";
import { checkGroupCount, type GateChange, type GroupSums, groupNamed, noWhatIf } from "./totals.js";
import { type Explained, explained } from "./unknown.js";

interface WhatIfFigures {
  undetermined: number;
  undeterminedThreads: string[];
  changedGate: GateChange[];
  /** The replayed final vote against the recorded one. */
  versusRecorded: Contrast;
  /** The same threads as they took place. */
  recorded: CouncilFigures;
}

interface GroupFigures extends CouncilFigures, Partial<WhatIfFigures> {
  advisor?: AdvisorFigures | undefined;
  specialist?: SpecialistFigures | undefined;
}

interface Figures {
  by?: string | undefined;
  tags?: Readonly<Record<string, string>> | undefined;
  policy?: WhatIfPolicy | undefined;
  groups: Map<string, GroupFigures>;
  compare?: Comparison | undefined;
  leftOut: Totals["leftOut"];
}

export type Study = Explained<Figures>;
export type Group = Explained<GroupFigures>;

const whatIfFigures = (
  { undetermined, changedGate, accuracy, recorded }: WhatIfSums,
  sources: Sources,
): WhatIfFigures => ({
  undetermined: undetermined.length,
  undeterminedThreads: undetermined.sort(),
  changedGate: changedGate.sort((a, b) => (a.threadId < b.threadId ? -1 : 1)),
  versusRecorded: contrast(accuracy),
  recorded: councilFigures(recorded, sources),
});

export function resultOf(totals: Totals, { by, tags, policy, compare }: StudyOptions): Study {
  checkGroupCount(totals);
  if (by === undefined) groupNamed(totals, EVERYTHING);
  const groups = byName(totals.groups, (sums) => sums);
  const figuresOf = ({ councils, advisor, specialist, whatIf }: GroupSums): GroupFigures => ({
    ...councilFigures(councils, totals.sources),
    advisor: advisor && advisorFigures(advisor),
    specialist: specialist && specialistFigures(specialist),
    ...(policy && whatIfFigures(whatIf ?? noWhatIf(), totals.sources)),
  });
  return explained<Figures>({
    by,
    tags,
    policy,
    groups: byName(groups, figuresOf),
    compare: compare && compareGroups(groups, compare),
    leftOut: totals.leftOut,
  });
}
