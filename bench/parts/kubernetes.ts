import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { createWebSocketStream } from "ws";
import { runInCluster } from "../../scripts/setup/cluster.ts";
import { isDebianRoot } from "../../scripts/setup/shell.ts";
import { Cluster } from "../../src/runtime/kubernetes/cluster.ts";
import { CLUSTER, podOf } from "../../test/fixtures/cluster.ts";
import { startGateway } from "../../test/fixtures/gateway.ts";
import { type BenchSession, connect } from "../client.ts";
import { faster, report, type Timing, time, timeInTurns } from "../measure.ts";

const MANY = 30;
const THINK_MS = 5000;
const ROUNDS = 4;
/** By then the gateway watches a sandbox's disk as seldom as it ever will. */
const SETTLE_MS = 40_000;
/** Each sandbox is measured once in this time. */
const IDLE_MS = MANY * 1000;

const echo = (session: BenchSession): Promise<Record<string, unknown>> =>
  session.call("terminal", { command: "echo hi" });

export default async function (): Promise<void> {
  if (!isDebianRoot()) return console.log("Left out: its cluster needs root on Debian or Ubuntu.");
  if (!CLUSTER) {
    if (await runInCluster(["--import", "tsx", "bench/main.ts", "kubernetes"])) process.exitCode = 1;
    return;
  }
  await calls();
  const cold = await firstCall(0, 0);
  report("baseline: a first call, in a new pod", cold);
  const warm = await firstCall(2, 3 * cold.p50);
  report("a first call, from the pool", warm, faster(warm, cold, 20));
  await manySandboxes();
}

async function calls(): Promise<void> {
  await using gateway = await startGateway();
  const session = await connect(gateway);
  const pod = await podOf((await echo(session)).sandbox).inspect();
  const cluster = new Cluster("berth-sandboxes");
  const execEcho = async (): Promise<void> => {
    const socket = await cluster.dialExec(pod, "sandbox", ["bash", "-c", "echo hi"]);
    const output = await text(createWebSocketStream(socket));
    if (!/hi\n.*Success/s.test(output)) throw new Error(`The exec failed: ${output}`);
  };
  const rows: [name: string, tool: string, args: object][] = [
    ["terminal, fresh shell", "terminal", { command: "echo hi" }],
    ["terminal, named shell", "terminal", { command: "echo hi", shell_name: "main" }],
    ["python_exec 1+1", "python_exec", { code: "1+1" }],
    ["fs read, 4 KB", "fs", { action: "read", path: "a.txt" }],
  ];
  await session.call("fs", { action: "write", path: "a.txt", content: "x".repeat(4096) });
  const quick = { runs: 1000, warmup: 1000 };
  const before = usageOf(gateway);
  const [baseline, ...timings] = (await timeInTurns(
    [
      { work: execEcho, runs: 60, warmup: 5 },
      ...rows.map(([, tool, args]) => ({ work: () => session.call(tool, args), ...quick })),
    ],
    10,
  )) as [Timing, ...Timing[]];
  report("baseline: one Kubernetes exec of `echo hi`", baseline);
  for (const [index, timing] of timings.entries()) report(`${rows[index]?.[0]}`, timing, faster(timing, baseline, 15));
  const value = (usageOf(gateway).ms - before.ms) / (rows.length * (quick.runs + quick.warmup));
  report("the gateway's processor time for a call", undefined, { value, unit: " ms" });
}

async function firstCall(pool: number, gapMs: number): Promise<Timing> {
  await using gateway = await startGateway({ config: { profiles: { default: { pool } } } });
  let session: BenchSession;
  const before = async (): Promise<void> => {
    session = await connect(gateway);
  };
  return await time(() => echo(session), { runs: 7, warmup: 2, before, gapMs });
}

/** What docs/kubernetes.md reckons with: the gateway's cost for a start, a sandbox at work and an idle one. */
async function manySandboxes(): Promise<void> {
  await using gateway = await startGateway();
  const start = async (): Promise<BenchSession> => {
    const session = await connect(gateway);
    await echo(session);
    return session;
  };
  const cost = (name: string, value: number, unit: string): void =>
    report(`the gateway's ${name}`, undefined, { value, unit });
  const spentOn = async (work: () => Promise<unknown>): Promise<number> => {
    const before = usageOf(gateway).ms;
    await work();
    return usageOf(gateway).ms - before;
  };

  const sessions = [await start()];
  const [alone, began] = [usageOf(gateway), performance.now()];
  sessions.push(...(await Promise.all(Array.from({ length: MANY - 1 }, start))));
  const rate = (MANY - 1) / ((performance.now() - began) / 1000);
  report(`${MANY - 1} starts at once`, undefined, { value: rate, unit: " a second" });
  cost("processor time for a start", (usageOf(gateway).ms - alone.ms) / (MANY - 1), " ms");

  // Calls this far apart each bring a ping and a measurement of the disk, which those in a tight loop share.
  const agent = async (session: BenchSession, index: number): Promise<void> => {
    await setTimeout((index * THINK_MS) / MANY);
    for (let call = 0; call < ROUNDS; call++) await Promise.all([echo(session), setTimeout(THINK_MS)]);
  };
  const working = await spentOn(() => Promise.all(sessions.map(agent)));
  cost(`processor time for a call, ${THINK_MS / 1000} s apart`, working / (MANY * ROUNDS), " ms");

  await setTimeout(SETTLE_MS);
  const idle = (await spentOn(() => setTimeout(IDLE_MS))) / (IDLE_MS / 1000);
  cost(`processor time, ${MANY} idle sandboxes`, idle, " ms a second");
  cost("memory with one sandbox", alone.mib, " MiB");
  cost("memory for each further one", (usageOf(gateway).mib - alone.mib) / (MANY - 1), " MiB");
}

/** Its processor time so far, and its resident memory. */
function usageOf({ process: child }: { process?: { pid: number } }): { ms: number; mib: number } {
  const fields = readFileSync(`/proc/${child?.pid}/stat`, "utf8").split(") ")[1]?.split(" ").map(Number) ?? [];
  const { 11: user = 0, 12: system = 0, 21: pages = 0 } = fields;
  return { ms: (user + system) * 10, mib: pages / 256 };
}
