/** What a fault may cost a session. Each includes those before it. */
const REACHES = ["calls", "processes", "files"];

/** When faults hit one session, so that what they explain is told from what they do not. */
export class Exposure {
  #hits = [];

  async during(reaches, harming) {
    const hit = { depth: REACHES.indexOf(reaches), until: Number.POSITIVE_INFINITY };
    this.#hits.push(hit);
    try {
      await harming;
    } finally {
      hit.until = performance.now();
    }
  }

  /** Whether a fault that may cost `what` was under way at any moment from `time` on. */
  since(time, what) {
    return this.#hits.some(({ depth, until }) => until >= time && depth >= REACHES.indexOf(what));
  }
}
