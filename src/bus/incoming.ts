import { hash } from "node:crypto";
import type { KafkaMessage } from "kafkajs";
import { readCommand } from "../domain/command.js";
import { type Problem, problemOf, refuse } from "../domain/errors.js";
import { parseCommand } from "../handlers/commands/parse.js";
import { plainJson } from "../handlers/commands/plain-json.js";
import { correlationOf, MOST_LABEL_BYTES } from "./outgoing.js";

/** A message's JSON object, which the engine has yet to judge, or why it holds none. */
export type Incoming =
  | { readonly command: Record<string, unknown>; readonly problem?: undefined }
  | { readonly command?: undefined; readonly problem: Problem };

function objectIn(message: KafkaMessage): Record<string, unknown> {
  if (!message.value?.length) refuse("INVALID_COMMAND", "This message is empty. Send one command as its value.");
  if ((correlationOf(message)?.length ?? 0) > MOST_LABEL_BYTES)
    refuse("TOO_LARGE", `A correlation-id may be at most ${MOST_LABEL_BYTES / 1024} KiB. Shorten it.`);
  const value = parseCommand(message.value);
  if (typeof value === "object" && value !== null && !Array.isArray(value)) return value as Record<string, unknown>;
  return refuse("INVALID_COMMAND", "A message holds one command, as a JSON object. Send each in a message of its own.");
}

/** Missing ids are made from the message's place, so that a redelivery is the same command. */
export function readMessage(topic: string, partition: number, message: KafkaMessage): Incoming {
  try {
    const command = objectIn(message);
    const place = (): string =>
      hash("sha256", `${topic}/${partition}/${message.offset}/${message.timestamp}`).slice(0, 24);
    command.id ??= `bus-${place()}`;
    if (command.type === "convene") command.threadId ??= `t-${place()}`;
    return { command };
  } catch (error) {
    return { problem: problemOf(error) };
  }
}

/** Whether a refused object was a command at all, and so is no dead letter. */
export function isCommand(value: unknown): boolean {
  try {
    readCommand(plainJson(value), () => "");
    return true;
  } catch {
    return false;
  }
}
