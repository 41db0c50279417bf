import type { Engine } from "../handlers/engine.js";

export type RunnerMethods = object;

export const runnerMethods = (_engine: Engine): RunnerMethods => ({});
