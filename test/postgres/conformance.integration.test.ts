import { onTestFinished } from "vitest";
import { openPostgres } from "../../src/stores/postgres/open.js";
import { storeConformance } from "../stores/conformance.js";
import { projectionsConformance, treeConformance } from "../stores/derived-conformance.js";
import { usePostgres } from "./support.js";

const servers = usePostgres();

for (const via of ["postgres", "pgbouncer"]) {
  const factory = (portOf) => async () => {
    const url = await servers.newUrl(via);
    return async () => {
      const ledger = await openPostgres(url, "create");
      onTestFinished(ledger.store.close);
      return portOf(ledger);
    };
  };
  storeConformance(
    via,
    factory((ledger) => ledger.store),
  );
  projectionsConformance(
    via,
    factory((ledger) => ledger.projections()),
  );
  treeConformance(
    via,
    factory((ledger) => ledger.tree()),
  );
}
