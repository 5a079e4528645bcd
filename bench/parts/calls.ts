import type Docker from "dockerode";
import { startGateway } from "../../test/fixtures/gateway.ts";
import { exec, startContainer } from "../baseline.ts";
import { type BenchSession, connect } from "../client.ts";
import { faster, type Goal, report, type Timing, timeFor, timeInTurns } from "../measure.ts";

const content = `${"x".repeat(63)}\n`.repeat(64);
let writes = 0;

/** Times faster than the baseline, or times the cost of a `ping`. */
type Aim = { faster: number } | { pings: number };

/** Each call, with how many times faster than the baseline it must be, and what is hoped for. */
const calls: [name: string, tool: string, args: () => object, goal: number, aim: Aim][] = [
  ["terminal, fresh shell", "terminal", () => ({ command: "echo hi" }), 20, { faster: 55 }],
  ["terminal, named shell", "terminal", () => ({ command: "echo hi", shell_name: "main" }), 30, { faster: 55 }],
  ["python_exec 1+1", "python_exec", () => ({ code: "1+1" }), 40, { faster: 75 }],
  ["js_exec 1+1", "js_exec", () => ({ code: "1+1" }), 40, { pings: 2 }],
  [
    "fs write, 4 KB",
    "fs",
    () => ({ action: "write", path: "a.txt", content: `${writes++}${content}`.slice(0, 4096) }),
    30,
    { pings: 3 },
  ],
  ["fs read, 4 KB", "fs", () => ({ action: "read", path: "a.txt" }), 40, { pings: 2 }],
];

export default async function (): Promise<void> {
  await using container = await startContainer();
  await using gateway = await startGateway();
  const session = await connect(gateway);
  const [baseline, ping, ...timings] = await timeCalls(container, session);
  report("baseline: one exec of `echo hi`", baseline);
  report("MCP ping", ping);
  for (const [index, [name, , , goal, aim]] of calls.entries()) {
    const timing = timings[index] as Timing;
    report(name, timing, faster(timing, baseline, goal));
    const hoped = "pings" in aim ? inPings(timing, ping, aim.pings) : faster(timing, baseline, aim.faster);
    report("", undefined, { ...hoped, aim: true });
  }

  // An agent thinks between its calls, and meanwhile processors sleep and caches cool.
  const paced = (work: () => unknown): Promise<Timing> => timeFor(1500, work, { gapMs: 20 });
  const pacedPing = await paced(session.ping);
  report("MCP ping, 20 ms apart", pacedPing);
  for (const [name, tool, args] of calls) {
    const timing = await paced(() => session.call(tool, args()));
    report(`${name}, 20 ms apart`, timing, inPings(timing, pacedPing));
  }

  // As under compose.
  await using apart = await startGateway({ config: { direct_pipes: false } });
  const [ownBaseline, , ...relayed] = await timeCalls(container, await connect(apart));
  for (const [index, timing] of relayed.entries())
    report(`${calls[index]?.[0]}, through the engine`, timing, faster(timing, ownBaseline));
}

/** The baseline, a `ping`, and each of the calls. */
function timeCalls(container: Docker.Container, session: BenchSession): Promise<[Timing, Timing, ...Timing[]]> {
  const quick = { runs: 2000, warmup: 1000 };
  return timeInTurns(
    [
      { work: () => exec(container, "echo hi"), runs: 100, warmup: 5 },
      { work: session.ping, ...quick },
      ...calls.map(([, tool, args]) => ({ work: () => session.call(tool, args()), ...quick })),
    ],
    10,
  ) as Promise<[Timing, Timing, ...Timing[]]>;
}

function inPings(timing: Timing, ping: Timing, atMost?: number): Goal {
  return { value: timing.p50 / ping.p50, unit: "x a ping", atMost };
}
