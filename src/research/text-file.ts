import { createReadStream } from "node:fs";
import { codeOf, messageOf, refuse } from "../domain/errors.js";
import { JsonSplitter, type Piece } from "../handlers/json-splitter.js";

/** No row or line that fits in commands comes near this. Past it, a reader stops instead of filling the memory. */
export const LONGEST_RECORD = 16 * 1024 * 1024;
const LONGEST_DOCUMENT = 256 * 1024 * 1024;

export interface JsonRecord {
  /** Its line, or its place in an array, from 1. */
  readonly line: number;
  readonly value?: unknown;
  /** In place of a value, where the line is not JSON. */
  readonly fault?: { readonly message: string; readonly text: string };
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** A UTF-8 file's text, piece by piece and without its byte-order mark. The path `-` is standard input. */
export async function* textOf(path: string): AsyncGenerator<string> {
  const utf8 = new TextDecoder("utf-8", { fatal: true });
  try {
    for await (const bytes of path === "-" ? process.stdin : createReadStream(path, { highWaterMark: 256 * 1024 }))
      yield utf8.decode(bytes, { stream: true });
    yield utf8.decode();
  } catch (error) {
    const code = codeOf(error);
    if (code === "ERR_ENCODING_INVALID_ENCODED_DATA")
      refuse("INVALID_INPUT", `${path} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, as "CSV UTF-8").`);
    if (code === "EISDIR") refuse("INVALID_INPUT", `${path} is a folder. Name the files in it.`);
    refuse("INVALID_INPUT", `Cannot read ${path} (${messageOf(error)}). Check the path.`);
  }
}

/** The start of a text, and the whole of it still to be read. A pipe cannot be read twice. */
export async function peek(pieces: AsyncGenerator<string>): Promise<{ start: string; whole: AsyncGenerator<string> }> {
  let start = "";
  while (start.length < 128 * 1024) {
    const piece = await pieces.next();
    if (piece.done) break;
    start += piece.value;
  }
  async function* whole(): AsyncGenerator<string> {
    try {
      yield start;
      yield* pieces;
    } finally {
      await pieces.return(undefined);
    }
  }
  return { start, whole: whole() };
}

function recordOf(text: string, line: number): JsonRecord {
  try {
    return { line, value: JSON.parse(text) };
  } catch (error) {
    return { line, fault: { message: `This is not valid JSON (${messageOf(error)}). Mend it or remove it.`, text } };
  }
}

export async function jsonDocument(path: string, pieces: AsyncIterable<string> = textOf(path)): Promise<unknown> {
  let text = "";
  for await (const piece of pieces) {
    text += piece;
    if (text.length > LONGEST_DOCUMENT)
      refuse("TOO_LARGE", `${path} is one JSON value of over 256 MiB. Split it, or save it as JSON Lines.`);
  }
  const { value, fault } = recordOf(text, 1);
  return fault ? refuse("INVALID_INPUT", `${path}: ${fault.message}`) : value;
}

/** The values of a JSON Lines file, or of one JSON array, in batches. */
export async function* jsonRecords(path: string, pieces = textOf(path)): AsyncGenerator<JsonRecord[]> {
  const { start, whole } = await peek(pieces);
  if (/^\s*\[\s*[{\]]/.test(start)) {
    yield ((await jsonDocument(path, whole)) as unknown[]).map((value, place) => ({ line: place + 1, value }));
    return;
  }
  const splitter = new JsonSplitter(LONGEST_RECORD, "lines");
  const recordsOf = (pieces: readonly Piece[]): JsonRecord[] =>
    pieces.flatMap(({ line, bytes }) => {
      if (!bytes) refuse("TOO_LARGE", `${path}, line ${line} is over 16 MiB long. Write one record a line.`);
      // Trimming also takes the byte-order mark of a file that was appended to another.
      const text = Buffer.from(bytes).toString().trim();
      return text ? recordOf(text, line) : [];
    });
  for await (const text of whole) yield recordsOf(splitter.push(Buffer.from(text)));
  yield recordsOf(splitter.end());
}
