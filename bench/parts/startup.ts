import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { CLI, startGateway } from "../../test/fixtures/gateway.ts";
import { costs, percentiles, report, type Timing } from "../measure.ts";

const INITIALIZE = JSON.stringify({
  jsonrpc: "2.0",
  id: 1,
  method: "initialize",
  params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "bench", version: "1" } },
});

/** Gives how long it took, in milliseconds. */
type Start = () => Promise<number>;

export default async function (): Promise<void> {
  // Node reads this file at each start, which would pad the baseline.
  await using gateway = await startGateway({ env: { NODE_EXTRA_CA_CERTS: undefined } });
  const env = { ...process.env, ...gateway.env };
  const toEnd =
    (...args: string[]): Start =>
    () =>
      timed(() => promisify(execFile)(process.execPath, args, { env }));
  const bare = toEnd("-e", "0");

  const echo = JSON.stringify({ command: "echo hi" });
  report("baseline: node -e 0", (await alternate(bare, bare, 10))[0]);
  await compare("berth --help", toEnd(CLI, "--help"), 20, 2);
  await compare("berth call terminal, to a running sandbox", toEnd(CLI, "call", "terminal", echo), 20, 4);
  await compare("berth ls", toEnd(CLI, "ls"), 10);
  await compare("berth audit log", toEnd(CLI, "audit", "log", "cli"), 10);
  await compare("berth stdio, to its first answer", () => stdio(env), 8);
  await compare("berth serve, to its first answer", serve, 8);

  async function compare(name: string, start: Start, runs: number, atMost?: number): Promise<void> {
    const [timing, baseline] = await alternate(start, bare, runs);
    report(name, timing, costs(timing, baseline, atMost));
  }

  async function serve(): Promise<number> {
    await gateway.kill("SIGTERM");
    return timed(async () => {
      await gateway.start();
      await gateway.post(INITIALIZE);
    });
  }
}

/** The two take turns, so that a busy moment slows both. */
async function alternate(one: Start, other: Start, runs: number): Promise<[Timing, Timing]> {
  const samples: [number[], number[]] = [[], []];
  await one();
  for (let run = 0; run < runs; run++) {
    samples[0].push(await one());
    samples[1].push(await other());
  }
  return [percentiles(samples[0]), percentiles(samples[1])];
}

async function stdio(env: NodeJS.ProcessEnv): Promise<number> {
  const start = performance.now();
  const child = spawn(process.execPath, [CLI, "stdio"], { env, stdio: ["pipe", "pipe", "inherit"] });
  child.stdin.write(`${INITIALIZE}\n`);
  await once(child.stdout, "data");
  const took = performance.now() - start;
  child.stdin.end();
  await once(child, "exit");
  return took;
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
