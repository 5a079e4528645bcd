import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

/** In milliseconds. */
export interface Timing {
  p50: number;
  p99: number;
}

interface Plan {
  runs?: number;
  warmup?: number;
  /** Runs before each run, and is not timed. */
  before?: () => unknown;
  gapMs?: number;
}

export async function time(work: () => unknown, plan: Plan = {}): Promise<Timing> {
  return percentiles(await sample(work, plan));
}

async function sample(work: () => unknown, { runs = 1000, warmup = runs / 2, before, gapMs }: Plan): Promise<number[]> {
  const samples: number[] = [];
  for (let run = -Math.floor(warmup); run < runs; run++) {
    if (before) await before();
    if (gapMs) await setTimeout(gapMs);
    const start = performance.now();
    await work();
    if (run >= 0) samples.push(performance.now() - start);
  }
  return samples;
}

/** Times each piece of work in turn, round after round, so that a machine whose speed drifts slows all of them alike. */
export async function timeInTurns(
  works: { work(): unknown; runs: number; warmup: number }[],
  rounds: number,
): Promise<Timing[]> {
  for (const { work, warmup } of works) await sample(work, { runs: 0, warmup });
  const samples = works.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, { work, runs }] of works.entries())
      samples[index]?.push(...(await sample(work, { runs: runs / rounds, warmup: 0 })));
  }
  return samples.map(percentiles);
}

interface Steps<Input, Output> extends Pick<Plan, "gapMs"> {
  /** Neither of these is timed, but both use up the budget. */
  before?(): Input | Promise<Input>;
  after?(output: Output, input: Input): unknown;
  /** Runs that are made even if the budget is spent. */
  atLeast?: number;
}

/** Repeats `work` for so many milliseconds, times $BENCH_BUDGET. The first fifth of the runs only warm it up. */
export async function timeFor<Input, Output>(
  budgetMs: number,
  work: (input: Input) => Output | Promise<Output>,
  { before, after, gapMs, atLeast = 1 }: Steps<Input, Output> = {},
): Promise<Timing> {
  const samples: number[] = [];
  const end = performance.now() + budgetMs * Number(process.env.BENCH_BUDGET ?? 1);
  while (samples.length < atLeast || performance.now() < end) {
    const input = (await before?.()) as Input;
    if (gapMs) await setTimeout(gapMs);
    const start = performance.now();
    const output = await work(input);
    samples.push(performance.now() - start);
    await after?.(output, input);
  }
  return percentiles(samples.slice(Math.round(samples.length / 5)));
}

/** By nearest rank, so the p99 of fewer than 100 samples is the slowest. */
export function percentiles(samples: number[]): Timing {
  samples.sort((a, b) => a - b);
  const at = (share: number): number => samples[Math.ceil(samples.length * share) - 1] ?? Number.NaN;
  return { p50: at(0.5), p99: at(0.99) };
}

export interface Goal {
  value: number;
  unit: string;
  atLeast?: number;
  atMost?: number;
  /** It is only hoped for: a miss is printed, and does not fail the run. */
  aim?: boolean;
}

/** Prints one row. A goal that is missed makes the run fail. */
export function report(name: string, timing?: Timing, goal?: Goal): void {
  const cells = [
    name.padEnd(52),
    (timing ? `p50 ${figure(timing.p50)} ms  p99 ${figure(timing.p99)} ms` : "").padEnd(32),
  ];
  if (goal) {
    const { value, unit, atLeast, atMost, aim } = goal;
    const met = value >= (atLeast ?? -Infinity) && value <= (atMost ?? Infinity);
    cells.push(`${figure(value)}${unit}`.padEnd(24));
    const verdict = aim ? `${met ? "meets" : "short of"} the aim` : met ? "meets" : "MISSES";
    if (atLeast ?? atMost) cells.push(`${verdict} ${atLeast ? `≥ ${atLeast}` : `≤ ${atMost}`}`);
    if (!met && !aim) process.exitCode = 1;
  }
  console.log(cells.join(" ").trimEnd());
}

/** Fails the run, but lets the other cases have their turn. */
export function failed(error: Error): undefined {
  console.error(error.message);
  process.exitCode = 1;
}

export function faster(timing: Timing, baseline: Timing, atLeast?: number): Goal {
  return { value: baseline.p50 / timing.p50, unit: "x faster", atLeast };
}

export function costs(timing: Timing, baseline: Timing, atMost?: number): Goal {
  return { value: timing.p50 / baseline.p50, unit: "x the baseline", atMost };
}

/** How far a process's resident memory rises while `work` runs, in MiB. Linux only. */
export async function memoryGrowth(pid: number, work: () => Promise<unknown>): Promise<number> {
  const resident = (): number => Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
  const start = resident();
  let peak = start;
  const timer = setInterval(() => {
    peak = Math.max(peak, resident());
  }, 20);
  await work().finally(() => clearInterval(timer));
  return peak - start;
}

export function figure(value: number): string {
  return value >= 100 ? value.toFixed(0) : value.toPrecision(3);
}
