import { Duplex } from "node:stream";
import { Backlog } from "./backlog.ts";
import { asBerthError, BerthError, errorCodes } from "./errors.ts";
import { type Frame, FrameType } from "./frames.ts";
import { parseUntrusted } from "./json.ts";

/** How much one stream may have on its way, so that a transfer never holds up a call. */
const WINDOW = 256 * 1024;
const WIDE_WINDOW = 1024 * 1024;
const MAX_DATA = 128 * 1024;

type Send = (type: number, payload: string | Buffer) => void;

/** Bytes both ways within a channel. Destroying it with an error destroys the other end with the same error. */
export class Stream extends Duplex {
  private credit = WINDOW;
  private window = WINDOW;
  private owed = 0;
  private wanted = false;
  private readonly backlog = new Backlog();
  private ending = false;
  private otherEndGone = false;
  private writing?: { rest: Buffer; done: () => void };

  constructor(private readonly send: Send) {
    // What the reader is not ready for waits in the backlog: Node's own buffer would keep an object for each frame.
    super({ readableHighWaterMark: 1, writableHighWaterMark: WINDOW });
    // The other end can fail it at any moment, also before anyone listens. Readers and `pipeline` still see that.
    this.on("error", () => {});
  }

  /** Throws if the other end breaks the rules. */
  receive({ type, payload }: Frame): void {
    if (type === FrameType.data) {
      if (this.ending || payload.length === 0) throw new Error("a stream sent data after its end, or none");
      this.owed += payload.length;
      if (this.owed > this.window) throw new Error("a stream sent more than its window");
      this.backlog.add(payload);
      this.deliver();
    } else if (type === FrameType.credit) {
      this.credit += payload.readUInt32BE(0);
      if (this.credit > WIDE_WINDOW) throw new Error("a stream gave more credit than its window");
      this.flush();
    } else if (type === FrameType.end) {
      this.ending = true;
      this.deliver();
    } else if (type === FrameType.reset) {
      this.abandon(payload.length > 0 ? parseError(payload) : undefined);
    } else {
      throw new Error(`unknown frame type ${type}`);
    }
  }

  /** Lets the other end send further ahead. It is for file transfers, which are few and must be quick. */
  widen(): this {
    this.sendCredit(WIDE_WINDOW - this.window);
    this.window = WIDE_WINDOW;
    return this;
  }

  /** Destroys this end alone. */
  abandon(error?: Error): void {
    this.otherEndGone = true;
    this.destroy(error);
  }

  override _read(): void {
    this.wanted = true;
    this.deliver();
  }

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    this.writing = { rest: chunk, done };
    this.flush();
  }

  override _final(done: () => void): void {
    this.send(FrameType.end, "");
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    const finished = this.readableEnded && this.writableFinished;
    if (!finished && !this.otherEndGone) this.send(FrameType.reset, error ? JSON.stringify(asBerthError(error)) : "");
    done(error);
  }

  private deliver(): void {
    while (this.wanted && this.backlog.size > 0) {
      this.wanted = false;
      if (this.push(this.backlog.take())) this.wanted = true;
    }
    if (!this.ending) this.grant();
    else if (this.backlog.size === 0) this.push(null);
  }

  private grant(): void {
    if (this.backlog.size >= WINDOW || this.owed < this.window / 2) return;
    const { owed } = this;
    this.owed = 0;
    this.sendCredit(owed);
  }

  private sendCredit(bytes: number): void {
    const amount = Buffer.allocUnsafe(4);
    amount.writeUInt32BE(bytes);
    this.send(FrameType.credit, amount);
  }

  private flush(): void {
    const { writing } = this;
    if (!writing) return;
    while (writing.rest.length > 0 && this.credit > 0) {
      const piece = writing.rest.subarray(0, Math.min(this.credit, MAX_DATA));
      writing.rest = writing.rest.subarray(piece.length);
      this.credit -= piece.length;
      this.send(FrameType.data, piece);
    }
    if (writing.rest.length > 0) return;
    this.writing = undefined;
    writing.done();
  }
}

function parseError(payload: Buffer): BerthError {
  const { code, message, hint } = Object(parseUntrusted(payload));
  return new BerthError(errorCodes.includes(code) ? code : "UNAVAILABLE", String(message).slice(0, 4096), {
    ...(hint && { hint: String(hint).slice(0, 4096) }),
  });
}
