import pLimit from "p-limit";
import { atMost } from "../wire/at-most.ts";
import type { GuestLink } from "./guest-link.ts";

export interface MeterOptions {
  link(): GuestLink | undefined;
  /** Asks the runtime, which the sandbox cannot lie to. It walks the sandbox's files, so it is done sparingly. */
  measure(): Promise<number>;
  /** The usage above which something must be done. */
  threshold(): number;
  /** Gets each measurement. No other is made until it resolves. */
  measured(bytes: number, again: () => Promise<number>): Promise<void>;
  /** How many sandboxes run beside this one. */
  neighbours(): number;
}

const BUSY_MS = 250;
const TASK_MS = 1000;
const QUIET_MS = 10_000;
const AFTER_CALL_MS = 2000;
/** How long a result waits for a measurement: one that is called for, and one that is only a precaution. */
const MAX_WAIT_MS = 8000;
const SPARE_MS = 250;
/** A measurement that nothing prompts takes at most this share of the time. */
const SHARE = 1 / 20;
/** In a crowd all calls are slow, as they queue. Each neighbour spaces the precautions out, lest they crowd out the calls. */
const CROWD_MS = 10;

/**
 * Decides when to measure a sandbox's files. With each answer the guest tells how much room the engine's disk has, and
 * a sandbox cannot have grown by more than that has moved: most calls need no measurement. As the guest may lie, every
 * running sandbox is measured in its turn too, at about one a second for all the idle ones together, and ten for
 * the busy ones.
 */
export class DiskMeter {
  used = 0;
  private last = { at: performance.now(), cost: 0, churn: 0, link: undefined as GuestLink | undefined };
  private activeAt = 0;
  private calls = 0;
  private timer?: NodeJS.Timeout;
  private wait = QUIET_MS;
  /** `CROWD_MS` for each neighbour, as of the last look. */
  private crowding = 0;
  private readonly inTurn = pLimit(1);

  constructor(private readonly options: MeterOptions) {}

  /** Watches closely while `work` runs, and measures after it if it may have crossed the threshold. */
  async during<T>(work: () => Promise<T>, always: boolean): Promise<T> {
    const began = performance.now();
    this.calls++;
    this.watch();
    const result = await work().finally(() => {
      this.calls--;
      this.watch();
    });
    // What a neighbour deletes can hide what a call writes, so a call that is slow anyway is always measured.
    const ran = performance.now() - Math.max(began, this.options.link()?.startedAt ?? 0);
    const slow = ran > Math.max(100, this.last.cost / SHARE, this.crowding);
    // A measurement that found it over the threshold may still be under judgement, even if that has stopped the sandbox.
    const judging = (): boolean => this.used > this.options.threshold();
    const running = this.options.link() !== undefined;
    if (judging() || (running && (always || this.suspect))) await atMost(MAX_WAIT_MS, this.read());
    else if (running && slow) {
      await atMost(SPARE_MS, this.read());
      if (judging()) await atMost(MAX_WAIT_MS, this.read());
    }
    return result;
  }

  /** Gives a measurement that began after this call did. */
  read(): Promise<number> {
    const asked = performance.now();
    return this.inTurn(async () => {
      if (this.last.at < asked) await this.options.measured(await this.measure(), () => this.measure());
      return this.used;
    });
  }

  /** For when the sandbox is doing something. It goes on, ever less closely, for as long as the sandbox runs. */
  watch(): void {
    this.activeAt = performance.now();
    if (!this.timer || this.wait > this.busyMs) this.lookIn(this.busyMs);
  }

  private get busyMs(): number {
    return Math.min(Math.max(BUSY_MS, this.crowding), TASK_MS);
  }

  private get suspect(): boolean {
    const link = this.options.link();
    const churn = (link?.diskChurn ?? 0) - (link === this.last.link ? this.last.churn : 0);
    return this.used + churn > this.options.threshold();
  }

  private async measure(): Promise<number> {
    const link = this.options.link();
    const [at, churn] = [performance.now(), link?.diskChurn ?? 0];
    const used = await this.options.measure();
    if (used > this.used) this.activeAt = at;
    this.last = { at, churn, link, cost: performance.now() - at };
    this.used = used;
    return used;
  }

  private lookIn(ms: number): void {
    clearTimeout(this.timer);
    this.wait = ms;
    const timer = setTimeout(async () => {
      const tasks = await this.look().catch(() => 0);
      if (this.timer !== timer) return;
      this.timer = undefined;
      const quiet = this.calls > 0 ? 0 : performance.now() - this.activeAt;
      if (this.calls > 0 || this.options.link())
        this.lookIn(Math.min(Math.max(quiet / 4, this.busyMs), tasks > 0 ? TASK_MS : QUIET_MS));
    }, ms).unref();
    this.timer = timer;
  }

  /** Gives the number of tasks, if it asked. */
  private async look(): Promise<number> {
    const link = this.options.link();
    if (!link) return 0;
    // A quiet sandbox's heartbeat is news enough, and a guest that stays silent must not hold up its measurement.
    const news = this.wait < QUIET_MS ? await atMost(TASK_MS, link.ping()) : undefined;
    const active = this.calls > 0 || this.activeAt >= this.last.at;
    const neighbours = this.options.neighbours();
    this.crowding = neighbours * CROWD_MS;
    const turn = active ? Math.max(AFTER_CALL_MS, neighbours * 100) : Math.max(QUIET_MS, neighbours * 1000);
    if (this.suspect || performance.now() - this.last.at > Math.max(turn, this.last.cost / SHARE)) await this.read();
    return Number(news?.tasks ?? 0);
  }
}
