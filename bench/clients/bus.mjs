import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { clusterOf } from "../../dist/bus/cluster.js";
import { offsetsAt } from "../../dist/bus/tail.js";
import { bin } from "../support.mjs";

export function startWorker(brokers, prefix, store) {
  const child = spawn(process.execPath, [bin, "worker", "--brokers", brokers, "--prefix", prefix, "--store", store]);
  child.log = "";
  child.stderr.on("data", (text) => {
    child.log += text;
  });
  return child;
}

/** Waits until each of these topics has `goal` messages. */
export async function reached(kafka, worker, topics, goal) {
  const cluster = clusterOf(kafka);
  const length = async (topic) => [...(await offsetsAt(cluster, topic, "end")).values()].reduce((a, b) => a + b);
  try {
    for (; worker.exitCode === null; await sleep(50)) {
      let done = Number.POSITIVE_INFINITY;
      for (const topic of topics) done = Math.min(done, await length(topic));
      if (done >= goal) return { done, time: performance.now() };
    }
    throw new Error(`The worker stopped:\n${worker.log}`);
  } finally {
    await cluster.disconnect();
  }
}
