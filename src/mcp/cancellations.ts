import type { Connection } from "./call.ts";

interface Running {
  connection: Connection;
  ids: unknown[];
  cancel(): void;
  done: Promise<unknown>;
}

/** In the 2025 revisions a call is cancelled by a notification, which comes in another HTTP request of its session. */
export class Cancellations {
  private readonly running = new Set<Running>();

  /** While `work` runs, a cancellation of any of the requests `ids` calls `cancel`. */
  async during<T>(connection: Connection, ids: unknown[], cancel: () => void, work: () => Promise<T>): Promise<T> {
    const running = { connection, ids, cancel, done: work() };
    this.running.add(running);
    try {
      return await running.done;
    } finally {
      this.running.delete(running);
    }
  }

  cancel({ session, caller }: Connection, id: unknown): void {
    for (const { connection, ids, cancel } of this.of(caller.id))
      if (session && connection.session === session && ids.includes(id)) cancel();
  }

  /** Resolves once they have ended. */
  async cancelAll(caller: string): Promise<void> {
    const calls = this.of(caller);
    for (const { cancel } of calls) cancel();
    await Promise.allSettled(calls.map(({ done }) => done));
  }

  private of(caller: string): Running[] {
    return [...this.running].filter(({ connection }) => connection.caller.id === caller);
  }
}
