import type { Connection } from "./call.ts";

/** In the 2025 revisions a call is cancelled by a notification, which comes in another HTTP request of its session. */
export class Cancellations {
  private readonly running = new Map<string, () => void>();

  /** While `work` runs, a cancellation of any of the requests `ids` calls `cancel`. */
  async during<T>(connection: Connection, ids: unknown[], cancel: () => void, work: () => Promise<T>): Promise<T> {
    const keys = connection.session ? ids.map((id) => keyOf(connection, id)) : [];
    for (const key of keys) this.running.set(key, cancel);
    try {
      return await work();
    } finally {
      for (const key of keys) this.running.delete(key);
    }
  }

  cancel(connection: Connection, id: unknown): void {
    this.running.get(keyOf(connection, id))?.();
  }
}

function keyOf({ session, caller }: Connection, id: unknown): string {
  return JSON.stringify([session, caller.id, id]);
}
