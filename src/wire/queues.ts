import pLimit, { type LimitFunction } from "p-limit";

/** Runs only so much work at once for each key, such as a tenant. The rest waits, and holds up no other key. */
export class Queues {
  private readonly queues = new Map<string, { limit: LimitFunction; open: number }>();

  constructor(private readonly atOnce: number) {}

  async run<T>(key: string, work: () => Promise<T>): Promise<T> {
    const queue = this.queues.get(key) ?? { limit: pLimit(this.atOnce), open: 0 };
    this.queues.set(key, queue);
    queue.open++;
    try {
      return await queue.limit(work);
    } finally {
      if (--queue.open === 0) this.queues.delete(key);
    }
  }
}
