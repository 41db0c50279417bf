import { gist, visible } from "../../projections/visible.js";
import { tokenCount } from "../../runner/narration.js";
import type { Progress, SeatState } from "../../runner/run.js";
import { tell } from "../output.js";
import { colours } from "../terminal.js";

export interface View {
  show(progress: Progress): void;
  close(): void;
}

/** For a pipe or a log: a line for each thing that happens, and nothing that moves. */
const plainView = (): View => ({
  show(progress) {
    if (progress.kind === "text") return;
    if (progress.kind !== "seat") tell(progress.message);
    else if (progress.state !== "queued") tell(`  ${progress.message}`);
  },
  close() {},
});

type SeatProgress = Extract<Progress, { kind: "seat" }>;

interface Row extends SeatProgress {
  readonly since: number;
  readonly until: number | undefined;
  /** How many characters of its answer have come. */
  readonly written?: number;
}

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;

const marks: Readonly<Partial<Record<SeatState, string>>> = {
  queued: colours.dim("·"),
  answered: colours.green("✓"),
  skipped: colours.red("✗"),
  failed: colours.red("✗"),
  stopped: colours.yellow("■"),
};

function rowInWords(row: Row, nameWidth: number, width: number): string {
  const now = performance.now();
  const mark = marks[row.state] ?? colours.cyan(SPINNER[Math.floor(now / FRAME_MS) % SPINNER.length] as string);
  const tokens = tokenCount(row.tokens);
  const figures = [
    row.state !== "queued" && `${(((row.until ?? now) - row.since) / 1000).toFixed(1)} s`,
    tokens && `${tokens.toLocaleString("en")} tokens`,
    row.written && `${row.written.toLocaleString("en")} characters`,
  ];
  const start = `${row.actor.padEnd(nameWidth)}  ${row.step}  ${row.state.padEnd(8)}`;
  const cost = figures.filter(Boolean).join(" · ");
  const detail = row.detail ? `  ${gist(row.detail, Math.max(10, width - start.length - cost.length - 9))}` : "";
  return `  ${mark} ${start}  ${colours.dim(cost)}${detail}`;
}

/** The seats of the step under way are redrawn in place. Once it is over they stay, above its summary. */
function liveView(): View {
  const rows = new Map<string, Row>();
  let drawn = 0;
  let tokens = 0;

  const lines = (width: number): string[] => {
    const nameWidth = Math.max(...[...rows.keys()].map((name) => name.length));
    return [...rows.values()].map((row) => rowInWords(row, nameWidth, width));
  };
  const erase = (): string => (drawn > 0 ? `\r\x1b[${drawn}A\x1b[J` : "");

  function draw(): void {
    if (rows.size === 0) return;
    const footer = `  ${tokens > 0 ? `${tokens.toLocaleString("en")} tokens in this run · ` : ""}Ctrl-C stops, and keeps what is answered`;
    const shown = [...lines(process.stderr.columns || 80), colours.dim(footer)].slice(
      0,
      Math.max(1, (process.stderr.rows || 24) - 1),
    );
    // With wrapping off, each line takes one row whatever its characters' widths.
    process.stderr.write(`${erase()}\x1b[?7l${shown.join("\n")}\x1b[?7h\n`);
    drawn = shown.length;
  }

  function settle(...messages: string[]): void {
    process.stderr.write(erase() + [...lines(700), ...messages].map((line) => `${line}\n`).join(""));
    rows.clear();
    drawn = 0;
  }

  const timer = setInterval(draw, FRAME_MS).unref();
  return {
    show(progress) {
      if (progress.kind === "text") {
        const row = rows.get(progress.actor);
        const written = progress.reset ? 0 : (row?.written ?? 0) + progress.text.length;
        return void (row && rows.set(row.actor, { ...row, written }));
      }
      if (progress.kind === "started") return settle(colours.dim(visible(progress.message)));
      if (progress.kind === "round") {
        const [heading = "", ...rest] = progress.lines.map(visible);
        return settle(colours.bold(heading), ...rest.map((line) => `  ${line}`), "");
      }
      if (progress.kind !== "seat") return settle(visible(progress.message));
      const earlier = rows.get(progress.actor);
      const now = performance.now();
      const since = earlier && progress.state !== "asking" ? earlier.since : now;
      rows.set(progress.actor, { ...progress, since, until: progress.tokens ? now : undefined });
      tokens += tokenCount(progress.tokens) ?? 0;
    },
    close() {
      clearInterval(timer);
      for (const { actor, until } of rows.values()) if (until === undefined) rows.delete(actor);
      settle();
    },
  };
}

export const openView = (): View => (process.stderr.isTTY && process.env.TERM !== "dumb" ? liveView() : plainView());
