import { tmpdir } from "node:os";
import { join } from "node:path";

// No test may reach the user's own ledger, keys, cache or kill switch.
for (const name of Object.keys(process.env)) {
  if (/^COUNCIL_(?!TEST_)|_API_KEY$|^FORCE_COLOR$/.test(name)) delete process.env[name];
}
process.env.COUNCIL_HARD_STOP = join(tmpdir(), `council-no-hard-stop-${process.pid}`);
process.env.XDG_CACHE_HOME = join(tmpdir(), "council-test-cache");
for (const kind of ["CONFIG", "DATA"])
  process.env[`XDG_${kind}_HOME`] = join(tmpdir(), `council-no-home-${process.pid}`);
// Child processes then compile the built code once, and not each time.
process.env.NODE_COMPILE_CACHE ??= join(tmpdir(), "council-test-cache", "compiled");
