import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { startGateway } from "../../test/fixtures/gateway.ts";
import { connect } from "../client.ts";
import { costs, percentiles, report, type Timing, time, timeFor } from "../measure.ts";

const MEASURE_MS = 4000;
const calls: [name: string, tool: string, args: object][] = [
  ["fs read", "fs", { action: "read", path: "a.txt" }],
  ["terminal", "terminal", { command: "echo hi" }],
];

/** What a tenant's token costs, and what a noisy neighbour does. A call of the quiet tenant's that fails ends the run. */
export default async function (): Promise<void> {
  await using gateway = await startGateway({ config: { tenants: { quiet: { calls_per_minute: 1e6 } } } });
  const { url } = gateway;
  const [admin, quiet] = [await connect(gateway), await connect({ url, ...(await gateway.newToken("quiet")) })];
  await timeFor(600, quiet.ping);
  const baseline = await timeFor(600, admin.ping);
  const withToken = await timeFor(600, quiet.ping);
  report("MCP ping with a tenant's token, against the admin's", withToken, costs(withToken, baseline));

  await quiet.call("fs", { action: "write", path: "a.txt", content: "x".repeat(4096) });
  // For a fixed time, so that the flood is short however slow it makes the machine.
  const measure = async (): Promise<Timing[]> => {
    const samples = calls.map((): number[] => []);
    for (const end = Date.now() + MEASURE_MS; Date.now() < end; ) {
      for (const [index, [, tool, args]] of calls.entries())
        samples[index]?.push((await time(() => quiet.call(tool, args), { runs: 1, gapMs: 5 })).p50);
    }
    return samples.map(percentiles);
  };
  const before = await measure();

  // In a process of its own, so that its client's work is not timed as the quiet tenant's.
  const flood = fork(new URL("../flood.ts", import.meta.url), [url, (await gateway.newToken("noisy")).token]);
  try {
    await once(flood, "message");
    await setTimeout(2000);
    for (const [index, timing] of (await measure()).entries()) {
      report(`${calls[index]?.[0]}, alone`, before[index]);
      report(`${calls[index]?.[0]}, beside a flood`, timing, costs(timing, before[index] ?? timing, 3));
    }
    flood.send("count");
    const [done] = await once(flood, "message");
    console.log(`The flood got through: ${JSON.stringify(done)}`);
  } finally {
    flood.kill();
  }
}
