import type { Engine } from "../../handlers/engine.js";

export type StudyMethods = object;

export const studyMethods = (_engine: Engine): StudyMethods => ({});
