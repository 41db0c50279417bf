import { parseAddress } from "../../src/stores/postgres/address.js";
import { connect } from "../../src/stores/postgres/connection.js";
import { logIn } from "../../src/stores/postgres/log.js";
import { openLogSchema } from "../../src/stores/postgres/log-schema.js";
import { storeConformance } from "../stores/conformance.js";
import { usePostgres } from "./support.js";

const servers = usePostgres();

for (const via of ["postgres", "pgbouncer"]) {
  storeConformance(via, async () => {
    const url = await servers.newUrl(via);
    return async () => {
      const db = connect(parseAddress(url));
      await openLogSchema(db, "create");
      return logIn(db);
    };
  });
}
