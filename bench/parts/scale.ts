import { setTimeout } from "node:timers/promises";
import { containerOf, startGateway } from "../../test/fixtures/gateway.ts";
import { type BenchSession, connect } from "../client.ts";
import { percentiles, report } from "../measure.ts";

const WARM_UP_MS = 3000;
const MEASURE_MS = 4000;

const echo = (session: BenchSession): Promise<Record<string, unknown>> =>
  session.call("terminal", { command: "echo hi" });

export default async function (): Promise<void> {
  await using gateway = await startGateway();
  const sessions: BenchSession[] = [];
  const ids: unknown[] = [];
  for (const count of [1, 20, 200]) {
    const start = async (): Promise<void> => {
      const session = await connect(gateway);
      ids.push((await echo(session)).sandbox);
      sessions.push(session);
    };
    await Promise.all(Array.from({ length: count - sessions.length }, start));
    if (count > 1) {
      await setTimeout(3000);
      report(`an idle sandbox, the latest of ${count}`, undefined, {
        value: await memoryOf(ids.at(-1)),
        unit: " MB",
        atMost: 20,
      });
    }
    const samples = await keepCalling(sessions);
    const rate = { value: samples.length / (MEASURE_MS / 1000), unit: " calls/s" };
    report(`\`echo hi\` in ${count} at once`, percentiles(samples), rate);
  }
}

/** As `docker stats` counts it. */
async function memoryOf(sandbox: unknown): Promise<number> {
  const { usage, stats } = (await containerOf(sandbox).stats({ stream: false })).memory_stats;
  return (usage - (stats.total_inactive_file ?? stats.inactive_file)) / 1e6;
}

/** Each sandbox has one call open at all times. Only answers within the window count, so its edges are as busy as its middle. */
async function keepCalling(sessions: BenchSession[]): Promise<number[]> {
  const start = performance.now() + WARM_UP_MS;
  const end = start + MEASURE_MS;
  const samples: number[] = [];
  const loop = async (session: BenchSession): Promise<void> => {
    while (performance.now() < end) {
      const sent = performance.now();
      await echo(session);
      const answered = performance.now();
      if (answered >= start && answered < end) samples.push(answered - sent);
    }
  };
  await Promise.all(sessions.map(loop));
  return samples;
}
