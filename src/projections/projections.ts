import { refuse } from "../domain/errors.js";
import type { ProtocolName } from "../domain/vocabulary.js";
import { advisorProjection } from "./advisor/projection.js";
import { crossModelProjection } from "./cross-model/projection.js";
import { panelProjection } from "./panel/projection.js";
import type { Projection } from "./projection.js";
import { specialistProjection } from "./specialist/projection.js";

const projections: Readonly<Record<ProtocolName, Projection>> = {
  "cross-model": crossModelProjection,
  advisor: advisorProjection,
  specialist: specialistProjection,
  panel: panelProjection,
};

export const projectionOf = (protocol: string): Projection =>
  Object.hasOwn(projections, protocol)
    ? projections[protocol as ProtocolName]
    : refuse(
        "STORE_DAMAGED",
        `This version knows no ${protocol} protocol. Upgrade council-ledger, or run council verify.`,
      );
