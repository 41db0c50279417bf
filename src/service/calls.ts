import type { Data } from "../domain/vocabulary.js";
import type { Attempt } from "../runner/attempts.js";

/** The runner's account of one turn's attempts, as it stands in an event's data. */
export interface CallRecord {
  readonly seat: string;
  readonly task: string;
  readonly provider: string;
  readonly model: string | null;
  readonly attempts: readonly Attempt[];
}

/** Only for commands that the runner sent: anyone else's payload may hold anything under these keys. */
export const callsIn = (data: Data | null | undefined): CallRecord[] =>
  [data?.calls ?? data?.call ?? []].flat().filter(Boolean) as CallRecord[];
