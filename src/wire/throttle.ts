import type { Readable } from "node:stream";
import { type Frame, FrameType } from "./frames.ts";

/** The part of the thread's time that one guest may take for good, and how much more it may take at once. */
const SHARE = 0.2;
const BURST_MS = 200;
/** Well below the silence after which a guest is given up on. */
const MAX_REST_MS = 2000;
/** A chunk of no more frames than this, which only carry streams along, is a transfer at work, and is not counted. */
const FEW_FRAMES = 8;
/** The most that a frame is charged for the rest of its turn of the loop, which holds the work of others too. */
const LATER_MS = 0.2;

/** Stops reading from a guest whose frames keep the gateway's thread busy, so that its flood delays no other. */
export class Throttle {
  /** When the work so far will have been paid for. */
  private paidAt = 0;
  private weight = 0;
  /** Whether the chunk holds a frame of a stream that the guest opened. */
  private onOwnStream = false;

  constructor(private readonly connection: Readable) {}

  /** Is told of each frame of a chunk. */
  count({ type, stream }: Frame): void {
    this.weight += type === FrameType.message || type === FrameType.open ? FEW_FRAMES + 1 : 1;
    this.onOwnStream ||= stream > 0 && stream % 2 === 0;
  }

  /** Is told when the chunk has been read, which began at `began`. */
  settle(began: number): void {
    const { weight, onOwnStream } = this;
    [this.weight, this.onOwnStream] = [0, false];
    const most = performance.now() - began + weight * LATER_MS;
    const charge = (): void => this.rest(weight > FEW_FRAMES ? this.debtAfter(began, most) : 0);
    if (onOwnStream) {
      // What comes there, such as a request to the proxy, is served later in this turn of the loop.
      this.connection.pause();
      setImmediate(charge);
    } else charge();
  }

  private debtAfter(began: number, most: number): number {
    const now = performance.now();
    this.paidAt = Math.max(this.paidAt, began - BURST_MS / SHARE) + Math.min(now - began, most) / SHARE;
    this.paidAt = Math.min(this.paidAt, now + MAX_REST_MS);
    return this.paidAt - now;
  }

  private rest(ms: number): void {
    if (ms < 1) return void this.connection.resume();
    this.connection.pause();
    setTimeout(() => this.connection.resume(), ms).unref();
  }
}
