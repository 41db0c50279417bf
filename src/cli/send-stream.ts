import type { Readable } from "node:stream";
import type { Reply } from "../domain/command.js";
import { problemOf } from "../domain/errors.js";
import { MAX_COMMAND_BYTES } from "../domain/vocabulary.js";
import { parseCommand } from "../handlers/commands/parse.js";
import { refusal } from "../handlers/commands/replies.js";
import { JsonSplitter, type Piece } from "../handlers/json-splitter.js";

export type Send = (command: unknown) => Promise<Reply>;

/** A refusal also says where its command stood. */
export type LineReply = Reply & { readonly line?: number };

const leavesOutcomeUnknown = (reply: Reply): boolean => !reply.ok && reply.error.code === "STORE_UNAVAILABLE";

const located = (reply: Reply, line: number): LineReply =>
  reply.ok ? reply : { ...reply, line, error: Object.assign({ line }, reply.error) };

async function sendPiece({ line, bytes }: Piece, send: Send): Promise<LineReply> {
  try {
    return located(await send(parseCommand(bytes)), line);
  } catch (error) {
    return located(refusal(undefined, problemOf(error)), line);
  }
}

/**
 * Sends each command of a stream, and yields the replies in order as they become durable. All that has arrived
 * together is sent together, so that it can share a commit. It ends early if the store fails.
 */
export async function* sendStream(input: Readable, send: Send): AsyncGenerator<LineReply[]> {
  const splitter = new JsonSplitter(MAX_COMMAND_BYTES);
  for await (const pieces of splitter.split(input)) {
    const replies = await Promise.all(pieces.map((piece) => sendPiece(piece, send)));
    const failed = replies.findIndex(leavesOutcomeUnknown);
    if (replies.length > 0) yield failed < 0 ? replies : replies.slice(0, failed + 1);
    if (failed >= 0) return;
  }
  if (splitter.unclosed) {
    const message = "The array of commands never closes, so the input may be cut short. Check its end.";
    yield [located(refusal(undefined, { code: "INVALID_COMMAND", message }), splitter.currentLine)];
  }
}
