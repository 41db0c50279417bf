// Apache Kafka on loopback, from Maven Central's jars. It needs Java 25, and Maven the first time.
import { execFile, spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { closeSync, existsSync, mkdirSync, mkdtempSync, openSync, readFileSync } from "node:fs";
import { rename, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const pom = fileURLToPath(new URL("pom.xml", import.meta.url));
const START_MS = 150_000;

const lastLines = (text) => text.trim().split("\n").slice(-15).join("\n");

async function run(program, args, purpose) {
  try {
    await promisify(execFile)(program, args);
  } catch (error) {
    if (error.code === "ENOENT") throw new Error(`Cannot ${purpose}: ${program} is not installed.`);
    throw new Error(`Cannot ${purpose}:\n${lastLines(`${error.stdout}${error.stderr}`)}`);
  }
}

/** The class path. The jars are fetched once for each version of the pom. */
async function fetchJars() {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "council-ledger");
  const jars = join(cache, `kafka-${createHash("sha256").update(readFileSync(pom)).digest("hex").slice(0, 12)}`);
  if (!existsSync(jars)) {
    console.error(`Fetching Kafka's jars into ${jars}…`);
    mkdirSync(cache, { recursive: true });
    // Renamed when whole, so that an interrupted download is never taken for a finished one.
    const partial = mkdtempSync(`${jars}-`);
    try {
      const goal = ["-B", "-q", "-f", pom, "dependency:copy-dependencies", `-DoutputDirectory=${partial}`];
      await run("mvn", goal, "fetch Kafka");
      if (!existsSync(jars)) await rename(partial, jars);
    } finally {
      await rm(partial, { recursive: true, force: true });
    }
  }
  return join(jars, "*");
}

/** A port on loopback that is free now: this one, or any. */
export async function freePort(wanted = 0) {
  const server = createServer().listen(wanted, "127.0.0.1");
  await once(server, "listening").catch(() => {
    throw new Error(`Cannot start Kafka: port ${wanted} is in use.`);
  });
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** With `secure`, a second listener is added under that name, for which `settings` hold the rest. */
function properties({ dir, port, controllerPort, secure, settings }) {
  const clients = [`PLAINTEXT://127.0.0.1:${port}`, ...(secure ? [secure] : [])];
  return Object.entries({
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.quorum.voters": `1@127.0.0.1:${controllerPort}`,
    "controller.listener.names": "CONTROLLER",
    listeners: [...clients, `CONTROLLER://127.0.0.1:${controllerPort}`],
    "advertised.listeners": clients,
    "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
    "log.dirs": join(dir, "data").replaceAll("\\", "/"),
    "auto.create.topics.enable": false,
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "group.initial.rebalance.delay.ms": 0,
    ...settings,
  })
    .map(([name, value]) => `${name}=${value}\n`)
    .join("");
}

const newClusterId = () => randomBytes(16).toString("base64url");

/** Resolves once the broker serves. Its data and log are kept in `dir`, and are taken up again if they are there. */
export async function startBroker({ dir: given, port: wanted, secure, settings, formatFlags = [], ...cluster }) {
  const { clusterId = newClusterId(), controllerPort = await freePort() } = cluster;
  const dir = resolve(given);
  const java = ["-Xmx512m", "-XX:+UseSerialGC", "-Dlog4j2.level=INFO", "-cp", await fetchJars()];
  const [config, log] = [join(dir, "server.properties"), join(dir, "broker.log")];
  const port = await freePort(wanted);
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  await writeFile(config, properties({ dir, port, controllerPort, secure, settings }));
  if (!existsSync(join(dir, "data/meta.properties"))) {
    const format = ["format", `--cluster-id=${clusterId}`, "--config", config];
    await run("java", [...java, "kafka.tools.StorageTool", ...format, ...formatFlags], "prepare Kafka's data folder");
  }

  let child;
  const abandon = () => child.kill("SIGKILL");
  const running = () => child.exitCode === null && child.signalCode === null;
  const broker = {
    address: `127.0.0.1:${port}`,
    log,
    async start() {
      const output = openSync(log, "w");
      child = spawn("java", [...java, "kafka.Kafka", config], { stdio: ["ignore", output, output] });
      closeSync(output);
      await once(child, "spawn").catch(() => {
        throw new Error("Cannot start Kafka: java is not installed.");
      });
      process.once("exit", abandon);
      broker.ended = once(child, "exit").then(() => process.off("exit", abandon));
      const deadline = Date.now() + START_MS;
      while (!readFileSync(log, "utf8").includes("Kafka Server started")) {
        if (!running() || Date.now() > deadline) {
          abandon();
          throw new Error(`Kafka did not start. The end of ${log}:\n${lastLines(readFileSync(log, "utf8"))}`);
        }
        await sleep(100);
      }
    },
    async stop(signal = "SIGTERM") {
      child.kill(signal);
      await broker.ended;
    },
  };
  await broker.start();
  return broker;
}

/** Three brokers, any one of which may be down. */
export async function startCluster(dir) {
  await fetchJars();
  const clusterId = newClusterId();
  const controllerPorts = [await freePort(), await freePort(), await freePort()];
  const shared = {
    "controller.quorum.voters": controllerPorts.map((port, place) => `${place + 1}@127.0.0.1:${port}`),
    "offsets.topic.replication.factor": 3,
  };
  return Promise.all(
    controllerPorts.map((controllerPort, place) => {
      const settings = { ...shared, "node.id": place + 1 };
      return startBroker({ dir: join(dir, String(place + 1)), clusterId, controllerPort, settings });
    }),
  );
}
