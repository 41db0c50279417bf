import { refuse } from "../../domain/errors.js";
import { CHAIR, type Data } from "../../domain/vocabulary.js";
import { requireEvents } from "../../handlers/storage.js";
import { cautions, findings } from "../../projections/panel/blocks.js";
import type { ConsultationRecord } from "../../projections/record-schema.js";
import { visible } from "../../projections/visible.js";
import { dollarWords, skipInWords, tokenWords } from "../../projections/wording.js";
import { loadConfig } from "../../runner/config-file.js";
import { panelBrief } from "../../runner/panel-brief.js";
import { CALLER, type Progress } from "../../runner/run.js";
import { asMissingThread, reading } from "../ledger.js";
import { print, printJson, tell } from "../output.js";
import { storeFlag } from "../show.js";
import { colours } from "../terminal.js";
import { filesIn, type RunFlags, rosterIn } from "./brief.js";
import { openView } from "./live.js";
import { closingOf } from "./open-blocks.js";
import { isPipedTo } from "./piped.js";
import { conclude, preflight, type Work } from "./run.js";
import { withRunner } from "./session.js";

interface AskFlags extends RunFlags {
  readonly follows?: string;
  readonly quick?: boolean;
}

type Panel = Extract<ConsultationRecord, { protocol: "panel" }>;

/** Markdown needs its line breaks and tabs. Any other control character could rewrite the screen. */
const printable = (text: string): string => text.replaceAll("\r", "").replace(/[^\n\t]+/g, visible);

const note = (text: string): string => `> **Note:** ${visible(text)}\n\n`;

/** One line, on which nothing but inline code can open a block or a tag. */
const item = (point: string): string =>
  `- ${visible(point.replace(/\s+/g, " ").trim())
    .replace(/^(?=```|~~~)/, "\\")
    .replace(/(?<![`\\])`[^`]+`(?!`)|\\.|</g, (part) => (part === "<" ? "&lt;" : part))}`;

/** What follows the answer, whatever the chair wrote. */
function afterword(record: Panel): string {
  const sections = findings(record)
    .filter(([, points]) => points.length > 0)
    .map(([heading, points]) => `## ${heading}\n\n${points.map(item).join("\n")}\n\n`);
  const members = record.answers.map(({ member }) => member).join(", ");
  return `\n\n${sections.join("")}---\n\nAnswered by ${members}. ${tokenWords(record)}, ${dollarWords(record.cost)}.`;
}

/** Shows the members' progress, and on a terminal then the final answer as it is written. */
function openScreen(streams: boolean, author: string): { show(progress: Progress): void; close(): string } {
  const view = openView();
  const lost: string[] = [];
  let shown: string | undefined;
  return {
    show(progress) {
      if (progress.kind === "seat" && progress.state === "skipped")
        lost.push(colours.yellow(note(`Lost: ${progress.actor}.`)));
      if (!streams || progress.kind !== "text" || progress.actor !== author)
        return void (shown === undefined && view.show(progress));
      if (shown === undefined) {
        view.close();
        process.stdout.write(`\n${lost.join("")}`);
      }
      shown = progress.reset ? "" : (shown ?? "") + progress.text;
      process.stdout.write(
        progress.reset ? `\n\n${note("That could not be used. It starts over.")}` : printable(progress.text),
      );
    },
    close() {
      view.close();
      return shown ?? "";
    },
  };
}

/** The record's answer, or as much of it as the screen does not show yet. */
function restOf(record: Panel, streamed: string): string {
  const answer = record.answer ?? "";
  if (
    streamed !== "" &&
    answer.startsWith(streamed.trimEnd()) &&
    (record.answerBy === null || record.members.length === 1)
  )
    return printable(answer.slice(streamed.length));
  const discarded = streamed === "" ? "" : `\n\n${note("The text above was not recorded.")}`;
  return discarded + cautions(record).map(note).join("") + printable(answer);
}

export async function watchPanel(flags: RunFlags, brief: Data, work: Work): Promise<void> {
  const [first, ...others] = brief.modelBindings as (string | { id: string })[];
  const author = others.length > 0 || !first ? CHAIR : typeof first === "string" ? first : first.id;
  const screen = openScreen(process.stdout.isTTY && !flags.json, author);
  const result = await work(screen.show).finally(screen.close);
  const [record, streamed] = [result.record as Panel, screen.close()];
  if (result.ending !== "closed" || record.answer === null) {
    if (streamed !== "") await print(`\n\n${note("The text above was not recorded.")}`.trimEnd());
    if (result.ending !== "closed") return conclude(result, flags);
    refuse(
      "RUN_FAILED",
      `There is no answer. ${record.skipped.map(skipInWords).join(" ")} To check the seats: council models`,
    );
  }
  process.exitCode = 0;
  if (flags.json) return void (await printJson(record));
  await print(restOf(record, streamed) + (await closingOf(printable(record.answer))) + afterword(record));
  const flag = storeFlag(flags);
  tell(`Every answer: council show ${record.threadId}${flag}`);
  tell(`To follow up: council ask "…" --follows ${record.threadId}${flag}`);
}

/** The paths to read, with standard input if something is piped in that no flag has claimed. */
async function pathsOf({ file = [], config }: AskFlags): Promise<string[] | undefined> {
  const claimed = [...file, config].some((path) => /^(-|\/dev\/(stdin|fd\/0))$/.test(path ?? ""));
  const paths = !claimed && (await isPipedTo()) ? [...file, "-"] : file;
  return paths.length > 0 ? paths : undefined;
}

async function briefOf(threadId: string, flags: AskFlags): Promise<Data | undefined> {
  let brief: Data | undefined;
  await reading(flags, async ({ store }) => {
    brief = (await requireEvents(store, threadId))[0]?.data;
  }).catch(asMissingThread);
  return brief;
}

export async function ask(question: string, flags: AskFlags): Promise<void> {
  const config = await loadConfig(flags.config);
  const files = await filesIn({ ...flags, file: await pathsOf(flags) });
  const asked = { ...flags, question, files, members: rosterIn(flags.members) };
  const data = await panelBrief(asked, (threadId) => briefOf(threadId, flags));
  if ((data.chair ?? config.chair) === CALLER)
    refuse("INVALID_USAGE", "A model writes a panel's answer. Name one with --chair.");
  const convening = { threadId: flags.thread, data };
  if (!(await preflight(config, convening, flags))) return;

  await withRunner(flags, config, "create", async (runner, options) =>
    watchPanel(flags, await runner.prepare(data), (onProgress) => runner.run(convening, { ...options, onProgress })),
  );
}
