import { hash } from "node:crypto";
import { LedgerError, messageOf } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import { isErased } from "../domain/thread.js";
import { canonicalJson } from "./canonical.js";

/** An event as stores keep it: the exact text that was hashed, and apart from it the text that can be erased. */
export interface SealedEvent {
  readonly threadId: string;
  readonly seq: number;
  /** The canonical JSON of the event without `data`, `salt` and `hash`. */
  readonly record: string;
  readonly hash: string;
  /** The canonical JSON of `data`. It and the salt are absent once erased, and where they were not asked for. */
  readonly text?: string | undefined;
  readonly salt?: string | undefined;
}

const SALT_BYTES = 32;
const scratch = Buffer.allocUnsafeSlow(64 * 1024);

/** SHA-256(salt ‖ text), with the salt hashed as bytes. */
export function commitmentOf(salt: string, text: string): string {
  const most = SALT_BYTES + text.length * 3;
  const buffer = most <= scratch.length ? scratch : Buffer.allocUnsafe(most);
  const saltEnd = buffer.write(salt, 0, SALT_BYTES, "hex");
  return hash("sha256", buffer.subarray(0, saltEnd + buffer.write(text, saltEnd)));
}

/** An RFC 6962 leaf hash. */
export const hashOf = (record: string): string => hash("sha256", `\0${record}`);

export type Header = Omit<LedgerEvent, "commitment" | "data" | "salt" | "hash">;

export function seal(header: Header, text: string, salt: string): SealedEvent & { readonly commitment: string } {
  const commitment = commitmentOf(salt, text);
  const record = canonicalJson({ ...header, commitment });
  return { threadId: header.threadId, seq: header.seq, record, hash: hashOf(record), text, salt, commitment };
}

/** The other way round from `unseal`, for an event that comes from outside. It keeps the hash as given. */
export function asSealed({ data, salt, hash, ...record }: LedgerEvent): SealedEvent {
  return {
    threadId: record.threadId,
    seq: record.seq,
    record: canonicalJson(record),
    hash,
    text: data && canonicalJson(data),
    salt,
  };
}

export function unseal({ threadId, seq, record, hash, text, salt }: SealedEvent): LedgerEvent {
  try {
    const event = JSON.parse(record);
    if (typeof event.facts.status !== "string") throw new Error("it has no status");
    if (text !== undefined) {
      event.data = JSON.parse(text);
      event.salt = salt;
    }
    event.hash = hash;
    return event;
  } catch (error) {
    throw new LedgerError(
      "STORE_DAMAGED",
      `Event ${seq} of thread ${threadId} cannot be read (${messageOf(error)}). Run council verify.`,
    );
  }
}

/** Text that an unfinished erasure has yet to remove is left out already. */
export const withoutErasedText = (events: LedgerEvent[]): LedgerEvent[] =>
  isErased(events) ? events.map(({ data, salt, ...event }) => event) : events;

export const unsealThread = (sealed: readonly SealedEvent[]): LedgerEvent[] => withoutErasedText(sealed.map(unseal));

/** The event as one line of JSON, made from the stored text without parsing it. */
export function eventLine({ record, hash, text, salt }: SealedEvent): string {
  const said = text === undefined ? "" : `,"data":${text},"salt":"${salt}"`;
  return `${record.slice(0, -1)}${said},"hash":"${hash}"}`;
}
