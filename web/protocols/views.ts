import type { LedgerEvent } from "../../src/domain/facts.js";
import type { ConsultationRecord } from "../../src/projections/record-schema.js";
import { advisorView } from "./advisor.js";
import { crossModelView } from "./cross-model.js";
import { specialistView } from "./specialist.js";
import type { ProtocolView } from "./view.js";

/** `events` are those that the record was made from. A council that was never convened has no view. */
export function viewOf(record: ConsultationRecord, events: readonly LedgerEvent[]): ProtocolView | undefined {
  switch (record.protocol) {
    case "cross-model":
      return crossModelView(record, events);
    case "advisor":
      return advisorView(record, events);
    case "specialist":
      return specialistView(record, events);
    default:
      return undefined;
  }
}
