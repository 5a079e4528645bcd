const LATE_MS = 1000;
const MEMORY_MS = 60_000;
const CROWD = 3;
/** A guest gets this many times as long as the crowd has needed. */
const MARGIN = 5;
const MAX_STRETCH = 4;

/**
 * How long to wait for a guest. One that is silent may be stuck. But if several have answered late, the machine is
 * starved, and to give up on them would lose their variables and add their restarts to the load.
 */
export class Patience {
  private late: { guest: object; at: number; took: number }[] = [];

  /** `guest` has answered something that takes no time on a quiet machine. */
  answered(guest: object, askedAt: number): void {
    const at = performance.now();
    if (at - askedAt >= LATE_MS) this.late = [...this.recent(), { guest, at, took: at - askedAt }];
  }

  /** Whether a wait that began at `since`, and usually gets `ms`, is over. */
  hasRunOut(since: number, ms: number): boolean {
    const waited = performance.now() - since;
    const asSlow = this.recent().filter(({ took }) => took * MARGIN > waited);
    const starved = new Set(asSlow.map(({ guest }) => guest)).size >= CROWD;
    return waited >= ms * (starved ? MAX_STRETCH : 1);
  }

  private recent(): Patience["late"] {
    return this.late.filter(({ at }) => performance.now() - at < MEMORY_MS);
  }
}
