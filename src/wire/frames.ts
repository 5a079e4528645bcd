import { BerthError } from "./errors.ts";

/** On the wire: the payload's length (4 bytes), the type (1), the stream's id (4), then the payload. */
export interface Frame {
  type: number;
  stream: number;
  payload: Buffer;
}

export const FrameType = { message: 0, open: 1, data: 2, end: 3, credit: 4, reset: 5 } as const;

const HEADER = 9;
const MAX_PAYLOAD = 32 * 1024 * 1024;

export function encodeFrame(type: number, stream: number, payload: string | Buffer): Buffer {
  const length = Buffer.byteLength(payload);
  if (length > MAX_PAYLOAD) throw tooLarge(length);
  const frame = Buffer.allocUnsafe(HEADER + length);
  frame.writeUInt32BE(length, 0);
  frame.writeUInt8(type, 4);
  frame.writeUInt32BE(stream, 5);
  if (typeof payload === "string") frame.write(payload, HEADER);
  else payload.copy(frame, HEADER);
  return frame;
}

/** Returns a function that takes bytes in any chunking, and calls `onFrame` with each whole frame. */
export function frameReader(onFrame: (frame: Frame) => void): (chunk: Buffer) => void {
  // The frame, or the header of the frame, that earlier chunks began.
  let partial: Buffer | undefined;
  let filled = 0;

  const sizeOf = (bytes: Buffer): number => {
    if (bytes.length < HEADER) return HEADER;
    const length = bytes.readUInt32BE(0);
    if (length > MAX_PAYLOAD) throw tooLarge(length);
    return HEADER + length;
  };

  const takeWhole = (bytes: Buffer): void => {
    for (let rest = bytes; rest.length > 0; ) {
      const size = sizeOf(rest);
      if (rest.length < size) {
        partial = Buffer.allocUnsafe(size);
        filled = rest.copy(partial);
        return;
      }
      onFrame({ type: rest.readUInt8(4), stream: rest.readUInt32BE(5), payload: rest.subarray(HEADER, size) });
      rest = rest.subarray(size);
    }
  };

  return (chunk) => {
    let used = 0;
    while (partial) {
      const copied = chunk.copy(partial, filled, used);
      used += copied;
      filled += copied;
      if (filled < partial.length) return;
      const whole = partial;
      partial = undefined;
      takeWhole(whole);
    }
    takeWhole(chunk.subarray(used));
  };
}

function tooLarge(length: number): BerthError {
  return new BerthError("TOO_LARGE", `A message of ${length} bytes is over the limit of ${MAX_PAYLOAD}.`, {
    hint: "Move large files with `berth cp` or the files route of the HTTP API.",
  });
}
