import type { Duplex } from "node:stream";
import { asBerthError, BerthError } from "./errors.ts";
import { encodeFrame, type Frame, FrameType, frameReader } from "./frames.ts";
import { parseUntrusted } from "./json.ts";
import { Stream } from "./stream.ts";
import { Throttle } from "./throttle.ts";

const MAX_STREAMS = 2048;
/** Honest peers stay far below this: streams have windows, and calls are counted. */
const MAX_UNSENT = { bytes: 256 * 1024 * 1024, frames: 65_536 };

const UNHURRIED_MS = 2;

/** What arrives is unchecked JSON. A listener that throws closes the channel. */
export interface ChannelListener {
  message(message: unknown): void;
  stream(header: unknown, stream: Stream): void;
  closed(reason: Error): void;
}

/** JSON messages and any number of byte streams, over one connection between the gateway and a guest. */
export class Channel {
  private readonly streams = new Map<number, Stream>();
  private nextStream: number;
  private closed = false;
  private unsentFrames = 0;
  private waiting?: { frame: Buffer; timer: NodeJS.Timeout };

  constructor(
    private readonly connection: Duplex,
    private readonly side: "gateway" | "guest",
    private readonly listener: ChannelListener,
  ) {
    this.nextStream = side === "gateway" ? 1 : 2;
    const throttle = side === "gateway" ? new Throttle(connection) : undefined;
    const read = frameReader((frame) => {
      throttle?.count(frame);
      this.receive(frame);
    });
    connection.on("data", (chunk: Buffer) => {
      try {
        const began = performance.now();
        read(chunk);
        throttle?.settle(began);
      } catch (error) {
        this.close(asBerthError(error));
      }
    });
    connection.on("error", (error) => this.close(error));
    connection.on("end", () => this.close());
    connection.on("close", () => this.close());
    if (connection.destroyed) queueMicrotask(() => this.close(connection.errored ?? undefined));
  }

  send(message: unknown): void {
    this.write(FrameType.message, 0, JSON.stringify(message));
  }

  /**
   * Opens a stream. The other side's listener gets `header` with its end of it. While `canWait` gives true, what is
   * written to it waits a moment to go with the next frame: a trip through the engine costs far more than its bytes.
   */
  open(header: unknown, canWait?: () => boolean): Stream {
    if (this.closed) throw lost();
    const id = this.nextStream;
    this.nextStream += 2;
    const stream = this.add(id, canWait);
    this.write(FrameType.open, id, JSON.stringify(header));
    return stream;
  }

  close(reason: Error = new Error("the connection ended")): void {
    if (this.closed) return;
    this.closed = true;
    clearTimeout(this.waiting?.timer);
    this.connection.destroy();
    for (const stream of this.streams.values()) stream.abandon(lost());
    this.listener.closed(reason);
  }

  private receive(frame: Frame): void {
    if (this.closed) return;
    if (frame.type === FrameType.message) this.listener.message(this.parse(frame.payload));
    else if (frame.type === FrameType.open) this.accept(frame);
    else this.streams.get(frame.stream)?.receive(frame);
  }

  private accept({ stream: id, payload }: Frame): void {
    if (id % 2 === this.nextStream % 2 || this.streams.has(id)) throw new Error(`stream ${id} cannot be opened`);
    if (this.streams.size >= MAX_STREAMS) this.write(FrameType.reset, id, JSON.stringify(full()));
    else this.listener.stream(this.parse(payload), this.add(id));
  }

  private parse(payload: Buffer): unknown {
    return this.side === "gateway" ? parseUntrusted(payload) : JSON.parse(payload.toString());
  }

  private add(id: number, canWait?: () => boolean): Stream {
    if (this.streams.size >= MAX_STREAMS) throw full();
    const stream = new Stream((type, payload) => this.write(type, id, payload, type === FrameType.data && canWait?.()));
    this.streams.set(id, stream);
    stream.once("close", () => this.streams.delete(id));
    return stream;
  }

  private write(type: number, stream: number, payload: string | Buffer, canWait = false): void {
    if (this.closed) return;
    const frame = encodeFrame(type, stream, payload);
    if (canWait && !this.waiting) this.waiting = { frame, timer: setTimeout(() => this.flush(), UNHURRIED_MS) };
    else this.flush(frame);
  }

  /** Sends the frame that waits, and `next`. */
  private flush(next: Buffer = Buffer.alloc(0)): void {
    const { waiting } = this;
    clearTimeout(waiting?.timer);
    this.waiting = undefined;
    this.connection.write(waiting ? Buffer.concat([waiting.frame, next]) : next, this.sent);
    if (++this.unsentFrames > MAX_UNSENT.frames || this.connection.writableLength > MAX_UNSENT.bytes)
      this.close(new Error("the other side stopped reading"));
  }

  private readonly sent = (): void => void this.unsentFrames--;
}

function lost(): BerthError {
  return new BerthError("UNAVAILABLE", "The connection between the gateway and the sandbox ended.", {
    hint: "Try again.",
  });
}

function full(): BerthError {
  return new BerthError("BUSY", `The sandbox has ${MAX_STREAMS} transfers and connections open, which is the limit.`);
}
