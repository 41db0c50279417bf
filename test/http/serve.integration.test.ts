import { expect, test, vi } from "vitest";
import { finished, testCli } from "../support/cli.js";
import { convene } from "../support/commands.js";
import { nextText, patiently, startServe, tokens, tokenVariables } from "./support.js";

test("with no token set it is still closed, and prints a principal's sign-in link", async () => {
  const api = await startServe(testCli());
  const { url, token, signIn } = api.printed;
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  expect(signIn).toBe(`${url}/#token=${token}`);
  expect((await api.get("/v1/threads", null)).status).toBe(401);
  expect((await api.get("/v1/me", token)).body.role).toBe("principal");

  const forPeople = await nextText(testCli().start(["serve", "--port", "0"]).stdout);
  expect(forPeople).toMatch(/^ {2}http:\/\/127\.0\.0\.1:\d+\/#token=[\w-]{32}$/m);
  expect(forPeople).not.toContain(token);
});

test("no token, right or wrong, reaches the output, an answer or the log", async () => {
  const cli = testCli(tokenVariables);
  const api = await startServe(cli);
  const ended = finished(api.child);
  const answers = [];
  for (const role of [...Object.keys(tokens), "wrong-0123456789abcdef"]) {
    answers.push(await api.post(convene(), role), await api.post("{", role), await api.get("/v1/me", role));
  }
  api.child.kill("SIGINT");
  expect(api.printed).toEqual({ url: api.url });
  expect(await ended).toMatchObject({ stdout: "", stderr: "", status: 0 });
  expect(JSON.stringify([answers, await cli.log()])).not.toContain("0123456789abcdef");
});

test("SIGTERM finishes the commands under way, and every one that is stored was answered", async () => {
  const cli = testCli(tokenVariables);
  const api = await startServe(cli);
  const ended = finished(api.child);
  await nextText(await api.begin("GET /v1/events"));
  const slowBody = JSON.stringify({ ...convene(), threadId: "slow" });
  const slow = await api.begin("POST /v1/commands", `content-length: ${slowBody.length}`, "expect: 100-continue");
  await nextText(slow);

  const acknowledged = ["slow"];
  const sendUntilCut = async () => {
    for (;;) {
      const answer = await api.post(convene()).catch(() => undefined);
      if (!answer) return;
      expect(answer.status).toBe(200);
      acknowledged.push(answer.body.threadId);
    }
  };
  const senders = Array.from({ length: 16 }, sendUntilCut);
  await vi.waitUntil(() => acknowledged.length > 50, patiently);
  api.child.kill("SIGTERM");
  await Promise.all(senders);
  slow.write(slowBody);
  expect(await nextText(slow)).toMatch(/^HTTP\/1.1 200 /);

  expect(await ended).toMatchObject({ status: 0, stderr: "" });
  expect((await cli.log()).map(({ threadId }) => threadId).sort()).toEqual(acknowledged.sort());
});

test("a port that is taken, a bad address and a bad token each end it with a message", async () => {
  const { port } = new URL((await startServe(testCli())).url);
  const cases = [
    [{}, ["--port", port], 1, /Cannot listen .*EADDRINUSE.*another --port/],
    [{}, ["--port", "70000"], 2, /0 to 65535/],
    [{}, ["--host", ""], 2, /--host is empty/],
    [{ COUNCIL_PLANNER_TOKEN: "bot:" }, [], 1, /COUNCIL_PLANNER_TOKEN has a name and no token/],
  ];
  for (const [environment, args, status, message] of cases) {
    expect(await testCli(environment).run(["serve", ...args])).toMatchObject({
      status,
      stderr: expect.stringMatching(message),
    });
  }
});
