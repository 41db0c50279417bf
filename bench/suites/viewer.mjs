// A panel asked from the viewer, in Chromium: how long a streamed word takes from the provider to a painted frame.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { launchChromium } from "../../test/viewer/browsers.mjs";
import { startStreamingProvider } from "../../test/viewer/streaming-provider.mjs";
import { bin, freshFile, percentile, report, scratch } from "../support.mjs";

/** Each of three members writes this many words, at 50 a second. */
const WORDS = Number(process.env.BENCH_WORDS ?? 600);

const provider = await startStreamingProvider();
writeFileSync(join(scratch, "viewer.json"), JSON.stringify(provider.config));
const env = { ...process.env, COUNCIL_HARD_STOP: join(scratch, "HARD_STOP") };
const args = [bin, "serve", "--run", "--port", "0", "--json", "--config", "viewer.json", "--store", freshFile()];
const server = spawn(process.execPath, args, { cwd: scratch, env, stdio: ["ignore", "pipe", "ignore"] });
const browser = await launchChromium();
try {
  const { signIn } = JSON.parse((await once(server.stdout, "data"))[0]);
  const page = await browser.newPage();
  await page.goto(signIn);
  await page.getByRole("link", { name: "Ask" }).click();
  await page.getByLabel("Your question").fill("Shard?");
  await page.getByRole("button", { name: "Ask" }).click();
  while (Object.keys(provider.streams).length < 3) await sleep(10);
  const streams = Object.values(provider.streams);
  for (const stream of streams) stream.write("Well. ");
  await page.locator(".draft").nth(2).waitFor();
  await page.evaluate(() => {
    window.shownAt = [];
    const draft = document.querySelector(".draft");
    const note = () => {
      const count = draft.textContent.split("word").length - 1;
      // A task that is set from a frame's callback runs after that frame is painted.
      requestAnimationFrame(() =>
        setTimeout(() => {
          while (window.shownAt.length < count) window.shownAt.push(Date.now());
        }),
      );
    };
    new MutationObserver(note).observe(draft, { subtree: true, childList: true, characterData: true });
  });

  const sentAt = [];
  for (let n = 1; n <= WORDS; n++) {
    sentAt.push(Date.now());
    for (const stream of streams) stream.write(n % 40 === 0 ? `**word${n}**.\n\n` : `word${n} `);
    await sleep(20);
  }
  const shownAt = await (
    await page.waitForFunction((n) => window.shownAt.length === n && window.shownAt, WORDS)
  ).jsonValue();
  const delays = shownAt.map((at, n) => at - sentAt[n]);
  assert.ok(delays.every((delay) => delay >= 0));
  report("viewer: a streamed word from the provider to the screen, median", percentile(delays, 0.5), "ms");
  report("viewer: a streamed word from the provider to the screen, p99", percentile(delays, 0.99), "ms");
} finally {
  await browser.close();
  server.kill("SIGKILL");
  provider.close();
}
