import type { Engine } from "./engine.js";
import type { Verified } from "./verify.js";

export interface AuditMethods {
  verify(): Promise<Verified>;
}

export const auditMethods = (engine: Engine): AuditMethods => ({
  verify: async () => (await import("./verify.js")).verify(engine),
});
