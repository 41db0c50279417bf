import { once } from "node:events";
import { tell } from "../output.js";

const PATIENCE_MS = 3000;

/**
 * Whether standard input has something to read. A caller may hand down a pipe that it never writes to or closes, so
 * the wait for the first byte has an end.
 */
export async function isPipedTo(patienceMs = PATIENCE_MS): Promise<boolean> {
  const { stdin } = process;
  if (stdin.isTTY) return false;
  const signal = AbortSignal.timeout(patienceMs);
  await Promise.race([once(stdin, "readable", { signal }), once(stdin, "end", { signal })]).catch(() => {});
  if (stdin.readableLength > 0) return true;
  if (signal.aborted)
    tell(`Standard input gave nothing in ${patienceMs / 1000} s, so it is not read. To wait for it, give --file -.`);
  stdin.destroy();
  return false;
}
