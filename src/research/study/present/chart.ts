import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";
import { gist } from "../../../projections/visible.js";

/** One plot: an SVG file that stands alone, with its title and legend inside it. */
export interface Chart {
  readonly name: string;
  readonly svg: string;
}

export interface Series {
  readonly label: string;
  readonly colour: string;
  readonly symbol?: Plot.SymbolName;
  readonly hollow?: boolean;
  /** Drawn in the legend as a line with these dashes. */
  readonly dashes?: string;
}

export const INK = "#1a1a1a";
export const GREY = "#8c8c8c";
/** From Okabe and Ito's palette, which colour-blind readers can tell apart. Symbols do the same in black and white. */
export const [BLUE, VERMILION, GREEN] = ["#0072b2", "#d55e00", "#009e73"] as const;
const COLOURS = [BLUE, VERMILION, GREEN, "#cc79a7", "#e69f00", "#56b4e9"];
const SYMBOLS: Plot.SymbolName[] = ["square", "triangle", "diamond", "circle", "star"];

export const seriesAt = (place: number, label: string): Series => ({
  label,
  colour: COLOURS[place % COLOURS.length] as string,
  symbol: SYMBOLS[place % SYMBOLS.length],
});

export const pointStyle = ({ colour, symbol = "circle", hollow }: Series): Plot.DotOptions => ({
  symbol,
  r: 3.5,
  fill: hollow ? "white" : colour,
  stroke: colour,
  strokeWidth: 1.2,
});

const [AXIS, LEGEND_ROW] = [40, 15];

const STROKE: Plot.VectorShapeImplementation = {
  draw(path, length) {
    path.moveTo(0, 0);
    path.lineTo(length, 0);
  },
};

function legendRow(series: Series, row: number, width: number): Plot.Markish[] {
  const at = { frameAnchor: "bottom-left", dy: AXIS + 12 + row * LEGEND_ROW } as const;
  const { label, colour, dashes } = series;
  const line = { shape: STROKE, length: 16, anchor: "start", stroke: colour, strokeDasharray: dashes } as const;
  return [
    dashes ? Plot.vector([0], { ...at, ...line }) : Plot.dot([0], { ...pointStyle(series), ...at, dx: 8 }),
    Plot.text([gist(label, Math.floor((width - 80) / 5.6))], { ...at, dx: 22, lineAnchor: "middle" }),
  ];
}

export const shareAxis = (label: string, domain: readonly number[]): Plot.ScaleOptions => ({
  label,
  domain,
  ticks: 5,
  tickFormat: (share: number) => `${Number((share * 100).toFixed(1))}%`,
  labelAnchor: "center",
  labelArrow: "none",
});

export function chart(
  name: string,
  width: number,
  legend: readonly Series[],
  { marks = [], ...options }: Plot.PlotOptions,
): Chart {
  const top = name ? 28 : 12;
  const below = AXIS + (legend.length > 0 ? 8 + legend.length * LEGEND_ROW : 0);
  const svg = Plot.plot({
    document: parseHTML("<html></html>").document,
    width,
    height: top + Math.min(260, Math.round(width * 0.66)) + below,
    marginTop: top,
    marginBottom: below,
    marginLeft: 54,
    marginRight: 18,
    ...options,
    x: { labelAnchor: "center", labelArrow: "none", labelOffset: AXIS - 5, ...options.x },
    marks: [
      options.x?.axis === null
        ? []
        : [Plot.gridY({ ticks: 5 }), Plot.frame({ anchor: "left" }), Plot.frame({ anchor: "bottom" })],
      ...marks,
      Plot.text([gist(name, Math.floor((width - 70) / 7))], {
        frameAnchor: "top-left",
        dy: -22,
        fontWeight: 700,
        fontSize: 12,
      }),
      legend.map((series, row) => legendRow(series, row, width)),
    ],
  });
  svg.setAttribute("xmlns", "http://www.w3.org/2000/svg");
  // As attributes, which drawing programs honour where they ignore a style sheet.
  svg.setAttribute("font-family", "Helvetica, Arial, sans-serif");
  svg.setAttribute("font-size", "11");
  svg.setAttribute("color", INK);
  return { name, svg: svg.outerHTML };
}
