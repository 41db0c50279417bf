import { openEventStoreDb } from "../../src/stores/eventstore/store.js";
import { storeConformance } from "../stores/conformance.js";
import { testStandIn } from "./support.js";

storeConformance("EventStoreDB's client on the stand-in", async () => {
  const { url } = await testStandIn();
  return () => openEventStoreDb(url, "create");
});

storeConformance("EventStoreDB's client on a stand-in that loses replies and connections", async () => {
  const { url, inject } = await testStandIn();
  const faults = ["lose-reply", "drop", "not-leader"];
  // A fault can fail every call under way, so there are fewer of them than one call has tries.
  const strikes = [4, 7, 11, 16, 27];
  let calls = 0;
  inject(() => (strikes.includes(++calls) ? faults[strikes.indexOf(calls) % faults.length] : undefined));
  return () => openEventStoreDb(url, "create");
});
