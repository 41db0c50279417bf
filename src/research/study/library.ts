import type { Engine } from "../../handlers/commands/engine.js";
import type { StudyOptions } from "./question.js";
import type { Study } from "./result.js";

export type { Study, StudyOptions };

export interface StudyMethods {
  /** The figures of `council study --json`. With a `policy` it is a what-if. It writes nothing. */
  study(options?: StudyOptions): Promise<Study>;
  /** The page of `council study --report`, as HTML. */
  studyReport(options?: StudyOptions): Promise<string>;
}

export function studyMethods(engine: Engine): StudyMethods {
  const study: StudyMethods["study"] = async (options) => (await import("./study.js")).study(engine, options);
  return { study, studyReport: async (options) => (await import("./present/page.js")).pageOf(await study(options)) };
}
