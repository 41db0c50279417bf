import type { IncomingMessage } from "node:http";
import { LedgerError, refuse } from "../domain/errors.js";
import { MAX_COMMAND_BYTES } from "../domain/vocabulary.js";
import { JsonSplitter, type Piece } from "../handlers/json-splitter.js";

const MAX_ARRAY_BYTES = 8 * 1024 * 1024;
export const MAX_ARRAY_COMMANDS = 1000;

const OPEN_LIST = "[".charCodeAt(0);
/** White space, and the bytes of a byte-order mark. */
const LEADING = new Set(Buffer.from(" \t\r\n\ufeff"));

const LIMITS = `One command may be at most ${MAX_COMMAND_BYTES / 1024} KiB, and an array at most ${MAX_ARRAY_COMMANDS} commands and ${MAX_ARRAY_BYTES / 2 ** 20} MiB. Shorten the text, or send several requests.`;

export interface Body {
  readonly isArray: boolean;
  readonly chunks: readonly Buffer[];
}

export const isDeclaredTooLarge = ({ headers }: IncomingMessage): boolean =>
  Number(headers["content-length"]) > MAX_ARRAY_BYTES;

/** It refuses as soon as the declared length or the bytes so far are too many. The first mark tells which limit holds. */
export function readBody(incoming: IncomingMessage): Promise<Body> {
  if (isDeclaredTooLarge(incoming)) refuse("TOO_LARGE", LIMITS);
  const declared = Number(incoming.headers["content-length"] ?? 0);
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    let firstMark: number | undefined;
    const take = (chunk: Buffer): void => {
      chunks.push(chunk);
      size += chunk.length;
      firstMark ??= chunk.find((byte) => !LEADING.has(byte));
      const most = firstMark === undefined || firstMark === OPEN_LIST ? MAX_ARRAY_BYTES : MAX_COMMAND_BYTES;
      if (Math.max(size, declared) <= most) return;
      incoming.off("data", take);
      chunks.length = 0;
      reject(new LedgerError("TOO_LARGE", LIMITS));
    };
    incoming.on("data", take);
    incoming.on("end", () => resolve({ isArray: firstMark === OPEN_LIST, chunks }));
    incoming.on("error", () => reject(new LedgerError("INVALID_COMMAND", "The request was cut short. Send it again.")));
  });
}

/** An array's items, unparsed, so that each is held to the size limit as it was sent. */
export async function itemsOf({ chunks }: Body, pause: () => unknown): Promise<Piece[]> {
  const splitter = new JsonSplitter(MAX_COMMAND_BYTES);
  const pieces: Piece[] = [];
  const add = (more: readonly Piece[]): void => {
    if (pieces.length + more.length > MAX_ARRAY_COMMANDS) refuse("TOO_LARGE", LIMITS);
    pieces.push(...more);
  };
  for (const chunk of chunks) {
    add(splitter.push(chunk));
    await pause();
  }
  add(splitter.end());
  if (splitter.unclosed) refuse("INVALID_COMMAND", "The array of commands never closes. Check its end.");
  return pieces;
}
