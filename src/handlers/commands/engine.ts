import { checkAccess } from "../../domain/access.js";
import { checked } from "../../domain/check.js";
import { type Command, type Reply, readCommand, type Sender } from "../../domain/command.js";
import type { Convening } from "../../domain/convene.js";
import { problemOf } from "../../domain/errors.js";
import { type Settings, settingsSchema } from "../../domain/settings.js";
import type { Storage } from "../storage.js";
import { plainJson } from "./plain-json.js";
import { newThreadId, randomHex } from "./random.js";
import { refusal } from "./replies.js";
import type { Executed, Writer } from "./writer.js";

export interface SendOptions {
  /** A fork convenes with its parent's seed, settings and versions. */
  readonly inherited?: Convening;
}

/** What a writer does unasked: signing checkpoints, and finishing erasures. */
export interface Upkeep {
  /** Takes up the erasures that others left pending. What it cannot finish stays pending, and it never rejects. */
  resumeErasures(): Promise<void>;
  /** For a restore, whose order an erasure's events must not enter. Erasures are taken up once it has succeeded. */
  without<Result>(work: () => Promise<Result>): Promise<Result>;
}

/** A ledger opened for writing. Every way in sends its commands through here. */
export interface Engine extends Storage {
  readonly settings: Settings;
  /**
   * Never rejects: every failure is a reply. Commands need not be awaited one by one, as each thread's are decided
   * in the order of the calls.
   */
  execute(command: unknown, sender: Sender, options?: SendOptions): Promise<Executed>;
  /** As `execute`, for a caller that needs only the reply. */
  send(command: unknown, sender: Sender, options?: SendOptions): Promise<Reply>;
  readonly upkeep: Upkeep;
}

/** Work that must follow a stored command before its reply may leave. */
export type FollowUp = (command: Command, stored: Promise<Executed>) => Promise<Executed>;

export const settingsIn = ({ policy, routing, actions }: Settings): Settings =>
  structuredClone(checked(settingsSchema, { policy, routing, actions }, "", "INVALID_CONFIG"));

export const commandHandler =
  (writer: Writer, settings: Settings, followUp: FollowUp): Engine["execute"] =>
  (sent, sender, options) => {
    try {
      const command = readCommand(plainJson(sent), newThreadId);
      checkAccess(command, sender.role, settings);
      const seed = command.type === "convene" ? Number.parseInt(randomHex(4), 16) : 0;
      return followUp(command, writer.write(command, { sender, settings, seed, ...options?.inherited }));
    } catch (error) {
      return Promise.resolve({ reply: refusal(sent, problemOf(error)) });
    }
  };
