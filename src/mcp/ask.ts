import { homedir } from "node:os";
import { relative } from "node:path";
import { z } from "zod";
import { refuse } from "../domain/errors.js";
import { identifier, text, threadId, words } from "../domain/fields.js";
import type { Data } from "../domain/vocabulary.js";
import { newThreadId } from "../handlers/commands/random.js";
import { requireEvents } from "../handlers/storage.js";
import { cautions } from "../projections/panel/blocks.js";
import { skipInWords } from "../projections/wording.js";
import { type AttachedFile, readFiles } from "../runner/files.js";
import { panelBrief } from "../runner/panel-brief.js";
import { CALLER, type RunResult } from "../runner/run.js";
import { fitted, ROOM } from "./bounds.js";
import { ASK } from "./guide.js";
import { storageFor } from "./read.js";
import { endingOf, followRun, waitSeconds } from "./run.js";
import { argumentsOf, type Tool } from "./tool.js";

const input = z.strictObject({
  question: words.optional().describe("All that the members need to know. They see nothing of your conversation."),
  paths: z.array(text).max(1000).optional().describe("Files or folders within the working folder, for them to read."),
  members: z.array(identifier).optional().describe("Models' names. By default the configured ones."),
  chair: identifier.optional().describe("The model that merges the answers."),
  follows: threadId.optional().describe("An earlier ask's threadId, to carry that conversation on."),
  quick: z.boolean().optional().describe("Skip the members' review of each other."),
  threadId: threadId.optional().describe("Alone, to go on waiting for an ask that is running."),
  waitSeconds,
});

/** Files go to other companies' servers, so an agent may send only what belongs to the project that it works in. */
function readWithinProject(paths: readonly string[], store: string, leftOut: string[]): Promise<AttachedFile[]> {
  const within = process.cwd();
  // Some hosts start their servers in the home folder, or at the root.
  if (paths.length > 0 && !relative(within, homedir()).startsWith(".."))
    refuse("FORBIDDEN", `The server runs in ${within}, which is no project's folder, so it reads no files.`, "paths");
  const exclude = [store, process.env.COUNCIL_SIGNING_KEY || store];
  return readFiles(paths, { within, exclude, onSkip: (name, why) => leftOut.push(`${name}: ${why}`) });
}

function answerOf(result: RunResult): object {
  const { record, ending } = result;
  if (ending !== "closed" || record.protocol !== "panel") return endingOf(result);
  const { threadId, answer, onlyHere, errors, ranking, cost, files } = record;
  if (answer === null) {
    const message = `There is no answer. ${record.skipped.map(skipInWords).join(" ")}`;
    return { ok: false, ending, threadId, cost, error: { code: "RUN_FAILED", message } };
  }
  return { ok: true, ending, threadId, cautions: cautions(record), answer, onlyHere, errors, ranking, cost, files };
}

export const askTool = (store: string): Tool => ({
  name: "council_ask",
  title: "Ask several models",
  description: ASK,
  input,
  annotations: { destructiveHint: false, openWorldHint: true },
  async answer(given, call) {
    const asked = argumentsOf(input, given);
    const { question, threadId = newThreadId(), paths = [] } = asked;
    if (!question && (!asked.threadId || paths.length > 0))
      refuse("INVALID_INPUT", "Give question, or threadId alone to go on waiting.", "question");
    if (asked.chair === CALLER) refuse("INVALID_INPUT", "A model writes a panel's answer. Name one.", "chair");
    const leftOut: string[] = [];
    const files = await readWithinProject(paths, store, leftOut);
    const briefOf = async (id: string): Promise<Data | undefined> =>
      (await requireEvents((await storageFor(call, id)).store, id))[0]?.data;
    const convening = question ? { threadId, data: await panelBrief({ ...asked, files }, briefOf) } : undefined;
    const result = await followRun(call, { threadId, convening, chair: undefined }, asked.waitSeconds, answerOf);
    return fitted({ ...result, ...(leftOut.length > 0 && { leftOut }) }, ROOM);
  },
});
