import { refuse } from "../errors.js";
import type { Entry } from "../facts.js";
import type { Terms } from "../terms.js";
import { fold, said } from "../thread.js";
import { type Data, MAX_COMMAND_BYTES } from "../vocabulary.js";
import { type Council, finalAnswer, pointsOf } from "./answers.js";
import type { Brief, Conversation } from "./schemas.js";

/** About 50,000 tokens, which any hosted model can read. A runner that knows its members says otherwise. */
const DEFAULT_ROOM = 200_000;

const bytesOf = (value: unknown): number => new TextEncoder().encode(JSON.stringify(value)).length;

/**
 * What a follow-up's members are told of the panel before it. It is copied into the brief, so that a prompt can be
 * built again from its own thread alone. The latest turns are kept first, and then the latest files.
 */
export function conversationAfter(transcript: readonly Entry[], brief: Data): Conversation {
  const parent = fold(transcript);
  if (parent.length === 0) refuse("THREAD_NOT_FOUND", `There is no thread ${brief.follows} to follow.`, "data.follows");
  if (parent.erased) refuse("THREAD_ERASED", "The panel that this follows was erased.", "data.follows");
  if (parent.brief?.protocol !== "panel") refuse("INVALID_COMMAND", "Only a panel can be followed up.", "data.follows");
  const { answer } = finalAnswer(parent as Council, transcript);
  if (parent.status === "open" && answer === null) {
    refuse("THREAD_OPEN", "The panel that this follows has no answer yet. Wait for it, or stop it.", "data.follows");
  }
  const { question = "", context, files, conversation } = said<Brief & Terms>(transcript, 0);
  // The asker read the reviewers' points under the answer, and may be asking about one.
  const [onlyHere, errors] = (["onlyHere", "errors"] as const).map((kind) =>
    pointsOf(parent as Council, transcript, kind).map(({ text }) => text),
  );
  const turns = [...(conversation?.turns ?? []), { question, answer, onlyHere, errors }];
  const given = [
    ...(conversation?.files ?? []),
    ...(context ? [{ name: "earlier context", text: context }] : []),
    ...(files ?? []),
  ];
  // A file that is sent again replaces its earlier self.
  const sentAgain = new Set(Array.isArray(brief.files) ? brief.files.map((file) => file?.name) : []);
  const attached = [
    ...new Map(given.map((file) => [file.name === "earlier context" ? file : file.name, file])).values(),
  ].filter(({ name }) => !sentAgain.has(name));

  let characters = typeof brief.conversationRoom === "number" ? brief.conversationRoom : DEFAULT_ROOM;
  let bytes = MAX_COMMAND_BYTES - bytesOf(brief) - 4096;
  function fits(part: object): boolean {
    const [length, size] = [JSON.stringify(part).length, bytesOf(part) + 1];
    if (length > characters || size > bytes) return false;
    characters -= length;
    bytes -= size;
    return true;
  }
  const kept = turns.slice(turns.findLastIndex((turn) => !fits(turn)) + 1);
  if (kept.length === 0) {
    refuse(
      "TOO_LARGE",
      "There is no room for even the last answer beside this question. Attach less, or ask afresh.",
      "data.follows",
    );
  }
  const keptFiles = attached.toReversed().filter(fits).reverse();
  const shortened =
    conversation?.shortened === true || kept.length < turns.length || keptFiles.length < attached.length;
  return { turns: kept, files: keptFiles, shortened };
}
