const LATE_MS = 1000;
const MEMORY_MS = 60_000;
const CROWD = 3;
const TIMES_LONGER = 4;

/**
 * How long to wait for a guest. One that is silent may be stuck. But if several have answered late, the machine is
 * starved, and to give up on them would lose their variables and add their restarts to the load.
 */
export class Patience {
  /** When each of the latest few guests to be late was so. */
  private readonly late = new Map<object, number>();

  /** `guest` has answered something that takes no time on a quiet machine. */
  answered(guest: object, askedAt: number): void {
    const now = performance.now();
    if (now - askedAt < LATE_MS) return;
    this.late.delete(guest);
    this.late.set(guest, now);
    for (const oldest of this.late.keys()) if (this.late.size > CROWD) this.late.delete(oldest);
  }

  /** Whether a wait that began at `since`, and usually gets `ms`, is over. */
  hasRunOut(since: number, ms: number): boolean {
    const now = performance.now();
    const starved = [...this.late.values()].filter((at) => now - at < MEMORY_MS).length >= CROWD;
    return now - since >= ms * (starved ? TIMES_LONGER : 1);
  }
}
