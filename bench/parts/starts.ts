import { setTimeout } from "node:timers/promises";
import { startGateway } from "../../test/fixtures/gateway.ts";
import { exec, startContainer } from "../baseline.ts";
import { type BenchSession, connect } from "../client.ts";
import { costs, faster, report, type Timing, timeFor } from "../measure.ts";

const echo = (session: BenchSession): Promise<Record<string, unknown>> =>
  session.call("terminal", { command: "echo hi" });

export default async function (): Promise<void> {
  let container: Awaited<ReturnType<typeof startContainer>> | undefined;
  const removeLast = (): unknown => container?.[Symbol.asyncDispose]();
  const startAndExec = async (): Promise<void> => {
    container = await startContainer();
    await exec(container, "echo hi");
  };
  const baseline = await timeFor(5000, startAndExec, { before: removeLast, gapMs: 200, atLeast: 5 }).finally(
    removeLast,
  );
  report("baseline: create, start and one exec", baseline);

  const warm = await firstCall(12_000, 2);
  report("a new session's first call, from the pool", warm, faster(warm, baseline, 20));
  const late = await firstCall(6000, 2, 1000);
  report("the same, a second after the session began", late, faster(late, baseline));
  const cold = await firstCall(6000, 0);
  report("a new session's first call, with no pool", cold, costs(cold, baseline, 1.5));
}

async function firstCall(budgetMs: number, pool: number, gapMs = 0): Promise<Timing> {
  await using gateway = await startGateway({ config: { profiles: { default: { pool } } } });
  let session: BenchSession | undefined;
  const before = async (): Promise<void> => {
    // The last one goes first, as the baseline's does.
    await session?.call("sandbox", { action: "destroy" });
    // Time for the pool to fill again.
    await setTimeout(pool && !gapMs ? 1200 : 200);
    session = await connect(gateway);
  };
  return await timeFor(budgetMs, () => echo(session as BenchSession), { before, gapMs, atLeast: 5 });
}
