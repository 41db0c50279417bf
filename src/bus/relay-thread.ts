import { workerData } from "node:worker_threads";
import { openStore } from "../stores/open.js";
import { answerCalls } from "../stores/thread-calls.js";
import { createRelay, type RelayJob } from "./relay.js";

const { location, address }: RelayJob = workerData;
const { store } = await openStore(location, "existing");
await answerCalls(createRelay(store, address));
await store.close();
