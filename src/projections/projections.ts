import { refuse } from "../domain/errors.js";
import { advisorProjection } from "./advisor/projection.js";
import { crossModelProjection } from "./cross-model/projection.js";
import type { Projection } from "./projection.js";
import { specialistProjection } from "./specialist/projection.js";

const projections = new Map<string, Projection>([
  ["cross-model", crossModelProjection],
  ["advisor", advisorProjection],
  ["specialist", specialistProjection],
]);

export const projectionOf = (protocol: string): Projection =>
  projections.get(protocol) ??
  refuse("STORE_DAMAGED", `This version knows no ${protocol} protocol. Upgrade council-ledger, or run council verify.`);
