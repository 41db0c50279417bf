import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { Kafka, KafkaConfig, SASLOptions } from "kafkajs";
import { LedgerError, messageOf, quoted, refuse } from "../domain/errors.js";
import { quietIdleConnections } from "./patches.js";

const require = createRequire(import.meta.url);
export const kafkajs: typeof import("kafkajs") = require("kafkajs");
quietIdleConnections();

export interface BusAddress {
  /** `HOST:PORT`, several split by commas, or a list. */
  readonly brokers: string | readonly string[];
  /** What the topics' names start with. It defaults to `council`. */
  readonly prefix?: string | undefined;
  /** In place of the `COUNCIL_KAFKA_TLS…` variables. */
  readonly ssl?: KafkaConfig["ssl"];
  /** In place of the `COUNCIL_KAFKA_SASL…` variables. */
  readonly sasl?: SASLOptions | undefined;
}

const setting = (name: string): string | undefined => process.env[`COUNCIL_KAFKA_${name}`] || undefined;

function settingFile(name: string): Buffer | undefined {
  const path = setting(name);
  try {
    return path === undefined ? undefined : readFileSync(path);
  } catch (error) {
    return refuse("INVALID_CONFIG", `Cannot read COUNCIL_KAFKA_${name} (${messageOf(error)}). Check the path.`);
  }
}

/** A password never travels in the clear unless `COUNCIL_KAFKA_TLS=false` says so. */
function tlsFromEnvironment(hasPassword: boolean): KafkaConfig["ssl"] {
  const files = { ca: settingFile("TLS_CA"), cert: settingFile("TLS_CERT"), key: settingFile("TLS_KEY") };
  const wanted = setting("TLS")?.toLowerCase() ?? String(hasPassword || Object.values(files).some(Boolean));
  if (wanted === "true" || wanted === "1") return files;
  if (wanted === "false" || wanted === "0") return false;
  return refuse("INVALID_CONFIG", "COUNCIL_KAFKA_TLS must be true or false.");
}

function saslFromEnvironment(): SASLOptions | undefined {
  const [given, username, password] = ["MECHANISM", "USERNAME", "PASSWORD"].map((name) => setting(`SASL_${name}`));
  if (!given && !username && !password) return undefined;
  const mechanism = given?.toLowerCase() ?? "plain";
  if (mechanism !== "plain" && mechanism !== "scram-sha-256" && mechanism !== "scram-sha-512")
    refuse("INVALID_CONFIG", "COUNCIL_KAFKA_SASL_MECHANISM must be plain, scram-sha-256 or scram-sha-512.");
  if (!username || !password)
    refuse("INVALID_CONFIG", "Set both COUNCIL_KAFKA_SASL_USERNAME and COUNCIL_KAFKA_SASL_PASSWORD.");
  return { mechanism, username, password } as SASLOptions;
}

function brokerList(brokers: BusAddress["brokers"]): string[] {
  const list = String(brokers ?? "").split(",");
  return list.map((given) => {
    const port = Number(/^[\w.-]+:(\d+)$/.exec(given.trim())?.[1]);
    if (port > 0 && port < 65_536) return given.trim();
    // Whatever stands before an @ may be a password.
    return refuse("INVALID_USAGE", `${quoted(given.replace(/.*@/, "…@"))} names no broker. Write it as HOST:PORT.`);
  });
}

/** Connects nothing yet. Its own retries are brief, since its callers know how long a fault is worth waiting for. */
export function kafkaAt({ brokers, ssl, sasl = saslFromEnvironment() }: BusAddress): Kafka {
  return new kafkajs.Kafka({
    clientId: "council-ledger",
    brokers: brokerList(brokers),
    ssl: ssl ?? tlsFromEnvironment(sasl !== undefined),
    sasl,
    connectionTimeout: 10_000,
    retry: { retries: 3, initialRetryTime: 100, maxRetryTime: 1000 },
    logLevel: kafkajs.logLevel.NOTHING,
  });
}

/** kafkajs wraps a fault once for each layer that retried it. */
export function rootCause(error: unknown): Error & { readonly type?: string } {
  const { cause, errors } = error as { cause?: unknown; errors?: unknown[] };
  const inner = cause ?? errors?.[0];
  return inner instanceof Error ? rootCause(inner) : (error as Error);
}

export function busFault(error: unknown): LedgerError {
  if (error instanceof LedgerError) return error;
  const { message, type, name, broker } = rootCause(error) as Error & { type?: string; broker?: string };
  const where = broker ? ` at ${broker}` : "";
  return /SASL|AUTHORIZATION/.test(`${name} ${type}`) || /certificate/.test(message)
    ? new LedgerError(
        "INVALID_CONFIG",
        `Cannot sign in to Kafka${where} or use its topics (${message}). Check the COUNCIL_KAFKA_… variables and this user's rights.`,
      )
    : new LedgerError(
        "STORE_UNAVAILABLE",
        `Cannot use Kafka${where} (${message}). Check that it runs there, and whether it wants TLS.`,
      );
}

export const isOutage = (error: unknown): boolean => error instanceof LedgerError && error.code === "STORE_UNAVAILABLE";
