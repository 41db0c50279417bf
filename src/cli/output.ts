import { visible } from "../projections/visible.js";

let outputClosed = false;

process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  // A reader that has seen enough, such as `head`, is no failure. Anything else means that results were lost.
  if (error.code !== "EPIPE" && !outputClosed) {
    tell(`Cannot write the output: ${error.message}`);
    process.once("exit", () => process.exit(1));
  }
  outputClosed = true;
});
process.stderr.on("error", () => {});

/** Writes a line, or several, to stdout. Resolves to false once nobody reads it, so that a long output can end. */
export function print(text: string): Promise<boolean> {
  if (outputClosed) return Promise.resolve(false);
  clearProgress();
  return new Promise((resolve) => process.stdout.write(`${text}\n`, (error) => resolve(!error)));
}

/** Prints JSON lines. On a terminal, the few control characters that JSON leaves raw are escaped too. */
export const printJsonLines = (lines: readonly string[]): Promise<boolean> =>
  lines.length === 0 ? Promise.resolve(true) : print((process.stdout.isTTY ? lines.map(visible) : lines).join("\n"));

export const printJson = (value: unknown): Promise<boolean> => printJsonLines([JSON.stringify(value)]);

/** One line for people on stderr. */
export function tell(text: string): void {
  clearProgress();
  process.stderr.write(`${visible(text)}\n`);
}

let progressShown = false;

function clearProgress(): void {
  if (progressShown) process.stderr.write("\r\x1b[K");
  progressShown = false;
}
process.on("exit", clearProgress);

/** Counts on stderr once a job proves long: in place on a terminal, and a line now and then in a log. */
export function progress(doing: string, unit: string): (done: number) => void {
  const live = process.stderr.isTTY;
  let due = performance.now() + (live ? 300 : 3000);
  return (done) => {
    if (performance.now() < due) return;
    due = performance.now() + (live ? 100 : 5000);
    const line = `${doing}: ${done.toLocaleString("en")} ${unit}…`;
    process.stderr.write(live ? `\r\x1b[K${line}` : `${line}\n`);
    progressShown = live;
  };
}
