import { refuse } from "../../domain/errors.js";

export const batch = async (_question: unknown, _flags: unknown): Promise<void> =>
  refuse("INVALID_USAGE", "This version cannot run a batch yet.");
