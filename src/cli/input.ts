import { open } from "node:fs/promises";
import type { Readable } from "node:stream";
import { messageOf, refuse } from "../domain/errors.js";

/** A file's bytes, or those of stdin where there is no file or it is `-`. */
export async function openInput(file: string | undefined): Promise<Readable> {
  if (file === undefined || file === "-") return process.stdin;
  const handle = await open(file).catch((error: unknown) =>
    refuse("INVALID_INPUT", `Cannot read ${file} (${messageOf(error)}). Check the path.`),
  );
  if (!(await handle.stat()).isDirectory()) return handle.createReadStream({ highWaterMark: 256 * 1024 });
  await handle.close();
  return refuse("INVALID_INPUT", `${file} is a folder. Name a file in it.`);
}
