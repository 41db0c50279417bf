import { messageOf, refuse } from "../../domain/errors.js";
import { MAX_COMMAND_BYTES } from "../../domain/vocabulary.js";
import { tooLarge } from "./plain-json.js";

// Strict, so that text in another encoding is refused and not stored with its letters replaced.
const utf8 = new TextDecoder("utf-8", { fatal: true });

/** One command as it was sent. `bytes` is absent where a reader has already dropped it for its size. */
export function parseCommand(bytes: Uint8Array | undefined): unknown {
  if (!bytes || bytes.length > MAX_COMMAND_BYTES) return tooLarge();
  try {
    return JSON.parse(utf8.decode(bytes));
  } catch (error) {
    if (!(error instanceof SyntaxError))
      refuse("INVALID_COMMAND", "This is not UTF-8 text. Save it as UTF-8 and send it again.");
    return refuse("INVALID_COMMAND", `This is not valid JSON (${messageOf(error)}). Mend it and send it again.`);
  }
}
