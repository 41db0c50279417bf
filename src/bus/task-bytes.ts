// A reply holds each member's words many times: in every reader's packet and, escaped twice, in every prompt. Here each
// text is escaped and encoded once, and a task is put together from those bytes.
import { jsonText, withMarksEscaped } from "../domain/json-text.js";
import { type OwedTurn, packetOf } from "../domain/next.js";
import { promptOf, quoteOnOneLine } from "../domain/prompt.js";
import type { Bytes } from "./record-batch.js";

export const bytesOf = (text: string): Bytes =>
  Buffer.byteLength(text) === text.length ? text : Buffer.from(text).toString("latin1");

const MOST_REMEMBERED_BYTES = 2 * 1024 * 1024;

function remembering(write: (text: string) => Bytes): (text: string) => Bytes {
  const written = new Map<string, Bytes>();
  let size = 0;
  return (text) => {
    let bytes = written.get(text);
    if (bytes === undefined) {
      if (size > MOST_REMEMBERED_BYTES) {
        written.clear();
        size = 0;
      }
      bytes = write(text);
      size += bytes.length;
      written.set(text, bytes);
    }
    return bytes;
  };
}

export type TaskWriter = (turn: OwedTurn) => Bytes;

/** Gives the JSON of `taskOf(turn)`. It remembers texts, which may be erased later, so use one for a batch and drop it. */
export function createTaskWriter(): TaskWriter {
  const quote = remembering((text) => bytesOf(quoteOnOneLine(text)));
  const words = remembering((text) => quote(text).slice(1, -1));
  const quoteTwice = remembering((text) => withMarksEscaped(quote(text)));
  const escaped = remembering(withMarksEscaped);
  return ({ heading, assignment }) => {
    const packet = jsonText(packetOf(assignment), quote);
    const schema = bytesOf(JSON.stringify(assignment.schema));
    const prompt = promptOf(assignment, { words, quote: quoteTwice, schema: () => escaped(schema) });
    return `${bytesOf(JSON.stringify(heading)).slice(0, -1)},"packet":${packet},"prompt":"${prompt}","schema":${schema}}`;
  };
}
