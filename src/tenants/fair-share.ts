import { setImmediate, setTimeout } from "node:timers/promises";
import { quotaExceeded } from "./quota.ts";

/** A tenant counts as present for this long after a request. */
const PRESENT_MS = 2000;
const [MIN_GAP_MS, MAX_GAP_MS] = [10, 250];
const MAX_OPEN = 2000;

/**
 * The gateway has one thread, so a tenant that sends many requests at once would make all others queue behind them.
 * While another tenant is present, a request that overlaps one of its own tenant's is spaced out. No other waits.
 */
export class FairShare {
  private readonly busy = new Map<string, { open: number; turn: Promise<void> }>();
  private latest = { tenant: "", at: Number.NEGATIVE_INFINITY };
  /** When a tenant other than the latest was last seen. */
  private otherAt = Number.NEGATIVE_INFINITY;

  /** Whether any other tenant is present. */
  hasCompany(tenant: string): boolean {
    return performance.now() - (tenant === this.latest.tenant ? this.otherAt : this.latest.at) < PRESENT_MS;
  }

  async run<T>(tenant: string, request: () => Promise<T>): Promise<T> {
    const leave = await this.enter(tenant);
    try {
      return await request();
    } finally {
      leave();
    }
  }

  /** Waits for a request's turn. It counts as open until the function that this gives is first called. */
  async enter(tenant: string): Promise<() => void> {
    if (tenant !== this.latest.tenant) this.otherAt = this.latest.at;
    this.latest = { tenant, at: performance.now() };
    const own = this.busy.get(tenant) ?? { open: 0, turn: Promise.resolve() };
    const spaced = own.open > 0 && this.hasCompany(tenant);
    if (spaced && own.open >= MAX_OPEN) {
      const message = `Tenant ${tenant} has ${own.open} requests open, and others need the server too.`;
      throw quotaExceeded("fair_share", message, "Let some of them end first.");
    }
    own.open++;
    this.busy.set(tenant, own);
    if (spaced) {
      const { turn } = own;
      own.turn = turn.then(gap);
      await turn;
    }
    let left = false;
    return () => {
      if (!left && --own.open === 0) this.busy.delete(tenant);
      left = true;
    };
  }
}

/** Grows with the time that the thread takes to come round, so a flood gets a small part of it on a slow machine too. */
async function gap(): Promise<void> {
  const began = performance.now();
  await setImmediate();
  await setTimeout(Math.min(MAX_GAP_MS, Math.max(MIN_GAP_MS, 10 * (performance.now() - began))));
}
