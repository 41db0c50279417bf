import { recordAt } from "../../projections/moment.js";
import type { ConsultationRecord } from "../../projections/record-schema.js";
import { requireEvents, type Storage } from "../storage.js";

export const readRecord = async ({ store }: Storage, threadId: string, at?: number): Promise<ConsultationRecord> =>
  recordAt(await requireEvents(store, threadId), at);
