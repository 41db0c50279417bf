import type { LedgerEvent } from "../../src/domain/facts.js";
import type { ProtocolName } from "../../src/domain/vocabulary.js";
import type { ConsultationRecord } from "../../src/projections/record-schema.js";
import { advisorView } from "./advisor.js";
import { crossModelView } from "./cross-model.js";
import { withSignOff } from "./sign-off.js";
import { specialistView } from "./specialist.js";
import type { ProtocolView, RecordOf } from "./view.js";

type Events = readonly LedgerEvent[];

const views: { readonly [Name in ProtocolName]: (record: RecordOf<Name>, events: Events) => ProtocolView } = {
  "cross-model": crossModelView,
  advisor: advisorView,
  specialist: specialistView,
};

const ownView = <Name extends ProtocolName>(name: Name, record: RecordOf<Name>, events: Events): ProtocolView =>
  views[name](record, events);

/** `events` are those that the record was made from. A council that was never convened has no view. */
export const viewOf = (record: ConsultationRecord, events: Events): ProtocolView | undefined =>
  record.protocol === null ? undefined : withSignOff(ownView(record.protocol, record, events), record, events);
