import type { Sender } from "../domain/command.js";
import type { Engine } from "../handlers/commands/engine.js";
import type { Calibrated, CalibrateOptions } from "./calibrate/calibrate.js";
import type { Forked, ForkOptions } from "./fork.js";
import type { Imported } from "./import/import.js";
import type { ImportOptions } from "./import/options.js";
import type { Study } from "./study/figures.js";
import type { StudyOptions } from "./study/options.js";

export type { Calibrated, CalibrateOptions, Study, StudyOptions };

export interface ResearchMethods {
  /** A file or a thread that cannot be taken is listed under `refused`, and the rest go on. */
  import(files: string | readonly string[], options: ImportOptions): Promise<Imported>;
  fork(threadId: string, options: ForkOptions): Promise<Forked>;
  /** The figures of `council study --json`. With a `policy` it is a what-if. It writes nothing. */
  study(options?: StudyOptions): Promise<Study>;
  /** The page of `council study --report`, as HTML. */
  studyReport(options?: StudyOptions): Promise<string>;
  /** Learns a gate from the outcomes. The result has no `gate` if none can be certified. It writes nothing. */
  calibrate(options: CalibrateOptions): Promise<Calibrated>;
}

const sender: Sender = { via: "library", role: "principal" };

export const researchMethods = (engine: Engine): ResearchMethods => ({
  async import(files, options) {
    const { importFiles } = await import("./import/import.js");
    return importFiles({ engine, store: engine.store, sender }, [files].flat(), options);
  },
  fork: async (threadId, options) => (await import("./fork.js")).fork(engine, sender, threadId, options),
  study: async (options) => (await import("./study/study.js")).study(engine, options),
  calibrate: async (options) => (await import("./calibrate/calibrate.js")).calibrate(engine, options),
  async studyReport(options) {
    const [{ study }, { pageOf }] = await Promise.all([import("./study/study.js"), import("./study/present/page.js")]);
    return pageOf(await study(engine, options));
  },
});
