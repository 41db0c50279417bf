import type { Engine } from "../handlers/engine.js";

export type ResearchMethods = object;

export const researchMethods = (_engine: Engine): ResearchMethods => ({});
