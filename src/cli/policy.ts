import { dirname } from "node:path";
import { messageOf, refuse } from "../domain/errors.js";
import { withGateRead } from "../handlers/gate-file.js";
import { jsonDocument } from "../research/text-file.js";

/** The value of `--policy`: JSON, or the path of a file that holds it. Its fields are checked where it is used. */
export async function readPolicy(textOrPath: string): Promise<object> {
  if (!/^\s*[{[]/.test(textOrPath)) {
    const content = (await jsonDocument(textOrPath)) as { maxError?: unknown } | null;
    // A gate's own file stands for the policy that names it.
    return content?.maxError === undefined
      ? withGateRead(content as object, dirname(textOrPath))
      : { gate: textOrPath };
  }
  try {
    return JSON.parse(textOrPath);
  } catch (error) {
    return refuse(
      "INVALID_USAGE",
      `--policy is not valid JSON (${messageOf(error)}). Write it as '{"earlyStop": true}'.`,
    );
  }
}
