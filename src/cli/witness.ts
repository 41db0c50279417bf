import { existsSync } from "node:fs";
import type { Witness } from "../audit/checkpoints/witness.js";
import { refuse } from "../domain/errors.js";
import type { VerbOptions } from "./define.js";
import { openInput } from "./input.js";

export interface WitnessOptions extends VerbOptions {
  readonly checkpoint?: string;
  readonly key?: string;
}

const MOST_NOTE_BYTES = 64 * 1024;

/** A whole file as text. One that is too large is refused before it is all read. */
export async function readWhole(file: string, what: string, mostBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of await openInput(file)) {
    size += chunk.length;
    if (size > mostBytes) refuse("TOO_LARGE", `${file} is too large to be ${what}. Check the path.`);
    chunks.push(chunk);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    return refuse("INVALID_INPUT", `${file} is not UTF-8 text, so it is not ${what}. Save it as UTF-8.`);
  }
}

export const readCheckpoint = async (file: string | undefined): Promise<string | undefined> =>
  file === undefined ? undefined : readWhole(file, "a checkpoint", MOST_NOTE_BYTES);

export async function readWitness({ checkpoint, key }: WitnessOptions): Promise<Witness> {
  if (checkpoint !== undefined && key === undefined)
    refuse("INVALID_USAGE", "--checkpoint needs --key: the verifier key that you kept.");
  return {
    checkpoint: await readCheckpoint(checkpoint),
    key: key !== undefined && existsSync(key) ? await readWhole(key, "a verifier key", MOST_NOTE_BYTES) : key,
  };
}
