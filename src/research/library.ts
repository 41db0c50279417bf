import type { Sender } from "../domain/command.js";
import type { Engine } from "../handlers/commands/engine.js";
import type { Forked, ForkOptions } from "./fork.js";
import type { Imported } from "./import/import.js";
import type { ImportOptions } from "./import/options.js";
import { type StudyMethods, studyMethods } from "./study/library.js";

export interface ResearchMethods extends StudyMethods {
  /** A file or a thread that cannot be taken is listed under `refused`, and the rest go on. */
  import(files: string | readonly string[], options: ImportOptions): Promise<Imported>;
  fork(threadId: string, options: ForkOptions): Promise<Forked>;
}

const sender: Sender = { via: "library", role: "principal" };

export const researchMethods = (engine: Engine): ResearchMethods => ({
  async import(files, options) {
    const { importFiles } = await import("./import/import.js");
    return importFiles({ engine, store: engine.store, sender }, [files].flat(), options);
  },
  fork: async (threadId, options) => (await import("./fork.js")).fork(engine, sender, threadId, options),
  ...studyMethods(engine),
});
