import type { LedgerEvent } from "../../src/domain/facts.js";
import type { ProtocolName } from "../../src/domain/vocabulary.js";
import type { ConsultationRecord } from "../../src/projections/record-schema.js";
import { advisorView } from "./advisor.js";
import { crossModelView } from "./cross-model.js";
import { panelView } from "./panel.js";
import { withSignOff } from "./sign-off.js";
import { specialistView } from "./specialist.js";
import type { AdviceView, ProtocolView, RecordOf } from "./view.js";

export type View = ProtocolView | AdviceView;
type Events = readonly LedgerEvent[];

const views: { readonly [Name in ProtocolName]: (record: RecordOf<Name>, events: Events) => View } = {
  "cross-model": crossModelView,
  advisor: advisorView,
  specialist: specialistView,
  panel: panelView,
};

const ownView = <Name extends ProtocolName>(name: Name, record: RecordOf<Name>, events: Events): View =>
  views[name](record, events);

/** `events` are those that the record was made from. A council that was never convened has no view. */
export function viewOf(record: ConsultationRecord, events: Events): View | undefined {
  if (record.protocol === null) return undefined;
  const view = ownView(record.protocol, record, events);
  return "advice" in view ? view : withSignOff(view, record, events);
}
