import { html, raw } from "hono/html";
import type { Block } from "../../../projections/blocks.js";
import type { Study } from "../figures.js";
import { inDetail, type NamedGroup, overviewOf, titleOf } from "./blocks.js";
import type { Chart } from "./chart.js";
import { acrossGroups, comparison, headlines, remarks, scope } from "./findings.js";
import { flowCharts } from "./flow-plot.js";
import { calibrationCharts, costCharts, coverageCharts, roundCharts } from "./plots.js";
import { STYLE } from "./style.js";
import { tablesOf } from "./tables.js";

type Html = ReturnType<typeof html>;

interface Figure {
  readonly title: string;
  readonly caption: string;
  readonly needs: string;
  readonly draw: (groups: readonly NamedGroup[], width: number) => Chart[];
}

const FIGURES: readonly Figure[] = [
  {
    title: "Accuracy by round",
    caption:
      "A thread that ended sooner keeps its last vote. A thread with no majority counts as not right. A baseline is drawn where it rests on nearly the same threads.",
    needs: "outcomes",
    draw: roundCharts,
  },
  {
    title: "Calibration",
    caption:
      "The council's closing confidence, and each model's in round 1, in bins of ten points; nearly empty bins are left out. Below the diagonal is overconfident.",
    needs: "outcomes and confidences",
    draw: calibrationCharts,
  },
  {
    title: "Error against the share that goes ahead",
    caption: "A line lets through every vote above a falling threshold. The points are the gates themselves.",
    needs: "outcomes",
    draw: coverageCharts,
  },
  {
    title: "Accuracy against cost",
    caption: "One point a round, with the cost so far; for a what-if, the end of each version.",
    needs: "outcomes and token counts",
    draw: (groups) => costCharts(groups, groups.length > 1 ? 620 : 440),
  },
  {
    title: "Flows between positions",
    caption: "Each member's answer in round 1 and at the end. Dark bands are the members who moved.",
    needs: "outcomes and a round of critique",
    draw: flowCharts,
  },
];

function set(block: Block): Html {
  if (block.kind !== "table") return html`<p class="aside">${block.text}</p>`;
  const [head = [], ...rows] = block.rows;
  const line = ([label, ...cells]: readonly string[]): Html =>
    html`<tr><th scope="row">${label}</th>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`;
  return html`<div class="wide"><table><thead><tr>${head.map((cell) => html`<th scope="col">${cell}</th>`)}</tr></thead><tbody>${rows.map(line)}</tbody></table></div>`;
}

const list = (sentences: readonly string[]): Html =>
  sentences.length > 0 ? html`<ul>${sentences.map((sentence) => html`<li>${sentence}</li>`)}</ul>` : html``;

function chartOf({ name, svg }: Chart, title: string): Html {
  const label = `${title} ${name}`.trim();
  const file = `${label.toLowerCase().replace(/[^a-z0-9]+/g, "-")}.svg`;
  return html`<div class="chart"><div role="img" aria-label="${label}">${raw(svg)}</div><a download="${file}" href="data:image/svg+xml,${encodeURIComponent(svg)}">Save SVG</a></div>`;
}

function figures(study: Study, groups: readonly NamedGroup[]): Html {
  const named = groups
    .filter(([, { threads }]) => threads > 0)
    .map(([name, group]): NamedGroup => [study.by === undefined ? "" : name, group]);
  if (named.length === 0) return html``;
  const all = FIGURES.map((figure) => ({ ...figure, charts: figure.draw(named, named.length > 2 ? 310 : 440) }));
  const drawn = all
    .filter(({ charts }) => charts.length > 0)
    .map(
      (
        { title, caption, charts },
        place,
      ) => html`<figure><div class="charts">${charts.map((chart) => chartOf(chart, title))}</div>
<figcaption><b>Figure ${place + 1}. ${title}.</b> ${caption}</figcaption></figure>`,
    );
  const missing = all
    .filter(({ charts }) => charts.length === 0)
    .map(({ title, needs }) => html`<p class="aside">${title} is not drawn: it needs ${needs}.</p>`);
  return html`<h2>Figures</h2><div class="${named.length === 1 ? "two-up" : ""}">${drawn}</div>${missing}`;
}

/** More groups than this would bury the opening, so theirs stand with their tables. */
const MOST_IN_OPENING = 4;

function opening({ by }: Study, groups: readonly NamedGroup[]): Html[] {
  if (groups.length === 0) return [html`<p>There is no decided or escalated thread to study.</p>`];
  if (groups.length > MOST_IN_OPENING) return [];
  return groups.map(
    ([name, group]) => html`${by === undefined ? "" : html`<h3>${name}</h3>`}${list(headlines(group))}`,
  );
}

export async function pageOf(study: Study): Promise<string> {
  const groups = inDetail(study);
  const details = groups.map(([name, group]) => {
    const sentences = [...(groups.length > MOST_IN_OPENING ? headlines(group) : []), ...remarks(group)];
    const heading = study.by === undefined ? "Tables" : `${study.by} = ${name}`;
    return html`<h2>${heading}</h2>${list(sentences)}${tablesOf(group).map(set)}`;
  });
  const across = [...comparison(study), ...acrossGroups(study)];
  return String(
    await html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${titleOf(study)}</title><style>${raw(STYLE)}</style></head>
<body><h1>${titleOf(study)}</h1><p class="aside">${scope(study)}</p>
<section class="findings"><h2>Findings</h2>${list(across)}${opening(study, groups)}</section>
${overviewOf(study).map(set)}${figures(study, groups)}${details}
<h2>Method</h2>
<p class="method">The vote of a round is the answer that more than half of the members hold. Bars, bands and ranges are 95% intervals:
Wilson's for a rate, and Newcombe's for a paired difference. The final vote's lead is in percentage points, and is tested with McNemar's exact test,
or with a paired t-test where one side is a mean of several answers. Threads on one item count as one. Every p but that of a promise is two-sided, and none is corrected for multiple comparisons.
The best member is chosen on these same threads, which favours it. Log loss and Brier score are those of the members' median probability on two-option questions.
ECE is the expected calibration error of a model's first answers. A model gave way if it was outvoted in round 1 and ended with that majority,
and did so wrongly if its own answer had been right. n/a marks a figure that cannot be computed; <code>council study --json</code> gives the reason.
Point at a plot to save it as SVG.</p>
</body></html>
`,
  );
}
