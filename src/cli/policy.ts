import { messageOf, refuse } from "../domain/errors.js";
import { jsonDocument } from "../research/text-file.js";

/** The value of `--policy`: JSON, or the path of a file that holds it. Its fields are checked where it is used. */
export async function readPolicy(textOrPath: string): Promise<object> {
  if (!/^\s*[{[]/.test(textOrPath)) return (await jsonDocument(textOrPath)) as object;
  try {
    return JSON.parse(textOrPath);
  } catch (error) {
    return refuse(
      "INVALID_USAGE",
      `--policy is not valid JSON (${messageOf(error)}). Write it as '{"earlyStop": true}'.`,
    );
  }
}
