import { existsSync } from "node:fs";
import { homedir } from "node:os";

const sockets = [
  "/var/run/docker.sock",
  `${homedir()}/.docker/run/docker.sock`,
  `${process.env.XDG_RUNTIME_DIR}/docker.sock`,
];

/** Whether testcontainers has an engine to use. `COUNCIL_TEST_DOCKER=no` does without it. */
export const hasDocker =
  process.env.COUNCIL_TEST_DOCKER !== "no" && (Boolean(process.env.DOCKER_HOST) || sockets.some(existsSync));
